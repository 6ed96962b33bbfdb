"""The tree as one SELECT."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from dtcore.errors import ExportError
from dtcore.export.routes import shares_rows
from dtcore.export.sql.expressions import Expressions
from dtcore.export.sql.layouts import Result, whole_name
from dtcore.export.sql.nested_shares import ONE_WAY, NestedShares
from dtcore.export.sql.select import Added, Select
from dtcore.export.sql.shared_rows import SharedRows
from dtcore.export.sql.whole_rows import WholeRows
from dtcore.export.sql.writer import ROW

if TYPE_CHECKING:
    from dtcore.tree.tree import Tree

OUTPUTS = ("prediction", "probabilities", "leaf")

_Sharing = SharedRows | NestedShares | None


def to_sql(tree: "Tree", table: str | Sequence[str], dialect: str, name: str, outputs: Iterable[str]) -> str:
    """See `Tree.to_sql`."""
    select = Select(tree, dialect, tree._columns_in_terms)
    added, sql = select.added(outputs, name, OUTPUTS), select.expressions
    sharing, results = _sharing(tree, sql), []
    for position, column in enumerate(added):
        # The others stop at the first value in a COALESCE, but DuckDB would walk the tree for every row.
        is_shared = f"{ROW}.{whole_name(position)} IS NULL" if sql.writer.layout == "carried" else ""
        results.append(_result(tree, sql, column, sharing, is_shared))
    return select.text(table, results, sharing.stages if isinstance(sharing, NestedShares) else {})


def _result(tree: "Tree", sql: Expressions, column: Added, sharing: _Sharing, is_shared: str) -> Result:
    if column.output == "leaf":
        whole = WholeRows(tree, sql, lambda node: str(node.index)).expression()
        shared = sharing.leaf(is_shared) if sharing else None
    elif column.output == "prediction" and tree.classes:
        labels = sql.writer.labels(tree.classes)
        whole = WholeRows(tree, sql, lambda node: labels[node.class_index]).expression()
        shared = sharing.label(labels, is_shared) if sharing else None
    else:
        number = WholeRows(tree, sql, lambda node: sql.output(node.leaf, column.position)).expression()
        whole = f"CAST({number} AS {sql.writer.double})"
        shared = sharing.number(column.position, is_shared) if sharing else None
    return Result(column.name, whole, shared)


def _sharing(tree: "Tree", sql: Expressions) -> _Sharing:
    if not shares_rows(tree):
        return None
    if sql.writer.sharing is None:
        raise ExportError(
            f'The tree shares a row with a missing value among branches (missing="fractional"), and the '
            f"statement for {sql.writer.dialect} can only be a CASE. {ONE_WAY}"
        )
    return SharedRows(tree, sql) if sql.writer.sharing == "recursive" else NestedShares(tree, sql)
