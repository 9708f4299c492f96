"""Convert a value to numbers, or say what is wrong with it and where."""

from collections.abc import Sequence
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[np.float64]
type Indexes = NDArray[np.int64]
type Names = list[str] | None


def _place(index: tuple[int, ...], names: Any) -> str:
    if len(index) < 2:
        return f" in row {index[0]}" if index else ""
    return f" in row {index[0]}, column {index[1] if names is None else repr(names[index[1]])}"


def as_floats(value: Any, name: str) -> Array:
    """Convert to float64 without copying if possible. Missing values become NaN."""
    if type(value) is np.ndarray and value.dtype == np.float64:
        return value
    if isinstance(value, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(value), np.nan, as_floats(value.data, name))
    if hasattr(value, "iloc"):  # pandas converts numbers of mixed types without boxing each one
        if all(kind.kind in "fiub" for kind in ([value.dtype] if value.ndim < 2 else value.dtypes)):
            return value.to_numpy(dtype=float, na_value=np.nan)
        value = value.astype(object)  # or NumPy would make an integer of a missing category
    elif isinstance(value, Sequence) and any(map(_has_mask, set(map(type, value)))):
        value = [as_floats(item, name) for item in value]  # or NumPy would drop the masks
    try:
        array = np.asarray(value)
    except ValueError:
        raise ValueError(f"{name} has rows of different lengths.") from None
    if array.dtype.kind in "fiub":
        return array.astype(float, copy=False)
    if array.dtype.kind in "mM":
        raise ValueError(f"{name} holds dates or durations. Convert them to numbers, such as days.")
    numbers = np.full(array.shape, np.nan)
    for index, item in np.ndenumerate(np.asarray(value, dtype=object)):
        if isinstance(item, Real | Decimal | np.bool_):
            numbers[index] = item
        elif item is not None and type(item).__name__ != "NAType":
            place = _place(index, getattr(value, "columns", None))
            raise ValueError(
                f"{name} has {item!r} ({type(item).__name__}){place}, which is not a real number. "
                "Convert text and dates to numbers first."
            )
    return numbers


def _has_mask(kind: type) -> bool:
    return issubclass(kind, np.ma.MaskedArray)


def as_vector(value: Any, name: str) -> Array:
    """Convert a number, a sequence or a single column to a one-dimensional array."""
    array = as_floats(value, name)
    if array.shape[1:] not in ((), (1,)):
        raise ValueError(f"{name} has shape {array.shape}, but it must be a single column.")
    return array.reshape(-1)


def as_matrix(value: Any, name: str) -> Array:
    """Convert to a two-dimensional array. A one-dimensional one is a single column."""
    array = as_floats(value, name)
    if array.ndim not in (1, 2):
        raise ValueError(f"{name} has shape {array.shape}, but it must have rows and columns.")
    return array[:, None] if array.ndim == 1 else array


def as_count(value: Any, name: str, least: int) -> int:
    """Check that an option is a whole number, no smaller than ``least``."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} is {value!r}, but it must be an integer, {least} or more.")
    return int(value)


def skips_missing(missing: str) -> bool:
    """Check the ``missing`` option, and say whether rows with NaN are passed over."""
    if missing not in ("raise", "skip"):
        raise ValueError(f'missing is {missing!r}, but it must be "raise" or "skip".')
    return missing == "skip"


def require(ok: Any, array: Array, name: str, advice: str, names: Names = None) -> Array:
    """Return ``array``, or raise an error that names its first entry that is not ``ok``."""
    if not ok.all():
        index = tuple(int(i) for i in np.unravel_index(np.argmin(ok), ok.shape))
        value = "NaN" if np.isnan(array[index]) else f"{array[index]:g}"
        raise ValueError(f"{name} has {value}{_place(index, names)}. {advice}")
    return array


def require_finite(array: Array, name: str) -> Array:
    """Return the array if it holds no NaN and no infinity."""
    return require(np.isfinite(array), array, name, "Every entry must be a finite number.")
