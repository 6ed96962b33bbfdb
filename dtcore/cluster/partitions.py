"""Read one partition where it lies, and say what it holds."""

from typing import Any, NamedTuple

import attrs
import numpy as np
from numpy.typing import NDArray

from dtcore import limits
from dtcore.arrays import Floats
from dtcore.data import Column, Table
from dtcore.data.dataset import Task
from dtcore.data.features import Layout, to_ignore
from dtcore.data.preparing import Given, Roles
from dtcore.data.sources import open_source
from dtcore.data.targets import FEW_CLASSES, FEW_ROWS_PER_CLASS
from dtcore.data.values import Coded, Measures, Values
from dtcore.data.weights import WeightTotals, as_weights
from dtcore.errors import DataError, DtcoreError


@attrs.frozen(kw_only=True)
class Reading:
    """The arguments of a fit that say what each column is for. They can only name columns."""

    y: Any
    task: Task | None = None
    categorical: Any = None
    ordinal: Any = None
    ignore: Any = None
    only: Any = None
    extra: Any = None
    sample_weight: Any = None
    weights_are: Any = None

    def layout(self, frame: Any) -> Layout:
        return Layout(open_source(frame), None, self.categorical, self.ordinal, to_ignore(frame, self.ignore))


@attrs.frozen(eq=False)
class Partition:
    """The rows that have a target and a weight, with the kinds and the categories that they alone show."""

    table: Table
    targets: list[Given]
    weights: Floats | None
    extra: dict[str, NDArray[Any]]
    layout: Layout
    """Without its source's cells."""

    def __sizeof__(self) -> int:
        """Dask spills by this."""
        n_others = len(self.targets) + len(self.extra) + (self.weights is not None)
        return sum(cells.nbytes for cells in self.table.cells) + 8 * n_others * len(self.table)


class Profile(NamedTuple):
    name: str
    n_rows: int
    columns: tuple[Column, ...]
    n_missing: list[int]
    """[column]"""
    targets: list[Given]
    """With just enough values to settle what the target is."""
    weights: WeightTotals | None
    weight_range: tuple[float, float]
    layout: Layout
    notes: tuple[str, ...]


def read_partition(reading: Reading, name: str, frame: Any) -> Partition | None:
    """None if it has no row to learn from."""
    if not len(frame):
        return None
    try:
        return _read(reading, frame)
    except DtcoreError as error:
        raise DataError(f"In {name}: {error}") from None


def _read(reading: Reading, frame: Any) -> Partition | None:
    roles = Roles(layout := reading.layout(frame))
    targets = roles.read_targets(reading.y, several=reading.task != "classification")
    is_kept = ~np.logical_and.reduce([one.values.missing() for one in targets])
    weights = None
    if reading.sample_weight is not None:
        weights = as_weights(roles.read(reading.sample_weight, "sample_weight").values)
        is_kept &= weights > 0
    extra = {} if reading.extra is None else roles.read_extra(reading.extra)
    if not is_kept.any():
        return None
    rows: Any = slice(None) if is_kept.all() else np.flatnonzero(is_kept)
    table = roles.features(reading.only, None if is_kept.all() else rows)
    for column in table.columns:
        check_categories(column)
    layout.source = attrs.evolve(layout.source, columns=())
    return Partition(
        attrs.evolve(table, notes=frame.notes if isinstance(frame, Table) else ()),
        [attrs.evolve(one, values=one.values.take(rows)) for one in targets],
        None if weights is None else weights[rows],
        {key: values.take(rows).user_values() for key, values in extra.items()},
        layout,
    )


def check_categories(column: Column) -> None:
    advice = f"If it is an identifier or free text, leave it out: ignore=[{column.name!r}] (--ignore)."
    what = f"categories in column {column.name!r}"
    limits.check_limit(len(column.categories), limits.MAX_CLUSTER_CATEGORIES, what, advice)


def profile(task: Task | None, name: str, partition: Partition | None) -> Profile | None:
    if partition is None:
        return None
    table, weights, layout = partition.table, partition.weights, partition.layout
    targets = []
    for one in partition.targets:
        is_named = layout.names[one.position or 0] in layout.named
        targets.append(attrs.evolve(one, values=_witnesses(one.values, task == "classification" or is_named)))
    return Profile(
        name,
        len(table),
        table.columns,
        list(table.missing_counts().values()),
        targets,
        None if weights is None else WeightTotals.of(weights),
        (1.0, 1.0) if weights is None else (weights.min(), weights.max()),
        layout,
        table.notes,
    )


def _witnesses(values: Values, are_classes: bool) -> Values:
    """A few rows of each value, which show whether the values are classes. Of a quantity, only some, and its ends."""
    if isinstance(values, Measures) and not are_classes:
        numbers = values.floats()
        distinct, rows = np.unique(numbers, return_index=True)
        rows = rows[distinct == distinct]
        if len(rows) > FEW_CLASSES:
            return values.take(np.append(rows[: FEW_CLASSES + 1], rows[-1]))
    codes = (values if isinstance(values, Coded) else values.coded()).codes
    order = codes.argsort(kind="stable")
    in_order = codes[order]
    is_early = np.arange(len(order)) - in_order.searchsorted(in_order) < FEW_ROWS_PER_CLASS
    return values.take(order[is_early][: (limits.MAX_CLASSES + 1) * FEW_ROWS_PER_CLASS])
