"""The tree as a Python module with no dependencies.

The nodes are data, one to a line, and a loop walks them. Nested `if`s would fail at 100 levels, and could
not send a row down several branches.
"""

import datetime as dt
import math
from decimal import Decimal
from importlib import resources
from typing import TYPE_CHECKING, Any

from dtcore.data.table import Column
from dtcore.errors import ExportError
from dtcore.export.wording import value_text
from dtcore.tree.conditions import Test
from dtcore.tree.decision import TIE_TOLERANCE
from dtcore.tree.nodes import Node

if TYPE_CHECKING:
    from dtcore.tree.tree import Tree

_HEADER = '''"""A fitted decision tree. It needs nothing but Python 3.11 or later.

Call predict(row) with a dict of values by column name. None stands for a missing value.
"""
'''

_PREDICT = '''

def predict(row):
    """What the tree predicts for a dict of values by column name."""
    return TREE.predict(row)
'''

_PREDICT_PROBA = '''

def predict_proba(row):
    """The probability of each class, as a dict."""
    return dict(zip(TREE.classes, TREE.mix(list(TREE.ends(row)))))
'''


def _literal(value: Any) -> str:
    """Source for a value. Only types whose `repr` is known to be inert are written."""
    kind = type(value)
    if kind is float and not math.isfinite(value):
        return f'float("{value}")'
    if kind in (str, int, bool, float, dt.date, dt.timedelta):
        return repr(value)
    if kind in (dt.datetime, dt.time):
        return f"datetime.{kind.__name__}.fromisoformat({value.isoformat()!r})"
    if kind is Decimal:
        return f"decimal.{value!r}"
    raise ExportError(f"The value {value_text(value)}, of type {kind.__name__}, has no literal in Python.")


def _tuple(sources: list[str]) -> str:
    return f"({', '.join(sources)}{',' * (len(sources) == 1)})"


def _column(column: Column) -> str:
    if column.kind == "numeric":
        return 'Column("time")' if column.time else 'Column("numeric")'
    return f'Column("{column.kind}", {_tuple(list(map(_literal, column.categories)))})'


def _test(test: Test, first_child: int) -> str:
    parts = [_literal(test.column.name)]
    if test.cut is not None and test.below is not None:
        parts += [f"threshold={_literal(test.cut)}", f"below={first_child + test.below}"]
    else:
        categories = test.column.categories
        pairs = (f"{_literal(categories[code])}: {first_child + to}" for code, to in test.listed.items())
        parts.append(f"listed={{{', '.join(pairs)}}}")
    if test.otherwise is not None:
        parts.append(f"otherwise={first_child + test.otherwise}")
    return f"Test({', '.join(parts)})"


def _node(node: Node) -> str:
    values = {at: value for at, value in enumerate(node.tree.values[node.index].tolist()) if value}
    parts = [_literal(node.label), repr(values)]
    if node.test is not None:
        children = node.children
        shares = {c.index: c.share if node.missing == "shared" else 1.0 for c in children if c.share}
        parts.append(_tuple([_test(test, children[0].index) for test in (node.test, *node.surrogates)]))
        parts.append(f"missing={shares}")
    return f"Node({', '.join(parts)})"


def to_python(tree: "Tree") -> str:
    """See `Tree.to_python`."""
    used = [column for column, is_used in zip(tree.columns, tree.columns_used, strict=True) if is_used]
    source = resources.files("dtcore.export").joinpath("standalone.py").read_text("utf-8")
    lines = [
        _HEADER + source.split('"""\n', 1)[1] + "\n",
        "TREE = Model(",
        "    columns={",
        *(f"        {_literal(column.name)}: {_column(column)}," for column in used),
        "    },",
        f"    classes={_tuple(list(map(_literal, tree.classes)))},",
        f"    costs={None if tree.costs is None else tree.costs.tolist()},",
        f"    tolerance={TIE_TOLERANCE},",
        "    nodes={",
        *(f"        {node.index}: {_node(node)}," for node in tree.nodes()),
        "    },",
        ")",
        _PREDICT + ("" if tree.is_regression else _PREDICT_PROBA),
    ]
    return "\n".join(lines)
