"""What encoded rows hold, as the user's values and in words."""

from collections.abc import Sequence
from typing import Any

from dtcore.data import Column, Encoded
from dtcore.data.precision import as_written, narrowed
from dtcore.export.wording import value_text
from dtcore.tree.conditions import value_at_cut


def shown_values(
    rows: Encoded, columns: Sequence[Column], position: int, which: Any = slice(None)
) -> list[Any]:
    """One column's values in some rows, with None for missing or unseen. A float32's 0.7 is 0.7."""
    column, cells = columns[position], rows.cells[which, position]
    if position in rows.narrow:
        cells = as_written(narrowed(cells, rows.narrow[position]))
    if column.kind != "numeric":
        return [column.categories[int(cell)] if cell == cell else None for cell in cells.tolist()]
    return [value_at_cut(column, cell) if cell == cell else None for cell in cells.tolist()]


def fact_text(column: Column, value: Any, rows: Encoded) -> str:
    """`age = 30`, or `age is missing`, for one of the `shown_values` of these rows."""
    if value is not None:
        return f"{value_text(column.name)} = {value_text(value)}"
    return f"{value_text(column.name)} is {'unknown or ' * (column.name in rows.unseen)}missing"
