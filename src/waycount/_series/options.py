"""Checking what a warping pays."""

import functools
import math
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple, get_args

from waycount._base.arguments import real_number, truth
from waycount._base.errors import shown
from waycount._rules.rules import Rules, kept_open, require_known
from waycount._rules.turning import forward_rules

Metric = Literal["sqeuclidean", "euclidean", "cityblock", "cosine"]
ByMove = Mapping[str, float] | None
METRICS = get_args(Metric)


class Options(NamedTuple):
    rules: Rules
    gamma: float
    metric: str
    subsequence: bool
    tolls: dict[str, tuple[float, float]]  # the factor and the penalty of each move that has either

    @property
    def is_symmetric(self) -> bool:
        """Whether swapping the two series surely leaves the cost as it is."""
        moves, by_step = self.rules.moves, {move.step: name for name, move in self.rules.moves.items()}
        if self.subsequence or len(by_step) < len(moves) or any(step[::-1] not in by_step for step in by_step):
            return False
        mirror = {name: by_step[move.step[::-1]] for name, move in moves.items()}

        def are_mirrored(names: Any, others: Any) -> bool:
            return {mirror[name] for name in (moves if names is None else names)} == set(
                moves if others is None else others
            )

        return are_mirrored(self.rules.first, self.rules.first) and all(
            are_mirrored(move.then, moves[mirror[name]].then)
            and {offset[::-1] for offset in kept_open(move)} == set(kept_open(moves[mirror[name]]))
            and self.tolls.get(name) == self.tolls.get(mirror[name])
            for name, move in moves.items()
        )


def checked_options(rules: Any, gamma: Any, metric: Any, factors: Any, penalties: Any, subsequence: Any) -> Options:
    if factors is None is penalties and _PLAIN_TYPES.issuperset(map(type, (rules, gamma, metric, subsequence))):
        return _recalled(rules, gamma, metric, None, None, subsequence)
    return _checked(rules, gamma, metric, factors, penalties, subsequence)


def _checked(rules: Any, gamma: Any, metric: Any, factors: Any, penalties: Any, subsequence: Any) -> Options:
    forward_rules(rules, None)
    gamma = real_number(gamma, "gamma")
    if not 0 <= gamma < math.inf:
        raise ValueError(f"gamma is {gamma}; expected a finite number, 0 or more")
    if not isinstance(metric, str) or metric not in METRICS:
        raise ValueError(f"metric is {shown(metric)}; expected one of {', '.join(map(repr, METRICS))}")
    tolls = {}
    if factors is not None or penalties is not None:
        factors, penalties = _by_move(factors, "factors", rules, 0), _by_move(penalties, "penalties", rules, -math.inf)
        tolls = {name: (factors.get(name, 1.0), penalties.get(name, 0.0)) for name in rules.moves}
        tolls = {name: toll for name, toll in tolls.items() if toll != (1, 0)}
    return Options(rules, gamma, metric, truth(subsequence, "subsequence"), tolls)


_PLAIN_TYPES = {Rules, int, float, str, bool}
# Checking would take a tenth of a short call.
_recalled = functools.lru_cache(8, typed=True)(_checked)


def _by_move(given: Any, argument: str, rules: Rules, least: float) -> dict[str, float]:
    if not isinstance(given, Mapping | None):
        raise TypeError(f"{argument} must map the names of moves to numbers, not {shown(given)}")
    numbers = {}
    require_known(given or {}, rules.moves, argument)
    for name, value in (given or {}).items():
        numbers[name] = number = real_number(value, f"{argument}[{shown(name)}]")
        if not (math.isfinite(number) and number >= least):
            expected = "a finite number, 0 or more" if least == 0 else "a finite number"
            raise ValueError(f"{argument}[{shown(name)}] is {number}; expected {expected}")
    return numbers
