"""Weighted counts and their gradients for many grids, corner to corner. Small grids go side by side in the lanes."""

from typing import Any, NamedTuple, NoReturn

import numpy as np
from numpy.typing import ArrayLike, NDArray

from waycount._base.arguments import TOP_LEFT
from waycount._base.errors import BadCellError, GridError, shown
from waycount._base.labels import by_headings
from waycount._base.masks import with_masks
from waycount._base.memory import require_memory
from waycount._base.progress import Progress, reporting, unreported
from waycount._base.threads import Tasks, share_out, thread_count
from waycount._grids.bands import CLOSING_WEIGHT, EXPECTED_WEIGHT, is_bad_weight
from waycount._grids.base import as_ndarray, native_floats
from waycount._rules.automaton import WALL, fitted
from waycount._rules.presets import CITY
from waycount._rules.rules import Rules
from waycount._rules.turning import checked_turn, forward_rules, turned_rules
from waycount._weighing.driver import GRID, NO_WALLS, Floats, WeighedGrid, kernels
from waycount._weighing.plan import plan_of
from waycount._weighing.weights import MoveWeights, label_of, named_weights, require_weights_in_order

LANES = 8
LARGEST_IN_LANES = 4096  # cells; the fronts of a larger grid fill the vectors by themselves, unless it is thin
CELLS_PER_TASK = 1 << 18
BYTES_PER_GRID = GRID.itemsize + 48  # with its result, and the copies of its shape


class Shares(NamedTuple):
    """Each grid's `log_counts`, and their derivatives: `shares` by each cell's weight, `move_shares` by each move's."""

    log_counts: Floats
    shares: Floats
    move_shares: dict[str, Floats]


Shares.__module__ = "waycount"


def log_count_many(
    log_weights: ArrayLike | None,
    rules: Rules = CITY,
    *,
    move_log_weights: MoveWeights = None,
    shapes: ArrayLike | None = None,
    threads: int = 1,
    progress: Progress = None,
) -> Floats:
    """Return `log_count` of each grid in a 3-D array of weights, corner to corner.

    A move's weight is a number, or whatever broadcasts to the weights; those may be None if it gives their shape.
    `shapes` holds each grid's `(rows, columns)`, and what lies outside is never read. `progress` counts grids.
    """
    return _weigh(log_weights, rules, move_log_weights, shapes, threads, progress, with_shares=False).log_counts


def share_many(
    log_weights: ArrayLike | None,
    rules: Rules = CITY,
    *,
    move_log_weights: MoveWeights = None,
    shapes: ArrayLike | None = None,
    threads: int = 1,
    progress: Progress = None,
) -> Shares:
    """Return what `log_count_many` does, and its gradients. A grid with no route has -inf, and shares of 0."""
    return _weigh(log_weights, rules, move_log_weights, shapes, threads, progress, with_shares=True)


