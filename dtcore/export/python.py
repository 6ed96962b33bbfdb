"""The tree as a Python module with no dependencies.

The nodes are data, one to a line, and a loop walks them. Nested `if`s would fail at 100 levels, and could
not send a row down several branches.
"""

import datetime as dt
import math
from collections.abc import Iterable, Sequence
from decimal import Decimal
from importlib import resources
from typing import TYPE_CHECKING, Any

import numpy as np

from dtcore.arrays import Floats
from dtcore.data.table import Column
from dtcore.errors import ExportError
from dtcore.export.markers import markers_of
from dtcore.export.wording import value_text
from dtcore.tree.conditions import Categories, Cut, Intervals, Known, Linear, Test
from dtcore.tree.decision import CLASS_LEAD
from dtcore.tree.leaves import LinearModel, Probabilities
from dtcore.tree.nodes import Node
from dtcore.tree.terms import Term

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


def predict_outputs(row):
    """All that the leaves hold for it, as a dict by name."""
    return TREE.predict_outputs(row)
'''

_PREDICT_PROBA = '''

def predict_proba(row):
    """The probability of each class, as a dict."""
    return TREE.predict_outputs(row)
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


def _tuple(sources: Sequence[str]) -> str:
    return f"({', '.join(sources)}{',' * (len(sources) == 1)})"


def _literals(values: Iterable[Any]) -> str:
    return _tuple(list(map(_literal, values)))


def _column(column: Column, cuts: Floats | None) -> str:
    parts = [f'"{"time" if column.time else column.kind}"']
    if column.kind != "numeric":
        parts.append(_literals(column.categories))
    elif cuts is not None and not column.time:
        parts.append(f"cuts=[{', '.join(map(_literal, sorted(set(cuts.tolist()))))}]")
    texts, numbers = markers_of(column)
    parts += [f"markers={_literals((*texts, *numbers))}"] if texts else []
    return f"Column({', '.join(parts)})"


def _terms(terms: Sequence[Term]) -> str:
    sources = []
    for term in terms:
        column = term.column
        parts = [_literal(column.name), _literal(term.weight)]
        if term.centre:
            parts.append(f"centre={_literal(term.centre)}")
        ends = {"low": term.low, "high": term.high}
        parts += [f"{name}={_literal(end)}" for name, end in ends.items() if math.isfinite(end)]
        if term.code is not None:
            category = term.code if column.kind == "ordinal" else column.categories[term.code]
            parts.append(f"category={_literal(category)}")
        sources.append(f"Term({', '.join(parts)})")
    return _tuple(sources)


def _test(test: Test, first_child: int) -> str:
    name = _literal(test.column.name)

    def otherwise(branch: int | None) -> str:
        return "" if branch is None else f", otherwise={first_child + branch}"

    match test:
        case Cut() | Linear():
            start = f"Linear({_terms(test.terms)}" if test.terms else f"Cut({name}"
            below = first_child + test.below
            return f"{start}, threshold={_literal(test.cut)}, below={below}{otherwise(test.otherwise)})"
        case Intervals():
            return f"Intervals({name}, bounds={_literals(test.bounds)}, first={first_child})"
        case Categories():
            categories = test.column.categories
            pairs = (f"{_literal(categories[code])}: {first_child + to}" for code, to in test.listed.items())
            return f"Categories({name}, listed={{{', '.join(pairs)}}}{otherwise(test.otherwise)})"
        case Known():
            return f"Known({name}, known={first_child})"
    raise ExportError(f"The Python export has no form for a test of the kind {type(test).__name__}.")


def _node(node: Node) -> str:
    leaf = node.leaf
    values = {at: value for at, value in enumerate(node.tree.values[node.index].tolist()) if value}
    label: Any = leaf.prediction
    is_several = type(label) is tuple and not isinstance(leaf, Probabilities)
    parts = [_literals(label) if is_several else _literal(label), repr(values)]
    if node.test is not None:
        children = node.children
        shares = {c.index: c.share if node.missing == "shared" else 1.0 for c in children if c.share}
        parts.append(_tuple([_test(test, children[0].index) for test in (node.test, *node.surrogates)]))
        parts.append(f"missing={shares}")
    if isinstance(leaf, LinearModel) and (node.test is None or not node.test.leftover().is_empty):
        parts.append(f"terms={_terms(leaf.terms)}")
    return f"Node({', '.join(parts)})"


def to_python(tree: "Tree") -> str:
    """See `Tree.to_python`."""
    cuts = {position: tree._thresholds[position] for position in tree._columns_in_terms}
    used = [(tree.columns[at], cuts.get(at)) for at in np.flatnonzero(tree.columns_used).tolist()]
    source = resources.files("dtcore.export").joinpath("standalone.py").read_text("utf-8")
    lines = [
        _HEADER + source.split('"""\n', 1)[1] + "\n",
        "TREE = Model(",
        "    columns={",
        *(f"        {_literal(column.name)}: {_column(column, own)}," for column, own in used),
        "    },",
        f"    classes={_literals(tree.classes)},",
        f"    outputs={_literals(tree.output_names)},",
        f"    n_predicted={tree.n_predicted},",
        f"    costs={None if tree.costs is None else tree.costs.tolist()},",
        f"    tolerance={CLASS_LEAD},",
        "    nodes={",
        *(f"        {node.index}: {_node(node)}," for node in tree.nodes()),
        "    },",
        ")",
        _PREDICT + _PREDICT_PROBA * isinstance(tree.root.leaf, Probabilities),
    ]
    return "\n".join(lines)
