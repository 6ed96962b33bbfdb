import functools
import re

import attrs
import numpy as np

from dtcore.plugin import Bools, Component, Dataset, Ints, hookimpl
from dtcore_plugins.extras.known_rows import KnownRows, rows_with_rare_values
from dtcore_plugins.extras.rare_values import FEW_ROWS_PER_VALUE, is_rare_and_idle

REASON = "an identifier: most of its rows have a value that no other row has"
RARE_REASON = "nearly an identifier: few rows share each value, and those are no more alike than others"

FEW_VALUES = 10
"""Fewer values that stand alone may be chance in a small table, unless there are at least ALL_ALONE and no others."""
ALL_ALONE = 8

FEW_COPIES = 5
"""A row that stands up to this many times, or has such a count, was copied. More make a common kind of row."""

MANY_VALUES = 50
"""If this many values all come in multiples of one number, the whole table was copied that often."""

_ID_NAME = re.compile(
    r"(?i:(.*[\W_])?(id|idx|key|uuid|guid)|id[\W_].*|#|index|no\.?|nr\.?|row[\W_]?(id|names?|no|num|number)?"
    r"|unnamed: \d+|(case|record|serial|account|invoice|order|ticket|customer|employee)[\W_]?(id|no|nr|num|number)\.?"
    r"|.*[编編序][号號])|.*[a-z0-9](Id|ID)"
)


@attrs.frozen
class Identifiers(Component):
    """Leaves out each column in which most rows have a value that no other row has: ids, names and free text.

    Such a column can fit the training rows perfectly, and cannot predict a new one. Nor can one whose values
    come in twos and threes, unless the rows that share a value have like targets. Numbers are left out only
    if they are whole and their name says that they are an id. A column that `categorical=` names is kept.
    """

    @hookimpl
    def dtcore_prepare(self, dataset: Dataset) -> Dataset | None:
        suspects = {
            column.name: rows
            for position, column in enumerate(dataset.table.columns)
            if column.name not in dataset.named and _could_be_one(dataset, position)
            if (rows := rows_with_rare_values(dataset, column, _is_rare)) is not None
        }
        found = [name for name, rows in suspects.items() if _identifies_rows(rows, True)]
        # With no other cell to go by, equal rows need not be copies.
        if len(found) == len(dataset.table.columns):
            found = [name for name in found if _identifies_rows(suspects[name], False)]
        reasons = {
            name: REASON if name in found else RARE_REASON
            for name, rows in suspects.items()
            if name in found or is_rare_and_idle(rows, len(dataset.target.categories))
        }
        return dataset.without(reasons) if reasons else None


def _could_be_one(dataset: Dataset, position: int) -> bool:
    """A quick look, which clears most columns."""
    column = dataset.table.columns[position]
    if column.kind != "categorical":
        return not column.time and _is_named_as_one(column.name)
    if not ALL_ALONE <= (n_values := len(column.categories)) < MANY_VALUES:
        return n_values >= MANY_VALUES
    n_known = sum(dataset.by_block(functools.partial(_count_known, position), [column.name]))
    return n_known < 4 * FEW_ROWS_PER_VALUE * n_values


@functools.lru_cache(4096)
def _is_named_as_one(name: str) -> bool:
    return bool(_ID_NAME.fullmatch(name.strip()))


def _count_known(position: int, block: Dataset) -> int:
    return int(np.count_nonzero(block.table.cells[position] >= 0))


def _may_be_alone(sizes: Ints) -> Bools:
    """`[value]`: whether its rows are so few that they could be copies of one."""
    times_copied = np.gcd.reduce(sizes) if np.count_nonzero(sizes) >= MANY_VALUES else 1
    return (sizes > 0) & (sizes <= FEW_COPIES * times_copied)


def _is_rare(sizes: Ints) -> Bools:
    return _may_be_alone(sizes) | (sizes <= 2 * FEW_ROWS_PER_VALUE)


def _identifies_rows(rows: KnownRows, may_be_copies: bool) -> bool:
    """A row with a count is judged as its copies would be, and a few copies of one row count as that one row."""
    codes, sizes = rows.codes, np.bincount(rows.codes, rows.copies).astype(np.int64)
    is_alone = _may_be_alone(sizes) & (may_be_copies | (np.bincount(codes) == 1))
    one_key = np.zeros(len(sizes), np.uint64)
    one_key[codes] = rows.keys
    is_alone[codes[rows.keys != one_key[codes]]] = False
    return _are_most(is_alone, sizes)


def _are_most(is_alone: Bools, sizes: Ints) -> bool:
    n_alone, n_others = np.count_nonzero(is_alone), sizes[~is_alone].sum()
    return bool(sizes[is_alone].sum() > n_others and n_alone >= (FEW_VALUES if n_others else ALL_ALONE))
