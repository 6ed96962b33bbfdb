"""From the arguments of a fit to the rows that a tree learns from."""

import numbers
from collections.abc import Mapping
from typing import Any

import attrs
import numpy as np

from dtcore.arrays import Bools, Floats, frozen
from dtcore.data import kinds, targets
from dtcore.data.dataset import Dataset, Task
from dtcore.data.encoding import encode, encode_target
from dtcore.data.features import Layout, to_ignore
from dtcore.data.libraries import read_values
from dtcore.data.sources import open_source
from dtcore.data.table import Column, Table, as_keys
from dtcore.data.values import Coded, Values
from dtcore.data.weights import as_used, as_weights, kind_of
from dtcore.errors import DataError, DataTypeError


def prepare(
    X: Any,
    y: Any,
    *,
    task: Task | None,
    feature_names: Any = None,
    categorical: Any = None,
    ordinal: Any = None,
    ignore: Any = None,
    only: Any = None,
    extra: Any = None,
    sample_weight: Any = None,
    weights_are: Any = None,
    groups: Any = None,
) -> Dataset:
    """Check and encode a fit's data. `y`, `sample_weight`, `groups` and each of `extra` are values or a column of X.

    Rows with no target or no weight are dropped before anything is inferred, so they change nothing. Without
    a task, the target decides it.
    """
    if task not in ("classification", "regression", None):
        raise DataError(f"The task must be 'classification' or 'regression', not {task!r}.")
    source = open_source(X)
    if not source.n_rows:
        raise DataError("The table is empty: it has no rows to learn from.")
    if y is None:
        raise DataError(
            "A fit requires y to be passed, but the target y is None. Give values or a column's name."
        )
    layout = Layout(source, feature_names, categorical, ordinal, to_ignore(X, ignore))
    roles = Roles(layout)
    given = roles.read_targets(y, several=task != "classification")
    if isinstance(sample_weight, numbers.Real):  # one weight for all says nothing, unless it is a count
        sample_weight, weights_are = np.full(source.n_rows, sample_weight), weights_are or "relative"
    weights = None if sample_weight is None else as_weights(roles.read(sample_weight, "sample_weight").values)
    grouping = None if groups is None else roles.read(groups, "groups").values.coded().codes
    extras = {} if extra is None else roles.read_extra(extra)

    rows = _usable_rows(given, weights)
    if rows is not None:
        given = [attrs.evolve(one, values=one.values.take(rows)) for one in given]
        weights, grouping = (None if array is None else array[rows] for array in (weights, grouping))
        extras = {key: values.take(rows) for key, values in extras.items()}
    kind = kind_of(weights, weights_are)
    weights = as_used(weights, kind)
    target, cells, names = as_target(given, task, layout, weights)
    if source.notations and given[0].position is not None:
        target = attrs.evolve(target, notation=source.notations[given[0].position])

    table = roles.features(only, rows)
    if target.categories:
        targets.check_class_tables(table, len(target.categories))
    extra_arrays = {key: frozen(values.user_values()) for key, values in extras.items()}
    return Dataset(table, target, cells, weights, extra_arrays, kind, grouping, names, layout.named)


@attrs.frozen
class Given:
    """A column that is given beside the features."""

    values: Values
    name: str | None
    position: int | None
    """Where it is in X, if it is there."""


