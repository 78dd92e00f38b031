from waycount._base.arguments import Cell
from waycount._base.progress import Progress
from waycount._grids.base import GridLike
from waycount._rules.rules import Rules

def count(
    grid: GridLike,
    rules: Rules = ...,
    *,
    start: Cell = (0, 0),
    goal: Cell = (-1, -1),
    heading: str | None = None,
    mod: int | None = None,
    threads: int = 1,
    progress: Progress = None,
) -> int: ...
def city_routes(city_map: GridLike) -> int: ...
def pipe_routes(house: GridLike) -> int: ...
