"""`--walks`, which makes `flows` and `matrix` sum over all walks."""

import argparse
from typing import Any

from waycount import Walks

CHEAPEST_ONLY = ("--limit", "--k", "--paths")


def check_walk_options(options: argparse.Namespace) -> None:
    if not options.walks:
        needing = ("--prior", "--theta") if options.command == "matrix" else ("--prior",)
        for flag in needing:
            if flag in options.flags:
                raise ValueError(f"{flag} weighs walks; expected --walks with it")
        return
    if options.theta is None:
        raise ValueError("--walks needs --theta X, which says how much a cost matters")
    for flag in CHEAPEST_ONLY:
        if flag in options.flags:
            raise ValueError(f"{flag} is for the cheapest routes; expected it without --walks")


def walks_of(site: Any, options: argparse.Namespace) -> Walks:
    """With no `--prior`, the map's own default holds."""
    chosen = {} if options.prior is None else {"prior": None if options.prior == "none" else options.prior}
    walks: Walks = site.walks(options.theta, **chosen)
    return walks
