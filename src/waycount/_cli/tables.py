"""Writing a table of numbers, in the format that a file's ending names."""

import os
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO

import numpy as np

from waycount._base.atomic import replacing
from waycount._base.errors import shown


def csv_lines(table: Any) -> Iterator[str]:
    """Numbers alone, to the 15 digits that a spreadsheet keeps."""
    for row in table:
        yield ",".join(f"{value:.15g}" for value in row.tolist())


def _write_csv(file: BinaryIO, table: Any) -> None:
    file.writelines(f"{line}\n".encode() for line in csv_lines(table))


WRITERS: dict[str, Callable[[BinaryIO, Any], None]] = {".csv": _write_csv, ".npy": np.save}


def _ending(path: str) -> str:
    return os.path.splitext(path)[1].lower()


def check_ending(path: str) -> None:
    if _ending(path) not in WRITERS:
        raise ValueError(f"--out {shown(path)} has an unknown ending; expected {' or '.join(WRITERS)}")


def save_table(table: Any, path: str) -> None:
    with replacing(path) as file:
        WRITERS[_ending(path)](file, table)
