"""Check the times that label a record. Text says nothing about time, unless it is ISO 8601."""

from contextlib import suppress
from datetime import datetime, time
from itertools import pairwise
from typing import Any

import numpy as np

from lsbook import tolerances as tol
from lsbook.inputs.arrays import Array


def _steps(index: Any) -> Array:
    """Return the steps between dates, durations, periods or numbers."""
    index = index.get_level_values(-1)
    if index.dtype.kind in "iuf":
        return np.diff(index.to_numpy(float))
    if hasattr(index, "asi8"):
        return np.where(index.isna()[1:] | index.isna()[:-1], np.nan, np.diff(index.asi8))
    with suppress(ValueError, TypeError):  # text, or Python's own dates and times of day
        text = (f"2000-01-01 {label}" if isinstance(label, time) else str(label) for label in index)
        stamps = [datetime.fromisoformat(label) for label in text]
        return np.array([(later - stamp).total_seconds() for stamp, later in pairwise(stamps)])
    return np.empty(0)


def _refuse(name: str, index: Any, wrong: Any, rule: str) -> None:
    if wrong.any():
        k = int(np.argmax(wrong))
        raise ValueError(
            f"The index of {name} goes from {index[k]} to {index[k + 1]} at row {k + 1}, but "
            f"{rule}. If the index is not the time, pass .to_numpy()."
        )


def require_oldest_first(name: str, index: Any) -> None:
    """Refuse dates that go back. The rows of a regression need no regular clock."""
    if index.get_level_values(-1).dtype.kind not in "iuf":
        _refuse(name, index, _steps(index) < 0, "the rows must come oldest first")


def holes(name: str, index: Any, skip: bool) -> list[int]:
    """Return the rows that follow a hole, if ``skip`` allows any.

    Apart from those, times must rise in equal steps, or be such times rounded, or follow the
    calendar that the index declares.
    """
    steps = _steps(index)
    _refuse(name, index, ~(steps > 0), "time must rise, oldest first")
    if not len(steps) or getattr(index, "freq", None) and index.dtype.kind in "mM":
        return []
    excess = steps / np.quantile(steps, 0.5, method="lower") - 1
    hole, drift = excess > tol.HOLE, np.cumsum(steps / steps.mean() - 1)
    if abs(np.append(excess, drift)).max() > tol.ROUNDED_TIME:  # else even times were rounded
        _refuse(name, index, (abs(excess) > tol.JITTER) & ~hole, "the record needs equal steps")
    _refuse(name, index, hole & (not skip), 'a record may have no hole unless missing="skip"')
    return (np.flatnonzero(hole) + 1).tolist()
