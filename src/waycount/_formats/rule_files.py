"""Rules as JSON, in the form of `Rules.to_dict`."""

import collections
import json
from typing import Any

from waycount._base.errors import RulesError, printable, shown
from waycount._rules.rules import Rules

LARGEST_RULE_FILE = 64 * 10**6


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """JSON would keep the last of two equal keys, and a move would be lost."""
    for key, count in collections.Counter(key for key, _ in pairs).items():
        if count > 1:
            raise RulesError(f"the key {shown(key)} appears twice")
    return dict(pairs)


def read_rules(path: str) -> Rules:
    with open(path, "rb") as file:
        data = file.read(LARGEST_RULE_FILE + 1)
    name = printable(path)
    if len(data) > LARGEST_RULE_FILE:
        raise RulesError(f"{name} is over the limit of {LARGEST_RULE_FILE // 10**6} MB for a rule file")
    try:
        return Rules.from_dict(json.loads(data, object_pairs_hook=_unique_keys))
    except json.JSONDecodeError as error:
        raise RulesError(f"{name}, line {error.lineno}, column {error.colno}: not JSON: {error.msg}") from None
    except RecursionError:
        raise RulesError(f"{name} is nested too deep; rules need 5 levels at most") from None
    except UnicodeError:
        raise RulesError(f"{name} is not text in UTF-8 or UTF-16") from None
    except (TypeError, ValueError) as error:
        raise RulesError(f"{name}: {error}") from None
