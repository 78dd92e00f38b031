"""Writing a table, in the format that a file's ending names."""

import functools
import re
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from waycount._base.atomic import replacing
from waycount._base.errors import printable
from waycount._cli.output import ending_of

TABLE_ENDINGS = (".csv", ".npy")
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_FORMULA = re.compile(r"\s*[-=+@\uff0d\uff1d\uff0b\uff20]")  # in full width too
_FORMULA_AFTER_SEMICOLON = re.compile(rf';(?="*{_FORMULA.pattern})')
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?")


def _csv_line(values: Iterable[float | str]) -> str:
    """Fractions get the 15 digits that a spreadsheet keeps, and ids all of theirs."""
    return ",".join(map(_csv_field, values))


def _csv_field(value: float | str) -> str:
    if isinstance(value, str):
        return _as_text(value)
    return str(value) if isinstance(value, int) else f"{value:.15g}"


@functools.lru_cache(1 << 16)
def _as_text(name: str) -> str:
    """A name that neither a spreadsheet nor a terminal will obey."""
    name = _CONTROLS.sub(lambda found: printable(found[0]), name)
    if _FORMULA.match(name) and not _NEGATIVE_NUMBER.fullmatch(name):
        name = f"'{name}"
    # Where spreadsheets split lines at semicolons, quotes do not stop them, and what follows one begins a cell.
    name = _FORMULA_AFTER_SEMICOLON.sub(";'", name)
    return '"{}"'.format(name.replace('"', '""')) if re.search(r'[",;]|^\s|\s$', name) else name


def csv_lines(table: Any) -> Iterator[str]:
    return (_csv_line(row.tolist()) for row in table)


def headed_lines(columns: dict[str, Any]) -> Iterator[str]:
    yield ",".join(columns)
    yield from map(_csv_line, zip(*(column.tolist() for column in columns.values())))


def save_table(table: Any, path: str, columns: dict[str, Any] | None = None) -> None:
    """A CSV has the numbers alone, or else `columns` under their headings."""
    with replacing(path) as file:
        if ending_of(path) == ".npy":
            np.save(file, table)
        else:
            lines = headed_lines(columns) if columns else csv_lines(table)
            file.writelines(f"{line}\n".encode() for line in lines)
