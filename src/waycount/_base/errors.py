"""The exceptions, and how a user's value is quoted in one."""

import reprlib


class GridError(ValueError):
    """A grid, a cell, a place on a grid or a grid file is not valid."""

    __module__ = "waycount"


class RulesError(ValueError):
    """Rules are not valid, or don't suit the call."""

    __module__ = "waycount"


class TooLargeError(MemoryError):
    """The job would need more memory than `WAYCOUNT_MAX_MEMORY` allows."""

    __module__ = "waycount"


class BadCellError(Exception):
    """A kernel met a bad cell. Its caller finds the place and raises GridError."""


def printable(text: str) -> str:
    """Escape control characters, so that text from a file can't drive a terminal."""
    return "".join(character if character.isprintable() else repr(character)[1:-1] for character in text)


def shown(value: object) -> str:
    """A short, safe quotation of a value for a message."""
    if type(value).__module__ == "numpy" and getattr(value, "ndim", None) == 0 and not isinstance(value, str):
        return printable(str(value))
    if isinstance(value, int) and value.bit_length() > 256:
        kind = "a negative number" if value < 0 else "a number"
        return f"{kind} of {value.bit_length()} bits"
    return printable(_QUOTER.repr(value))


_QUOTER = reprlib.Repr()
_QUOTER.maxstring = _QUOTER.maxother = 60