def _weigh(
    log_weights: Any,
    rules: Rules,
    move_log_weights: Any,
    shapes: Any,
    threads: int,
    progress: Progress,
    *,
    with_shares: bool,
) -> Shares:
    moves, threads = named_weights(move_log_weights, forward_rules(rules, None)), thread_count(threads)
    weights = _broadcast(log_weights, moves)
    total, *padded = shape = weights[0][1].shape
    turn = checked_turn(rules, None)
    job = "{} on {} grids of {} x {} cells".format("share_many" if with_shares else "log_count_many", *shape)
    cells_in_all, cheaper = total * padded[0] * padded[1], "fewer grids at a time need less"
    size = BYTES_PER_GRID * total + 8 * len(weights) * with_shares * cells_in_all
    require_memory(size, job, cheaper)  # before the list of grids, which the rest of the estimate needs
    sizes = _sizes(shapes, shape)
    grids = _grids(sizes[:, :: 1 - 2 * turn.transposes], by_shape=shapes is not None)
    largest = int(grids["rows"].max(initial=1)), int(grids["columns"].max(initial=1))
    plan = plan_of(fitted(turned_rules(rules, turn), largest), None, (), tuple(moves), False)
    lanes = LANES if total > 1 and (largest[0] * largest[1] <= LARGEST_IN_LANES or min(largest) < 16) else 1
    at_once = lanes * max(1, CELLS_PER_TASK // (lanes * largest[0] * largest[1]))
    arrays = [turn.array(array) for _, array in weights]

    def weighing(cells: NDArray[np.uint8], outputs: list[Any]) -> "kernels.Weighing":
        return kernels.Weighing(plan, "shares" if with_shares else "logs", cells, arrays, outputs, largest, 0, lanes)

    size += (plan.masks > 0) * cells_in_all + threads * weighing(NO_WALLS, [None] * len(weights)).memory
    require_memory(size, job, cheaper)
    # Only a move that must pass clear of walls needs to know them apart from the weights.
    cells = (arrays[0] < CLOSING_WEIGHT).view(np.uint8) if plan.masks else NO_WALLS
    outputs: list[Any] = [np.zeros(shape) if with_shares else None for _ in weights]
    log_counts = np.full(total, -np.inf)

    def work(tasks: Tasks) -> None:
        mine = weighing(cells, [None if each is None else turn.array(each) for each in outputs])
        for part in tasks:
            mine.run(grids[part], log_counts, tasks.poll)

    def work_flipped(tasks: Tasks) -> None:
        """A flip moves each grid's ends to other corners, so they can't share the lanes."""
        for index in (part.start for part in tasks):
            inside = (index, *map(slice, sizes[index]))
            logs, *by_move = (array[inside] for _, array in weights)
            if any(is_bad_weight(each).any() for each in (logs, *by_move)):
                raise BadCellError
            goal = logs.shape[0] - 1, logs.shape[1] - 1
            walls = (logs < CLOSING_WEIGHT).view(np.uint8)
            grid = WeighedGrid(walls, WALL, logs, dict(zip(moves, by_move)), rules, None, TOP_LEFT, goal)
            log_counts[index] = grid.log_count(unreported)
            for output, move in zip(outputs if with_shares else (), [None, *moves]):
                output[inside] = grid.share(move)

    try:
        with reporting(progress) as report:
            share_out(total, 1 if any(turn[1:]) else at_once, threads, report, work_flipped if any(turn[1:]) else work)
    except BadCellError:
        _refuse_bad_weight(weights, sizes)
    return Shares(log_counts, outputs[0], dict(zip(moves, outputs[1:])))


def _floats(given: Any, name: str) -> NDArray[Any]:
    """Arrays of float32 and float64 stay where they are."""
    if isinstance(given, list | tuple) or not hasattr(given, "__array__"):
        size, part = 8, given
        while isinstance(part, list | tuple) and part and size < 2**100 and part[0] is not part:
            size, part = size * len(part), part[0]
        require_memory(size * np.size(part), f"{name} as an array", "an array of floats is read in place")
        try:
            given = with_masks(given)
        except ValueError:
            raise GridError(f"{name} is ragged; pad the grids to one shape, and give theirs as shapes") from None
    if type(given) is not np.ndarray or given.dtype.char not in "fd" or not given.dtype.isnative:
        size = 8 * int(np.prod(np.shape(given), dtype=object)) * (not isinstance(given, np.memmap))
        require_memory(size, f"{name} as floats", "an array of float32 or float64 is read in place")
    array: NDArray[Any] = native_floats(as_ndarray(given, name), name)
    return array


def _broadcast(log_weights: Any, moves: dict[str, Any]) -> list[tuple[str, NDArray[Any]]]:
    """All the weights in one shape, with the names that messages give them."""
    require_weights_in_order(None, log_weights, moves)
    given = [("log_weights", 0.0 if log_weights is None else log_weights), *zip(map(label_of, moves), moves.values())]
    arrays = [(name, _floats(each, name)) for name, each in given]
    shape = arrays[0][1].shape
    if log_weights is None:
        if max(array.ndim for _, array in arrays) < 3:
            raise GridError(
                "log_weights is None, and no move's weights have 3 dimensions; expected one to give the shape"
            )
        sides = zip(*((1, 1, 1, *array.shape)[-3:] for _, array in arrays))
        shape = tuple(next((size for size in sizes if size != 1), 1) for sizes in sides)
    if len(shape) != 3 or 0 in shape[1:]:
        raise GridError(f"log_weights has the shape {shape}; expected 3 dimensions: grids, and their rows and columns")
    for name, array in arrays:
        if array.ndim > 3 or any(size not in (1, wanted) for size, wanted in zip(array.shape[::-1], shape[::-1])):
            raise GridError(f"{name} has the shape {array.shape}; expected one that broadcasts to {shape}")
    return [(name, np.broadcast_to(array, shape)) for name, array in arrays]


def _sizes(shapes: Any, shape: tuple[int, ...]) -> NDArray[np.int64]:
    try:
        sizes = (
            np.broadcast_to(shape[1:], (shape[0], 2))
            if shapes is None
            else as_ndarray(by_headings(shapes, "shapes"), "shapes")
        )
    except GridError:
        raise
    except ValueError:
        raise GridError(f"shapes is ragged: {shown(shapes)}; expected each grid's (rows, columns)") from None
    if sizes.size == 0 == shape[0]:
        return np.zeros((0, 2), np.int64)
    if sizes.dtype.kind not in "iu":
        raise TypeError(f"shapes must be integers (rows, columns), not {shown(shapes)}")
    if sizes.shape != (shape[0], 2):
        raise GridError(f"shapes has the shape {sizes.shape}; expected {(shape[0], 2)}: each grid's rows and columns")
    for index in np.flatnonzero(((sizes < 1) | (sizes > shape[1:])).any(1))[:1]:
        raise GridError(
            f"shapes[{index}] is {tuple(sizes[index].tolist())}; expected from (1, 1) to {shape[1:]} for grid {index}"
        )
    return np.asarray(sizes, np.int64)


def _grids(sizes: NDArray[np.int64], *, by_shape: bool) -> NDArray[np.void]:
    """Like shapes come together, so that a group's lanes waste little."""
    grids = np.zeros(len(sizes), GRID)
    grids["index"] = np.lexsort((sizes[:, 1], sizes[:, 0] // 4)) if by_shape else np.arange(len(sizes))
    grids["rows"], grids["columns"] = grids["all_rows"], grids["all_columns"] = sizes[grids["index"]].T
    grids["top"], grids["left"], grids["far_column"] = grids["rows"] - 1, grids["columns"] - 1, grids["columns"] - 1
    return grids


def _refuse_bad_weight(weights: list[tuple[str, NDArray[Any]]], sizes: NDArray[np.int64]) -> NoReturn:
    for index, (rows, columns) in enumerate(sizes):
        for name, array in weights:
            for row, column in np.argwhere(is_bad_weight(array[index, :rows, :columns]))[:1]:
                raise GridError(
                    f"{name} has {array[index, row, column]} in grid {index} at row {row}, column {column};"
                    f" expected {EXPECTED_WEIGHT}"
                ) from None
    raise GridError("the weights changed while they were being read") from None
