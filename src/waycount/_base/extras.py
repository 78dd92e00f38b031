"""Importing the optional dependencies."""

import importlib
from typing import Any


def import_extra(module: str, extra: str, purpose: str, package: str = "") -> Any:
    """`package` is needed only where it is not named as its module is."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        package = package or module.partition(".")[0]
        raise ImportError(
            f"{purpose} needs {package}, from the extra waycount[{extra}]. Install it with 'pip install {package}',"
            f" or with 'pip install \".[{extra}]\"' in a clone of waycount"
        ) from error
