"""Folds that follow time: each is tested only on rows later than all that it learnt from."""

import re
from collections.abc import Mapping
from typing import Any

import attrs
import numpy as np

from dtcore.arrays import Floats, Ints, sum_by
from dtcore.data import Dataset, Folds, Sample, as_table
from dtcore.data.features import Layout
from dtcore.data.sources import open_source
from dtcore.data.table import as_keys
from dtcore.data.targets import read_vector
from dtcore.errors import DataError

NEVER_HELD_OUT = -1


@attrs.frozen(eq=False)
class TimeFolds(Folds):
    """Forward chaining. The rows are cut into one period more than there are folds, and the first is never tested."""

    groups: Ints | None

    def split(self, fold: int) -> tuple[Sample, Sample]:
        whole = np.ones(len(self.of_row)) if self.weights is None else self.weights
        is_held, is_earlier = self.of_row == fold, self.of_row < fold
        if self.groups is not None:  # no group may be on both sides
            is_earlier &= (self.groups < 0) | np.isin(self.groups, self.groups[is_held], invert=True)
        return Sample.weighted(whole * is_earlier), Sample.weighted(whole * is_held)

    @property
    def held_out_ratio(self) -> float:
        """The rows held out, over those learnt from."""
        learnt, held = np.sum([list(map(len, self.split(fold))) for fold in range(len(self))], axis=0)
        return float(held / learnt)


def deal_by_time(dataset: Dataset, times: Floats, n_folds: int) -> TimeFolds:
    """Periods of about equal size, as scikit-learn's `TimeSeriesSplit` cuts them. Equal times are never divided."""
    if not isinstance(n_folds, int | np.integer) or n_folds < 2:
        raise DataError(f"The number of folds must be a whole number of at least 2, not {n_folds!r}.")
    if n_lacking := np.count_nonzero(np.isnan(times)):
        raise DataError(
            f"The time is missing in {n_lacking:,} of the rows, so they belong to no fold. Drop them."
        )
    distinct, of_row = np.unique(times, return_inverse=True)
    if len(distinct) <= n_folds:
        raise DataError(
            f"{n_folds:,} folds by time need {n_folds + 1:,} different times, and there are {len(distinct):,}."
        )
    before = np.append(0, sum_by(of_row, dataset.copies).cumsum())
    wanted = before[-1] - np.arange(n_folds, 0, -1) * (before[-1] // (n_folds + 1))
    starts = ((before[:-1] + before[1:]) / 2).searchsorted(wanted)  # the nearest change of time
    # Each period needs a time of its own, even where one time has most of the rows.
    turn = np.arange(n_folds)
    starts = np.maximum.accumulate((starts - turn).clip(1, len(distinct) - n_folds)) + turn
    periods = starts.searchsorted(of_row, "right") + NEVER_HELD_OUT
    folds = TimeFolds(int(n_folds), periods, dataset.weights, np.empty((0, n_folds)), dataset.groups)
    for fold in range(n_folds if dataset.groups is not None else 0):
        if not len(folds.split(fold)[0]):
            raise DataError(
                f"Every group before fold {fold + 1} comes again in it, which leaves no rows to learn from. "
                "To predict the later rows of known groups, give the time without the groups."
            )
    return folds


def read_times(X: Any, time: Any, feature_names: Any, ordinal: Any) -> Floats:
    """[row of X]: numbers in the order of time, or NaN. `time` is values, or a column of X."""
    source = open_source(X)
    if isinstance(time, str | int | np.integer):
        levels = ordinal if isinstance(ordinal, Mapping) else dict.fromkeys(as_keys(ordinal))
        layout = Layout(source, feature_names, None, levels, None)
        table = layout.table(set(range(len(layout.names))).difference(layout.find([time])))
    else:
        table = as_table({"time": read_vector(time, "time")[0]})
    [column], [cells] = table.columns, table.cells
    if len(cells) != source.n_rows:
        raise DataError(f"X has {source.n_rows:,} rows, and time has {len(cells):,} values.")
    if column.kind == "numeric":
        return cells
    order: Ints = np.arange(len(column.categories))
    if column.kind == "categorical":
        texts = list(map(str, column.categories))
        shapes = {re.sub(r"\d", "0", text) for text in texts}
        if len(shapes) > 1 or not all(re.match(r"0000", shape) for shape in shapes):
            raise DataError(
                f"The time {column.name!r} holds text such as {texts[-1]!r}, whose order is not known. Give dates, "
                "numbers, text of one pattern that starts with the year, or its levels in order with ordinal=."
            )
        order = np.argsort(np.argsort(texts))
    return np.where(cells < 0, np.nan, order.take(cells))