class Roles:
    """Reads what is given beside the features, and notes which columns of X it uses up."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.taken: set[int] = set()

    def read(self, given: Any, role: str) -> Given:
        layout = self.layout
        if isinstance(given, str | int | np.integer):
            [position] = layout.find([given])
            self.taken.add(position)
            name = layout.names[position]
            return Given(read_values(layout.source.columns[position], name), name, position)
        return self._beside_x(*targets.read_vector(given, role), role)

    def read_targets(self, y: Any, several: bool) -> list[Given]:
        """One target or, if there may be several, a table of them or a list of their names."""
        layout = self.layout
        is_short_list = several and isinstance(y, list | tuple) and 0 < len(y) <= len(layout.names)
        if is_short_list and all(isinstance(name, str) and name in layout.names for name in y):
            return [self.read(name, "y") for name in dict.fromkeys(y)]
        if several and not isinstance(y, str) and (columns := targets.read_several(y)):
            return [self._beside_x(values, name, "y") for values, name in columns]
        return [self.read(y, "y")]

    def read_extra(self, extra: Any) -> dict[str, Values]:
        given = extra if isinstance(extra, Mapping) else {key: key for key in as_keys(extra)}
        # A column of X that has an extra's name is kept out of the tree, even if values were given.
        self.taken.update(position for position, name in enumerate(self.layout.names) if name in given)
        return {str(key): self.read(column, f"extra[{key!r}]").values for key, column in given.items()}

    def features(self, only: Any, rows: Any) -> Table:
        """The columns that are left to be tested, on all rows or those at `rows`."""
        layout = self.layout
        unwanted = set() if only is None else set(range(len(layout.names))).difference(layout.find(only))
        table = layout.table(self.taken | unwanted, rows)
        if not table.columns:
            raise DataError("The table has no feature columns: none is left to split on.")
        return attrs.evolve(table, cells=tuple(map(frozen, table.cells)))  # they may be the user's own arrays

    def _beside_x(self, values: Values, name: str | None, role: str) -> Given:
        """`frame["y"]` means what `"y"` does: a column of X with the same name and values is no feature."""
        layout = self.layout
        if len(values) != layout.source.n_rows:
            what = "The target y" if role == "y" else role
            raise DataError(
                f"{what} has {len(values):,} values, but X has {layout.source.n_rows:,} rows. "
                "Their lengths must be equal."
            )
        if name in layout.names and not layout.positional:
            position = layout.names.index(name)
            if _are_equal(values, read_values(layout.source.columns[position], name)):
                self.taken.add(position)
                return Given(values, name, position)
        return Given(values, name, None)


def _are_equal(one: Values, other: Values) -> bool:
    """Whether each row has the same value in both, whatever their types and their orders of categories."""
    mine, theirs = one.coded(), other.coded()
    positions = {value: position for position, value in enumerate(theirs.categories)}
    recoded = np.array([*(positions.get(value, -2) for value in mine.categories), -1])
    return bool((recoded[mine.codes] == theirs.codes).all())


def _usable_rows(given: list[Given], weights: Floats | None) -> Any:
    """The positions of the rows with a target and a weight, or None if all have both."""
    dropped: Bools = np.ones(len(given[0].values), np.bool_)
    for place, one in enumerate(given):
        if (is_useless := one.values.missing()).all():
            name = one.name or ("y" if len(given) == 1 else f"y{place}")
            raise DataError(f"The target {name!r} is missing in all rows.")
        if weights is not None and (is_useless := is_useless | (weights == 0)).all():
            raise DataError(
                "Every row that has a target has a weight of zero, so nothing is left to learn from."
            )
        dropped &= is_useless
    return np.flatnonzero(~dropped) if dropped.any() else None


def as_target(
    given: list[Given], task: Task | None, layout: Layout, weights: Floats | None
) -> tuple[Column, Any, tuple[str, ...]]:
    """The target's column, its cells, and the names of several."""
    values, name, position = given[0].values, given[0].name or "y", given[0].position
    unnamed = given[0].name is None or (position is not None and layout.positional)
    is_declared = position is None and isinstance(values, Coded) and values.declared
    forced = is_declared or position in layout.categorical or position in layout.ordinal
    if task == "classification" or (
        task is None and len(given) == 1 and (forced or targets.are_labels(values))
    ):
        if position in layout.ordinal:
            column, codes = kinds.as_ordinal(values, name, unnamed, layout.ordinal[position])
            values = Coded(codes, column.categories, column.declared)
        return *targets.as_classes(values, name, unnamed, forced=forced), ()
    total = len(values) if weights is None else float(weights.sum())
    if len(given) == 1:
        return Column(name, "numeric", positional=unnamed), targets.as_quantity(values, name, total), ()
    names = tuple(one.name or f"y{place}" for place, one in enumerate(given))
    if len(set(names)) < len(names):
        raise DataError("Two targets have the same name.")
    cells = [targets.as_quantity(one.values, own, total) for one, own in zip(given, names, strict=True)]
    return Column(", ".join(names), "numeric", positional=unnamed), np.array(cells).T, names


def with_validation(dataset: Dataset, validation: Any) -> Dataset:
    """The data set with the rows of `validation=`, less those whose target is missing or new."""
    if not isinstance(validation, tuple | list) or len(validation) != 2:
        raise DataTypeError("validation must be a pair: (X, y).")
    (X, y), target, columns = validation, dataset.target, dataset.table.columns
    cells = encode(X, columns).cells
    if isinstance(y, str):
        answers = encode(X, [attrs.evolve(target, name=y, positional=False)]).cells
    elif dataset.target_names:
        if isinstance(y, list | tuple) and all(isinstance(name, str) for name in y):
            y = encode(X, [Column(name, "numeric") for name in y]).cells
        answers = encode(y, [Column(name, "numeric", positional=True) for name in dataset.target_names]).cells
    else:
        answers = encode_target(y, target)[:, None]
    if len(answers) != len(cells):
        raise DataError(f"The validation table has {len(cells):,} rows, and its target has {len(answers):,}.")
    known = (answers >= 0 if target.categories else answers == answers).any(axis=1)
    if not known.any():
        raise DataError("No validation row has a target that the training rows have.")
    source = open_source(X) if dataset.extra else None
    extra = {
        name: read_values(values, name).user_values()[known]
        for name, values in (zip(source.names(), source.columns, strict=True) if source else ())
        if name in dataset.extra
    }
    answers = answers[known].astype(dataset.y.dtype).reshape(-1, *dataset.y.shape[1:])
    table = Table.of_cells(columns, cells[known])
    return attrs.evolve(
        dataset, validation=Dataset(table, target, answers, None, extra, target_names=dataset.target_names)
    )
