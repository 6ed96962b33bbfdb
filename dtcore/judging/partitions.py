"""The sums of a report, from partitions that Dask holds."""

import functools
import operator
from collections.abc import Sequence
from typing import Any

import dask
import numpy as np

from dtcore.cluster.workers import FAN_IN
from dtcore.data.weights import WeightTotals, kind_of
from dtcore.errors import DataError
from dtcore.judging.answers import Answers, check_settled, read_weights
from dtcore.judging.sums import Sums
from dtcore.tree import Model


def sums_of_partitions(
    model: Model, partitions: Sequence[Any], y: Any, weight: Any, weights_are: Any
) -> Sums:
    """`partitions` are `Delayed` tables. `y` and `weight` name their columns, or are None."""
    if weight is not None:  # what the weights are depends on all of them
        totals = dask.compute(*(dask.delayed(_weight_totals)(one, weight) for one in partitions))
        check_settled(weights_are := kind_of(WeightTotals(*np.sum(totals, axis=0)), weights_are))
    held = dask.delayed(model, traverse=False)
    sums = [dask.delayed(_sums)(held, one, y, weight, weights_are) for one in partitions]
    while len(sums) > 1:
        sums = [dask.delayed(_total)(sums[at : at + FAN_IN]) for at in range(0, len(sums), FAN_IN)]
    if (total := sums[0].compute()) is None:
        raise DataError("The table has no rows, so none can be judged.")
    return total  # type: ignore[no-any-return]


def _weight_totals(table: Any, name: str) -> WeightTotals:
    weights = read_weights(table, name, len(table)) if len(table) else np.empty(0)
    return WeightTotals.of(weights[weights > 0])


def _sums(model: Model, table: Any, y: Any, weight: Any, weights_are: Any) -> Sums | None:
    return (
        Sums.of(model, table, Answers.read(model, table, y, weight, weights_are), 1) if len(table) else None
    )


def _total(sums: list[Sums | None]) -> Sums | None:
    known = [one for one in sums if one is not None]
    return functools.reduce(operator.add, known) if known else None
