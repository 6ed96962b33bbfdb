"""The tree as one SELECT, for SQLite, DuckDB or PostgreSQL."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from dtcore.errors import ExportError
from dtcore.export.sql.dialects import Writer, writer_for
from dtcore.export.sql.expressions import ROW, Expressions
from dtcore.export.sql.inputs import Input
from dtcore.export.sql.shared_rows import SharedRows
from dtcore.export.sql.whole_rows import WholeRows
from dtcore.export.wording import prediction_names
from dtcore.tree.leaves import Probabilities

if TYPE_CHECKING:
    from dtcore.tree.tree import Tree

MAX_BYTES = 10**9
"""SQLite's limit on a statement, and just under PostgreSQL's."""

_SOURCE = "dtcore_source"


class _Result(NamedTuple):
    """One column that the statement adds."""

    name: str
    whole: str
    """For the rows that go down the tree whole, and NULL for the others."""
    shared: str | None
    """For the others, if the tree shares any."""


def to_sql(tree: "Tree", table: str | Sequence[str], dialect: str, name: str) -> str:
    """See `Tree.to_sql`."""
    writer = writer_for(dialect)
    if isinstance(table, str):
        table = table.split(".") if re.fullmatch(r"\w+(\.\w+){1,2}", table) else [table]
    source = f"{'.'.join(map(writer.name, table)) or writer.name('')} AS {_SOURCE}"
    names = prediction_names(tree, name)
    inputs = _inputs(tree, writer, len(names))
    results = _results(tree, Expressions(inputs, writer), names)
    _check_distinct(names, writer)
    cleaned = ",\n    ".join(f"{column.read_from(_SOURCE)} AS {column.name}" for column in inputs.values())
    if not inputs:
        added = ", ".join(f"{result.whole} AS {result.name}" for result in results)
        statement = f"SELECT {_SOURCE}.*, {added}\nFROM {source}"
    elif writer.dialect == "duckdb":
        statement = _with_carried_rows(results, cleaned, source)
    else:
        statement = _with_subqueries(results, cleaned, source)
    if len(statement.encode()) > MAX_BYTES:
        raise ExportError(
            f"The statement would pass a database's limit of {MAX_BYTES:,} bytes. Prune the tree."
        )
    return statement


def _whole_name(position: int) -> str:
    return f"dtcore_whole{position or ''}"


def _results(tree: "Tree", sql: Expressions, names: list[str]) -> list[_Result]:
    writer = sql.writer
    shared = SharedRows(tree, sql) if any(node.missing == "shared" for node in tree.nodes()) else None

    def result(output: int, name: str) -> _Result:
        # The others stop at the first value in a COALESCE, but DuckDB would walk the tree for every row.
        wanted = f"{ROW}.{_whole_name(output)} IS NULL" if writer.dialect == "duckdb" else ""
        if isinstance(tree.root.leaf, Probabilities):
            labels = writer.labels(tree.classes)
            whole = WholeRows(tree, sql, lambda node: labels[node.class_index]).expression()
            return _Result(writer.name(name), whole, shared.label(labels, wanted) if shared else None)
        whole = WholeRows(tree, sql, lambda node: sql.output(node.leaf, output)).expression()
        whole = f"CAST({whole} AS {writer.double})"
        return _Result(writer.name(name), whole, shared.number(output, wanted) if shared else None)

    return [result(output, name) for output, name in enumerate(names)]


def _with_subqueries(results: list[_Result], cleaned: str, source: str) -> str:
    # The OFFSET keeps PostgreSQL from copying each column's cleaning into every test of it.
    row, added = f"(SELECT\n    {cleaned}\n  LIMIT 1 OFFSET 0) AS {ROW}", []
    for name, whole, shared in results:
        value = f"COALESCE({whole}, {shared})" if shared else whole
        added.append(f"(\n  SELECT {value}\n  FROM {row}\n) AS {name}")
    return f"SELECT {_SOURCE}.*, {', '.join(added)}\nFROM {source}"


def _with_carried_rows(results: list[_Result], cleaned: str, source: str) -> str:
    """DuckDB runs a subquery as a join, which reorders rows. It can carry a row as one value instead."""
    rows = f"(SELECT {_SOURCE},\n    {cleaned}\n  FROM {source}) AS {ROW}"
    if results[0].shared is None:
        added = ",\n  ".join(f"{result.whole} AS {result.name}" for result in results)
        return f"SELECT {_SOURCE}.*,\n  {added}\nFROM {rows}"
    named = [(_whole_name(position), result) for position, result in enumerate(results)]
    added = ", ".join(f"COALESCE({whole}, {result.shared}) AS {result.name}" for whole, result in named)
    wholes = ",\n  ".join(f"{result.whole} AS {whole}" for whole, result in named)
    return (
        f"SELECT {_SOURCE}.*, {added}\n"
        f"FROM (SELECT *, ROW_NUMBER() OVER () AS dtcore_order,\n  {wholes}\n"
        f"FROM {rows}) AS {ROW}\nORDER BY {ROW}.dtcore_order"
    )


def _inputs(tree: "Tree", writer: Writer, n_results: int) -> dict[int, Input]:
    """The columns that the tree reads, by position."""
    positions = np.flatnonzero(tree.columns_used).tolist()
    if len(positions) > writer.max_columns:
        raise ExportError(
            f"The tree reads {len(positions):,} columns, and a table in {writer.dialect} has at most "
            f"{writer.max_columns:,}. Prune the tree."
        )
    thresholds, in_terms = tree._thresholds, tree._columns_in_terms
    inputs = {
        at: Input(tree.columns[at], thresholds[at], writer, in_terms=at in in_terms) for at in positions
    }
    own = [_SOURCE, "dtcore_order", *map(_whole_name, range(n_results))]
    _check_distinct([*own, *(source.column.name for source in inputs.values())], writer)
    return inputs


def _check_distinct(names: list[str], writer: Writer) -> None:
    seen: dict[bytes, str] = {}
    for name in names:
        if (other := seen.get(key := writer.name_key(name))) is not None:
            raise ExportError(
                f"{writer.dialect} cannot tell the names {other!r} and {name!r} apart. Rename one."
            )
        seen[key] = name
