"""Labels are obeyed or refused, never ignored. Every argument passes through `line_up`."""

from typing import Any

import numpy as np

from lsbook.inputs.arrays import Array, Names, as_floats

#: An argument's name, and the pandas index of its rows.
type RowLabels = tuple[str, Any] | None


def as_table(value: Any) -> Any:
    """Make a DataFrame of a list of pandas Series, whose names label its rows."""
    first: Any = value[0] if isinstance(value, (list, tuple)) and value else None
    if not (hasattr(first, "iloc") and first.ndim == 1):
        return value
    rows = [line_up(row, "A row", columns=column_labels(first, one_row=True)) for row in value]
    names = None if first.name is None else [getattr(row, "name", None) for row in value]
    return type(first.to_frame())(as_floats(rows, "The list"), names, first.index)


def row_labels(**arguments: Any) -> RowLabels:
    """Return the row labels of the first argument that has some."""
    for name, value in arguments.items():
        table = as_table(value)
        if hasattr(table, "iloc") and (table is value or value[0].name is not None):
            return name, table.index
    return None


def column_labels(value: Any, *, one_row: bool = False) -> Names:
    """Return the labels of a table's columns. With ``one_row``, a Series is a row of a table."""
    if hasattr(value := as_table(value), "columns"):
        return [str(label) for label in value.columns]
    return [str(label) for label in value.index] if one_row and hasattr(value, "iloc") else None


def line_up(value: Any, name: str, rows: RowLabels = None, columns: Names = None) -> Array:
    """Convert to floats. Labelled rows must be ``rows``; labelled columns go in the given order.

    Observations are never reordered, because their order may matter. Columns that pandas has
    merely numbered 0, 1, … go by position, unless ``columns`` are those numbers too.
    """
    if type(value) is np.ndarray:
        return as_floats(value, name)
    array = as_floats(value := as_table(value), name)
    if rows and hasattr(value, "iloc") and not value.index.equals(rows[1]):
        raise ValueError(
            f"{rows[0]} and {name} have different indexes, which begin {rows[1][:3].tolist()} and "
            f"{value.index[:3].tolist()}, so their rows may not belong together. "
            "Align them, or pass .to_numpy() to pair the rows by position."
        )
    if columns and (given := column_labels(value, one_row=True)) and given != columns:
        if sorted(given) == sorted(set(columns)):
            return array[..., [given.index(label) for label in columns]]
        if given != [str(j) for j in range(len(given))]:
            raise ValueError(f"{name} has columns {given}, but it needs {columns}.")
    return array
