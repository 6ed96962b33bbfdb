"""Each row's leading reasons: the columns with the largest contributions, in words."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from dtcore.arrays import Floats
from dtcore.data import Column, Encoded
from dtcore.export.facts import fact_text, shown_values
from dtcore.export.wording import rounded_text

DIGITS = 12
"""Sizes are compared to this many decimals of a row's largest, so that rounding neither ranks nor makes a reason."""


class Reason(NamedTuple):
    """What one column did for one row. It prints as `age = 30 (+0.21)`."""

    column: str
    value: Any
    """The row's value; None if it is missing, or was not seen in training."""
    contribution: float
    fact: str
    """The column and its value, in words."""

    def __repr__(self) -> str:
        return f"{self.fact} ({'+' * (self.contribution > 0)}{rounded_text(self.contribution, 3)})"


def leading_reasons(
    amounts: Floats, columns: Sequence[Column], rows: Encoded, n: int
) -> list[tuple[Reason, ...]]:
    """Up to `n` for each row of amounts[row, column]. Of columns that tie, the earlier comes first."""
    sizes = np.abs(amounts)
    with np.errstate(invalid="ignore"):
        sizes = np.nan_to_num(sizes / sizes.max(axis=1, keepdims=True, initial=0.0)).round(DIGITS)
    leaders = np.argsort(-sizes, axis=1, kind="stable")[:, :n]
    leaders[np.take_along_axis(sizes, leaders, axis=1) == 0] = -1
    found: list[list[Reason | None]] = [[None] * leaders.shape[1] for _ in leaders]
    for position in np.unique(leaders[leaders >= 0]).tolist():
        column, (own_rows, ranks) = columns[position], np.nonzero(leaders == position)
        values = shown_values(rows, columns, position, own_rows)
        facts = {value: fact_text(column, value, rows) for value in set(values)}
        own = zip(
            own_rows.tolist(), ranks.tolist(), values, amounts[own_rows, position].tolist(), strict=True
        )
        for row, rank, value, amount in own:
            found[row][rank] = Reason(column.name, value, amount, facts[value])
    return [tuple(filter(None, reasons)) for reasons in found]


def as_columns(reasons: Sequence[Sequence[Reason]], n: int, suffix: str = "") -> list[tuple[str, Any]]:
    """For a table: `reason_1` with its words, `contribution_1` with its number, and so on. Both may be blank."""
    columns: list[tuple[str, Any]] = []
    for rank in range(n):
        own = [each[rank] if rank < len(each) else None for each in reasons]
        amounts = np.array([reason.contribution if reason else np.nan for reason in own])
        columns.append((f"reason_{rank + 1}{suffix}", [reason and reason.fact for reason in own]))
        columns.append((f"contribution_{rank + 1}{suffix}", np.ma.array(amounts, mask=np.isnan(amounts))))
    return columns
