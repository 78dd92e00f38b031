from collections.abc import Callable, Iterator
from typing import Any, final

from waycount._base.arguments import Cell

@final
class Pile:
    @property
    def shape(self) -> Cell: ...
    @property
    def cells(self) -> bytearray: ...
    @property
    def indices(self) -> list[int]: ...

def sort_grids(
    grids: Iterator[Any],
    counts: list[Any],
    room: int,
    count_alone: Callable[..., int | None],
    arguments: tuple[Any, ...],
) -> tuple[list[Pile], tuple[Any, ...] | None]: ...
