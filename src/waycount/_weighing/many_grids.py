"""The question that a weighted call asks of a batch of grids."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from waycount._base.errors import GridError, shown
from waycount._base.headings import by_headings
from waycount._base.masks import with_masks
from waycount._base.memory import require_memory
from waycount._grids.base import as_ndarray, native_floats
from waycount._rules.rules import Rules
from waycount._rules.turning import forward_rules
from waycount._weighing.arrays import Arrays, without_repeats
from waycount._weighing.driver import BYTES_PER_GRID, Floats, Weighing
from waycount._weighing.move_weights import MoveWeights, label_of, named_weights, require_weights_in_order
from waycount._weighing.region import Sizes, region_of_many


def question_of_many(
    call: str,
    log_weights: Any,
    rules: Rules,
    move_log_weights: MoveWeights,
    shapes: Any,
    ends: tuple[Any, Any],
    band: Any,
    *,
    adds: bool = True,
    with_shares: bool = False,
) -> tuple[Weighing, Sizes, list[Floats]]:
    """With each grid's shape, and zeros for the shares."""
    moves = named_weights(move_log_weights, forward_rules(rules, None), adds)
    layers = _broadcast(log_weights, moves)
    count, rows, columns = shape = layers[0].shape
    size = count * (BYTES_PER_GRID + 8 * len(layers) * with_shares * rows * columns)
    require_memory(size, f"{call} on {count} grids of {rows} x {columns} cells", "fewer grids at a time need less")
    sizes = checked_sizes(shapes, shape)
    region = region_of_many((rows, columns), sizes, *ends, band)
    arrays = Arrays(None, (), layers, tuple(moves))
    largest = (rows, columns) if shapes is None else tuple(sizes.max(axis=0, initial=1).tolist())
    smallest = tuple(sizes.min(axis=0).tolist()) if rules.first is not None and count else None
    question = Weighing(call, rules, None, largest, region, arrays, adds, smallest=smallest)
    return question, sizes, [np.zeros(shape) for _ in layers if with_shares]


def _floats(given: Any, name: str) -> NDArray[Any]:
    """Arrays of float32 and float64 stay where they are."""
    held = without_repeats(given)
    if held is not given and held.size < given.size:
        return np.broadcast_to(_floats(held, name), given.shape)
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


def _broadcast(log_weights: Any, moves: dict[str, Any]) -> list[NDArray[Any]]:
    """All the weights in one shape."""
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
    return [np.broadcast_to(array, shape) for _, array in arrays]


def checked_sizes(shapes: Any, shape: tuple[int, ...]) -> NDArray[np.int64]:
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
    is_bad = ((sizes < 1) | (sizes > shape[1:])).any(1)
    if is_bad.any():
        index = int(is_bad.argmax())
        raise GridError(
            f"shapes[{index}] is {tuple(sizes[index].tolist())}; expected from (1, 1) to {shape[1:]} for grid {index}"
        )
    return np.asarray(sizes, np.int64)
