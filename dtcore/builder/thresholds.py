"""While a tree grows, its cuts are ranks. Here they become thresholds, and back."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from dtcore.arrays import Ints, Records, frozen
from dtcore.data.precision import clear_of_both_readings

if TYPE_CHECKING:
    from dtcore.builder.context import Context


def to_thresholds(ranked: Records, context: Context) -> Records:
    """Tests with thresholds in place of the ranks on either side of each cut."""
    if not len(ranked):
        return ranked
    tests = ranked.copy()
    threshold, above = tests["threshold"], tests["first_value"]
    cuts = _cuts_by_column(tests)
    all_levels = context.map(context.grid.levels, [column for column, _ in cuts])
    for (column, at), levels in zip(cuts, all_levels, strict=True):
        low, high = levels[threshold[at].astype(np.int64)], levels[above[at]]
        placed = context.hooks.threshold(frozen(low), frozen(high), frozen(levels), context)
        placed = clear_of_both_readings(placed, context.columns[column].bits)
        threshold[at], above[at] = (
            placed if context.columns[column].kind == "numeric" else np.floor(placed),
            0,
        )
    return tests


def to_ranks(placed: Records, context: Context) -> Records:
    """Tests that route `grid.codes` as these route the training rows' values."""
    tests = placed.copy()
    if not len(tests):
        return tests
    threshold = tests["threshold"]
    for column, at in _cuts_by_column(tests):
        threshold[at] = context.grid.levels(column).searchsorted(threshold[at], "right") - 1
    return tests


def _cuts_by_column(tests: Records) -> list[tuple[int, Ints]]:
    cuts = (tests["below"] >= 0).nonzero()[0]
    columns = tests["column"][cuts]
    cuts, start = cuts[columns.argsort()], 0
    groups: list[tuple[int, Ints]] = []
    for column, size in enumerate(np.bincount(columns).tolist()):
        if size:
            groups.append((column, cuts[start : start + size]))
            start += size
    return groups
