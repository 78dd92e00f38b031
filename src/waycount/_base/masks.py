"""Making a NumPy array of what a caller gave, without losing what is missing from it."""

import sys
from typing import Any

from waycount._base.errors import shown

DEEPEST = 4  # levels of lists; no argument has more


def with_masks(given: Any) -> Any:
    """As `np.asanyarray`, but masks inside lists are kept, `pd.NA` is masked, and a sparse array is filled in."""
    import numpy as np

    if type(given) is np.ndarray and given.dtype != object:
        return given
    if hasattr(given, "toarray"):
        return without_wrapping(given).toarray()
    if isinstance(given, list | tuple) and _holds_masks(given, DEEPEST):
        parts: list[Any] = [
            np.ma.array(False, mask=True) if each is np.ma.masked else with_masks(each) for each in given
        ]
        return np.ma.stack(parts)
    array = np.asanyarray(given)
    pandas = sys.modules.get("pandas")
    if pandas is None or np.ma.isMaskedArray(array):
        return array
    if array.dtype == object:
        missing = np.asarray(np.frompyfunc(lambda each: each is pandas.NA, 1, 1)(array), bool)
    elif _is_nullable(given):
        missing = np.asarray(pandas.isna(given))
    else:
        return array
    return np.ma.array(np.where(missing, False, array), mask=missing) if missing.any() else array


def unmasked(given: Any, name: str, expected: str = "a value") -> Any:
    """A plain array, or an error that names the first missing entry."""
    import numpy as np

    try:
        array = with_masks(given)
    except ValueError:
        raise ValueError(f"{name} is {shown(given)}; expected numbers in rows of equal length") from None
    if np.ma.is_masked(array):
        entry = np.argwhere(np.ma.getmaskarray(array))[0].tolist()
        raise ValueError(f"{name}{entry or ''} is masked or missing; expected {expected}")
    return np.asarray(array)


def without_wrapping(sparse: Any) -> Any:
    """SciPy adds up repeated entries in their own dtype, so small integers are widened first."""
    if sparse.dtype.kind not in "iu" or getattr(sparse, "has_canonical_format", True):
        return sparse
    entries = sparse.tocoo(copy=True)
    entries.data = entries.data.astype(float)
    return entries


def _is_nullable(given: Any) -> bool:
    return hasattr(getattr(given, "dtype", None), "na_value")


def _holds_masks(given: list[Any] | tuple[Any, ...], depth: int) -> bool:
    import numpy as np

    if not depth or set(map(type, given)) <= {int, float, bool}:
        return False
    for each in given:
        if isinstance(each, list | tuple):
            if _holds_masks(each, depth - 1):
                return True
        elif np.ma.isMaskedArray(each) or _is_nullable(each):
            return True
    return False
