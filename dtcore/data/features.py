"""Making a Table of data in memory, as the column options ask."""

from collections.abc import Collection, Mapping
from typing import Any

import attrs

from dtcore.data import kinds
from dtcore.data.libraries import read_values
from dtcore.data.sources import Source, check_distinct, open_source
from dtcore.data.table import Table, as_keys
from dtcore.errors import DataError


def as_table(
    X: Any, *, feature_names: Any = None, categorical: Any = None, ordinal: Any = None, ignore: Any = None
) -> Table:
    """A Table of a data frame, a 2-D array, a list of rows or a dict of columns.

    `categorical` is "all" or a list of columns, `ordinal` is {column: levels}, or a list of columns that
    have an order of their own, and `ignore` is a list of columns. A column is a name or a position.
    """
    if isinstance(X, Table) and all(
        option is None for option in (feature_names, categorical, ordinal, ignore)
    ):
        return X
    table = Layout(open_source(X), feature_names, categorical, ordinal, to_ignore(X, ignore)).table()
    return attrs.evolve(table, notes=X.notes, left_out=X.left_out) if isinstance(X, Table) else table


def to_ignore(X: Any, ignore: Any) -> Any:
    """`ignore`, less a column that the file's reader has already dropped."""
    if isinstance(X, Table) and X.left_out is not None and X.left_out not in X.names:
        return [key for key in as_keys(ignore) if key != X.left_out]
    return ignore


class Layout:
    """A source's columns, with their names and what the user asked of each."""

    def __init__(
        self, source: Source, feature_names: Any, categorical: Any, ordinal: Any, ignore: Any
    ) -> None:
        self.source = source
        self.names = source.names() if feature_names is None else _given_names(feature_names, source)
        check_distinct(self.names)
        self.positional = feature_names is None and not source.named
        self.all_categorical = isinstance(categorical, str) and categorical == "all"
        self.categorical = set() if self.all_categorical else set(self.find(categorical))
        self.ignored = set(self.find(ignore))
        levels = ordinal if isinstance(ordinal, Mapping) else dict.fromkeys(as_keys(ordinal))
        self.ordinal = dict(zip(self.find(levels), levels.values(), strict=True))
        for position in self.categorical.intersection(self.ordinal):
            raise DataError(f"Column {self.names[position]!r} cannot be both categorical and ordinal.")

    @property
    def named(self) -> frozenset[str]:
        """The columns that `categorical=` or `ordinal=` named."""
        return frozenset(self.names[position] for position in self.categorical.union(self.ordinal))

    def find(self, keys: Any) -> list[int]:
        return self.source.find(keys, self.names)

    def table(self, without: Collection[int] = (), rows: Any = None) -> Table:
        """The columns that are neither ignored nor in `without`, on all rows or those at `rows`."""
        source, positional = self.source, self.positional
        left_out = self.ignored.union(without)
        columns, cells = [], []
        for position, name in enumerate(self.names):
            if position in left_out:
                continue
            values = read_values(source.columns[position], name)
            if rows is not None:
                values = values.take(rows)
            if position in self.ordinal:
                column, array = kinds.as_ordinal(values, name, positional, self.ordinal[position])
            elif self.all_categorical or position in self.categorical:
                column, array = kinds.as_categorical(values, name, positional)
            else:
                column, array = kinds.by_type(values, name, positional)
            if left_out and not source.named:
                column = attrs.evolve(column, origin=(position, len(self.names)))
            if source.notations and source.notations[position] != column.notation:
                column = attrs.evolve(column, notation=source.notations[position])
            columns.append(column)
            cells.append(array)
        return Table(tuple(columns), tuple(cells), source.n_rows if rows is None else len(rows))


def _given_names(feature_names: Any, source: Source) -> list[str]:
    names = [str(name) for name in as_keys(feature_names)]
    if not source.columns and not source.n_rows:
        source.columns = [[] for _ in names]
    if len(names) != len(source.columns):
        raise DataError(f"feature_names has {len(names)} names, but X has {len(source.columns)} columns.")
    return names
