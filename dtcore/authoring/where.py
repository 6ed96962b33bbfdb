"""The rows at an inner node, given as conditions or as a node of a tree."""

import operator
import re
from collections.abc import Iterator, Mapping
from typing import Any

import attrs
import numpy as np

from dtcore.arrays import Bools, Floats
from dtcore.data import Column, Dataset, Table, encode_target
from dtcore.errors import DataError, DataTypeError, suggest
from dtcore.tree import Node

_SIGNS = {
    "<=": operator.le,
    ">=": operator.ge,
    "!=": operator.ne,
    "==": operator.eq,
    "<": operator.lt,
    ">": operator.gt,
    "=": operator.eq,
}
_SIGN = re.compile("|".join(_SIGNS))


def narrow(dataset: Dataset, where: Any) -> Dataset:
    """The rows that meet each condition in turn. One without a value stays in part, as under C4.5."""
    table = dataset.table
    weights = np.ones(len(dataset)) if dataset.weights is None else dataset.weights
    if isinstance(where, Node):
        tree = where.tree.cut([where.index])  # only later nodes are renumbered
        rows, ends, parts = tree.route(tree.encode(table))
        weights = weights * np.bincount(rows, parts * (ends == where.index), len(weights))
    else:
        for position, wanted in _conditions(where, table):
            column, cells = table.columns[position], table.cells[position]
            known = ~np.isnan(cells) if column.kind == "numeric" else cells >= 0
            holds = known & _holds(column, cells, wanted)
            share = weights[holds].sum() / (weights[known].sum() or 1)
            weights = weights * np.where(known, holds, share)
    if not weights.any():
        raise DataError(f"No row meets where={where!r}.")
    return attrs.evolve(dataset, weights=weights).take(weights > 0)


def _conditions(where: Any, table: Table) -> Iterator[tuple[int, Any]]:
    if isinstance(where, Mapping):
        yield from ((table.position(key), wanted) for key, wanted in where.items())
        return
    texts = [where] if isinstance(where, str) else where
    if not isinstance(texts, list | tuple) or not all(isinstance(text, str) for text in texts):
        raise DataTypeError(
            "where is a dict by column, a list of text such as 'age <= 30', or a tree's node."
        )
    for text in texts:
        starts = [match.start() for match in _SIGN.finditer(text)]
        if not starts:
            raise DataError(
                f"Cannot read the condition {text!r}. Write one like 'colour = red' or 'age <= 30'."
            )
        # A column's name may itself hold a sign.
        start = next((at for at in starts if text[:at].strip() in table), starts[0])
        yield table.position(text[:start].strip()), text[start:]


def _holds(column: Column, cells: Floats, wanted: Any) -> Bools:
    """`wanted` is a value, a list of values, or text that starts with a sign."""
    if isinstance(wanted, list | tuple | set | frozenset):
        return np.isin(cells, [_cell(column, value) for value in wanted])
    sign = "="
    if isinstance(wanted, str) and wanted not in column.categories and (match := _SIGN.match(wanted.strip())):
        sign, wanted = match[0], wanted.strip()[match.end() :].strip()
    if column.kind == "categorical" and sign[0] in "<>":
        raise DataError(f"The column {column.name!r} is categorical, so {sign} has no meaning for it.")
    return _SIGNS[sign](cells, _cell(column, wanted))  # type: ignore[no-any-return]


def _cell(column: Column, value: Any) -> float:
    cell = float(encode_target([value], column)[0])
    if np.isnan(cell) or (cell < 0 and column.kind != "numeric"):
        choices = suggest(str(value), map(str, column.categories)) if column.categories else ""
        raise DataError(f"The column {column.name!r} has no value {value!r}. {choices}".rstrip())
    return cell
