"""The tree as one SELECT, for SQLite, DuckDB or PostgreSQL."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from dtcore.errors import ExportError
from dtcore.export.sql.dialects import Writer, writer_for
from dtcore.export.sql.inputs import Input
from dtcore.export.sql.shared_rows import shared_rows
from dtcore.export.sql.whole_rows import WholeRows
from dtcore.tree.nodes import Node

if TYPE_CHECKING:
    from dtcore.tree.tree import Tree

MAX_BYTES = 10**9
"""SQLite's limit on a statement, and just under PostgreSQL's."""

_SOURCE = "dtcore_source"


def to_sql(tree: "Tree", table: str | Sequence[str], dialect: str, name: str) -> str:
    """See `Tree.to_sql`."""
    writer = writer_for(dialect)
    if isinstance(table, str):
        table = table.split(".") if re.fullmatch(r"\w+(\.\w+){1,2}", table) else [table]
    source = f"{'.'.join(map(writer.name, table)) or writer.name('')} AS {_SOURCE}"
    inputs, labels = _inputs(tree, writer), writer.labels(tree.classes)

    def label(node: Node) -> str:
        return writer.number(node.label) if tree.is_regression else labels[node.class_index]

    whole = WholeRows(tree, inputs, label).expression()
    if tree.is_regression:
        whole = f"CAST({whole} AS {writer.double})"
    cleaned = ",\n    ".join(f"{column.read_from(_SOURCE)} AS {column.name}" for column in inputs.values())
    shares = any(node.missing == "shared" for node in tree.nodes())
    output = writer.name(name)
    if not inputs:
        statement = f"SELECT {_SOURCE}.*, {whole} AS {output}\nFROM {source}"
    elif writer.dialect != "duckdb":
        result = f"COALESCE({whole}, {shared_rows(tree, inputs, labels, writer, '')})" if shares else whole
        # The OFFSET keeps PostgreSQL from copying each column's cleaning into every test of it.
        row = f"(SELECT\n    {cleaned}\n  LIMIT 1 OFFSET 0) AS dtcore_row"
        statement = f"SELECT {_SOURCE}.*, (\n  SELECT {result}\n  FROM {row}\n) AS {output}\nFROM {source}"
    else:
        # DuckDB runs a subquery as a join, which reorders rows. It can carry a row as one value instead.
        rows = f"(SELECT {_SOURCE},\n    {cleaned}\n  FROM {source}) AS dtcore_row"
        statement = f"SELECT {_SOURCE}.*,\n  {whole} AS {output}\nFROM {rows}"
        if shares:
            shared = shared_rows(tree, inputs, labels, writer, "dtcore_row.dtcore_whole IS NULL")
            statement = (
                f"SELECT {_SOURCE}.*, COALESCE(dtcore_whole, {shared}) AS {output}\n"
                f"FROM (SELECT *, ROW_NUMBER() OVER () AS dtcore_order,\n  {whole} AS dtcore_whole\n"
                f"FROM {rows}) AS dtcore_row\nORDER BY dtcore_row.dtcore_order"
            )
    if len(statement.encode()) > MAX_BYTES:
        raise ExportError(
            f"The statement would pass a database's limit of {MAX_BYTES:,} bytes. Prune the tree."
        )
    return statement


def _inputs(tree: "Tree", writer: Writer) -> dict[int, Input]:
    """The columns that the tree reads, by position."""
    positions = np.flatnonzero(tree.columns_used).tolist()
    if len(positions) > writer.max_columns:
        raise ExportError(
            f"The tree reads {len(positions):,} columns, and a table in {writer.dialect} has at most "
            f"{writer.max_columns:,}. Prune the tree."
        )
    thresholds = tree.structure.thresholds_by_column(len(tree.columns))
    inputs = {position: Input(tree.columns[position], thresholds[position], writer) for position in positions}
    names = {writer.name_key(name): name for name in (_SOURCE, "dtcore_whole", "dtcore_order")}
    for column in (source.column for source in inputs.values()):
        if (other := names.get(key := writer.name_key(column.name))) is not None:
            raise ExportError(
                f"{writer.dialect} cannot tell the names {other!r} and {column.name!r} apart. Rename one."
            )
        names[key] = column.name
    return inputs
