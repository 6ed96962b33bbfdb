"""From the arguments of a fit to the rows that a tree learns from."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

from dtcore.arrays import frozen
from dtcore.data import kinds, targets
from dtcore.data.features import Layout, to_ignore
from dtcore.data.libraries import read_values
from dtcore.data.sources import open_source
from dtcore.data.table import Dataset, as_keys
from dtcore.data.values import Coded, Values
from dtcore.errors import DataError

Task = Literal["classification", "regression"]


def prepare(
    X: Any,
    y: Any,
    *,
    task: Task,
    feature_names: Any = None,
    categorical: Any = None,
    ordinal: Any = None,
    ignore: Any = None,
    extra: Any = None,
    sample_weight: Any = None,
) -> Dataset:
    """Check and encode a fit's data. `y`, `sample_weight` and each of `extra` are values or a column of X.

    Rows with no target or no weight are dropped before anything is inferred, so they change nothing.
    """
    if task not in ("classification", "regression"):
        raise DataError(f"The task must be 'classification' or 'regression', not {task!r}.")
    source = open_source(X)
    if not source.n_rows:
        raise DataError("The table is empty: it has no rows to learn from.")
    if y is None:
        raise DataError(
            "A fit requires y to be passed, but the target y is None. Give values or a column's name."
        )
    layout = Layout(source, feature_names, categorical, ordinal, to_ignore(X, ignore))
    roles = _Roles(layout)
    labels, name, position = roles.read(y, "y")
    weights = (
        None if sample_weight is None else targets.as_weights(roles.read(sample_weight, "sample_weight")[0])
    )
    extras = {} if extra is None else roles.read_extra(extra)

    rows = _usable_rows(labels, name or "y", weights)
    if rows is not None:
        labels = labels.take(rows)
        weights = None if weights is None else weights[rows]
        extras = {key: values.take(rows) for key, values in extras.items()}

    unnamed = name is None or (position is not None and layout.positional)
    if task == "regression":
        target, cells = targets.as_quantity(labels, name or "y", unnamed)
    else:
        if position in layout.ordinal:
            column, codes = kinds.as_ordinal(labels, name or "y", unnamed, layout.ordinal[position])
            labels = Coded(codes, column.categories, column.declared)
        forced = position in layout.categorical or position in layout.ordinal
        target, cells = targets.as_classes(labels, name or "y", unnamed, forced=forced)

    table = layout.table(roles.taken, rows)
    if not table.columns:
        raise DataError("The table has no feature columns: none is left to split on.")
    if target.categories:
        targets.check_class_tables(table, len(target.categories))
    extra_arrays = {key: frozen(values.user_values()) for key, values in extras.items()}
    return Dataset(table, target, cells, None if weights is None else targets.scaled(weights), extra_arrays)


class _Roles:
    """Reads what is given beside the features, and notes which columns of X it uses up."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.taken: set[int] = set()

    def read(self, given: Any, role: str) -> tuple[Values, str | None, int | None]:
        """The values, their name if they have one, and their position if they are a column of X."""
        layout = self.layout
        if isinstance(given, str) or (role != "sample_weight" and isinstance(given, int | np.integer)):
            [position] = layout.find([given])
            self.taken.add(position)
            name = layout.names[position]
            return read_values(layout.source.columns[position], name), name, position
        values, own_name = targets.read_vector(given, role)
        if len(values) != layout.source.n_rows:
            what = "The target y" if role == "y" else role
            raise DataError(
                f"{what} has {len(values):,} values, but X has {layout.source.n_rows:,} rows. "
                "Their lengths must be equal."
            )
        return values, own_name, None

    def read_extra(self, extra: Any) -> dict[str, Values]:
        given = extra if isinstance(extra, Mapping) else {key: key for key in as_keys(extra)}
        # A column of X that has an extra's name is kept out of the tree, even if values were given.
        self.taken.update(position for position, name in enumerate(self.layout.names) if name in given)
        return {str(key): self.read(column, f"extra[{key!r}]")[0] for key, column in given.items()}


def _usable_rows(labels: Values, name: str, weights: Any) -> Any:
    """The positions of the rows with a target and a weight, or None if all have both."""
    dropped = labels.missing()
    n_missing = np.count_nonzero(dropped)
    if n_missing == len(dropped):
        raise DataError(f"The target {name!r} is missing in all rows.")
    if weights is not None:
        dropped = dropped | (weights == 0)
        if dropped.all():
            raise DataError(
                "Every row that has a target has a weight of zero, so nothing is left to learn from."
            )
    elif not n_missing:
        return None
    return np.flatnonzero(~dropped) if dropped.any() else None
