import re
from collections.abc import Iterator

import attrs
import numpy as np

from dtcore.plugin import Bools, Component, Dataset, Floats, Ints, hookimpl
from dtcore_plugins.extras.rare_values import is_rare_and_idle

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
        suspects = dict(_suspects(dataset))
        found = [name for name, codes in suspects.items() if _identifies_rows(codes, dataset, True)]
        if len(found) == len(
            dataset.table.columns
        ):  # with no other cell to go by, equal rows need not be copies
            found = [name for name in found if _identifies_rows(suspects[name], dataset, False)]
        reasons = {
            name: REASON if name in found else RARE_REASON
            for name, codes in suspects.items()
            if name in found or is_rare_and_idle(codes, dataset)
        }
        return dataset.without(reasons) if reasons else None


def _suspects(dataset: Dataset) -> Iterator[tuple[str, Ints]]:
    """The name and the codes of each column that could be an identifier."""
    for column, cells in zip(dataset.table.columns, dataset.table.cells, strict=True):
        if column.kind == "categorical":
            codes = cells if len(column.categories) >= ALL_ALONE else None
        else:
            codes = _numbering(cells) if not column.time and _ID_NAME.fullmatch(column.name.strip()) else None
        if codes is not None and column.name not in dataset.named:
            yield column.name, codes


def _numbering(cells: Floats) -> Ints | None:
    """A code for each whole number, and -1 for missing; None if some have fractions."""
    known = cells == cells
    if (cells[known] != np.rint(cells[known])).any():
        return None
    return np.where(known, np.unique(cells, return_inverse=True)[1], -1)


def _identifies_rows(codes: Ints, dataset: Dataset, may_be_copies: bool) -> bool:
    """A row with a count is judged as its copies would be, and a few copies of one row count as that one row."""
    copies = None if dataset.weights is None else dataset.copies
    sizes = np.bincount(codes.astype(np.intp) + 1, copies)[1:].astype(np.int64)
    if np.count_nonzero(sizes) < ALL_ALONE:
        return False
    may_be_alone = sizes > 0
    if not may_be_copies:
        may_be_alone &= np.bincount(codes.astype(np.intp) + 1)[1:] == 1
    times_copied = np.gcd.reduce(sizes) if np.count_nonzero(sizes) >= MANY_VALUES else 1
    may_be_alone &= sizes <= FEW_COPIES * times_copied
    if not _are_most(may_be_alone, sizes):
        return False
    rows = np.flatnonzero(np.append(may_be_alone & (sizes > 1), False)[codes])
    if len(rows):  # the rows that share a value must be copies of one row
        keys, one_key = dataset.take(rows).row_keys(), np.zeros(len(sizes), np.uint64)
        one_key[codes[rows]] = keys
        may_be_alone[codes[rows][keys != one_key[codes[rows]]]] = False
    return _are_most(may_be_alone, sizes)


def _are_most(is_alone: Bools, sizes: Ints) -> bool:
    n_alone, n_others = np.count_nonzero(is_alone), sizes[~is_alone].sum()
    return bool(sizes[is_alone].sum() > n_others and n_alone >= (FEW_VALUES if n_others else ALL_ALONE))
