"""Which build of the vector kernels runs. The choice is made at first use, so that an import never fails on it."""

import importlib
import os
from types import ModuleType
from typing import Any

from waycount._base.errors import shown
from waycount._base.threads import before_helpers
from waycount._simd.cpu import instruction_sets

VARIABLE = "WAYCOUNT_BACKEND"

_chosen = ""
_facades: list[ModuleType] = []


def backends() -> tuple[str, ...]:
    """Name the back ends usable on this CPU, best first and "portable" last."""
    return (*instruction_sets(), "portable")


def backend() -> str:
    """Name the back end in use: the best one, or the one that `WAYCOUNT_BACKEND` names."""
    if not _chosen:
        select(os.environ.get(VARIABLE, "").strip().lower() or backends()[0])
    return _chosen


def select(name: str) -> None:
    global _chosen
    # A module built for a newer CPU would crash this one on import.
    if name not in backends():
        raise ValueError(f"{VARIABLE} is {shown(name)}; expected a back end usable here: {', '.join(backends())}")
    _chosen = name
    for facade in _facades:
        if "__getattr__" not in vars(facade):
            _fill(facade)


def dispatched(stem: str, *, narrow: bool = False) -> ModuleType:
    """A module that has the names of `{stem}_{backend()}`, which is imported when one is first asked for.

    It is also imported before any helper thread starts, since a helper must not do it. A `narrow` one is for work that
    would leave half of AVX-512's lanes idle: some CPUs take twice as long over those, so it has AVX2 in its place.
    """
    facade = ModuleType(stem)
    vars(facade)["__narrow__"] = narrow

    def load() -> None:
        if "__getattr__" in vars(facade):
            _fill(facade)
            vars(facade).pop("__getattr__", None)  # it would slow every later lookup

    def look_up(name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        load()
        return getattr(facade, name)

    vars(facade)["__getattr__"] = look_up
    before_helpers(load)
    _facades.append(facade)
    return facade


def _fill(facade: ModuleType) -> None:
    name = "avx2" if facade.__narrow__ and backend() == "avx512" and "avx2" in backends() else backend()
    built = vars(importlib.import_module(f"{facade.__name__}_{name}"))
    vars(facade).update({name: value for name, value in built.items() if not name.startswith("__")})
