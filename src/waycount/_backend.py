"""Which build of the sweep runs. The choice is made at first use, so that an import never fails on it."""

import importlib
import os
from typing import TYPE_CHECKING, Any

from waycount._errors import shown
from waycount._kernels.cpu import instruction_sets

VARIABLE = "WAYCOUNT_BACKEND"


def backends() -> tuple[str, ...]:
    """Name the back ends usable on this CPU, best first and "portable" last."""
    return (*instruction_sets(), "portable")


def backend() -> str:
    """Name the back end in use: the best one, or the one that `WAYCOUNT_BACKEND` names."""
    return kernels.__name__.rpartition("_")[2]


def select(name: str) -> None:
    # A module built for a newer CPU would crash this one on import.
    if name not in backends():
        raise ValueError(f"{VARIABLE} is {shown(name)}; expected a back end usable here: {', '.join(backends())}")
    globals()["kernels"] = importlib.import_module(f"waycount._kernels.sweep_{name}")


class _Unchosen:
    def __getattr__(self, name: str) -> Any:
        select(os.environ.get(VARIABLE, "").strip().lower() or backends()[0])
        return getattr(kernels, name)


if TYPE_CHECKING:
    from waycount._kernels import sweep_portable as kernels
else:
    kernels = _Unchosen()

__all__ = ["backend", "backends", "kernels", "select"]
