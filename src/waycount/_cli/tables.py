"""Writing a table of numbers, in the format that a file's ending names."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from waycount._base.atomic import replacing
from waycount._cli.output import ending_of

TABLE_ENDINGS = (".csv", ".npy")


def _csv_line(values: Iterable[float]) -> str:
    """Fractions get the 15 digits that a spreadsheet keeps, and ids all of theirs."""
    return ",".join(str(value) if isinstance(value, int) else f"{value:.15g}" for value in values)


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
