"""A column as a tree's file holds it. docs/tree-format.md states the keys."""

from typing import Any, get_args

import attrs
import numpy as np

from dtcore.data.notation import Notation
from dtcore.data.table import Column, Kind
from dtcore.tree.json_values import dump_value, field, read_array, read_value

_NULL = type(None)


def dump_column(column: Column) -> dict[str, Any]:
    notation = attrs.asdict(column.notation, filter=lambda _, value: value is not None)
    return {
        "name": column.name,
        "kind": column.kind,
        "categories": [dump_value(value) for value in column.categories],
        "declared": bool(column.declared),
        "time": column.time,
        "positional": bool(column.positional),
        "origin": column.origin,
    } | ({"notation": notation} if notation else {})


def read_column(record: Any) -> Column:
    name, kind = field(record, "name", str), field(record, "kind", str)
    time = field(record, "time", str, _NULL)
    categories = tuple(map(read_value, field(record, "categories", list)))
    times = (None, "date", "datetime") if kind == "numeric" else (None,)
    if kind not in get_args(Kind) or time not in times:
        raise ValueError(f"column {name!r} is of no known kind")
    if len(set(categories)) < len(categories) or (kind == "numeric" and categories):
        raise ValueError(f"column {name!r} repeats a category, or is numeric and has some")
    origin = None
    if field(record, "origin", list, _NULL) is not None:
        position, width = origin = tuple(read_array(record, "origin", np.int32, 2).tolist())
        if not 0 <= position < width:
            raise ValueError(f"column {name!r} has an impossible origin")
    declared, positional = field(record, "declared", bool), field(record, "positional", bool)
    notation = _read_notation(field(record, "notation", dict), name) if "notation" in record else Notation()
    return Column(name, kind, categories, declared, time, positional, origin, notation)


def _read_notation(record: dict[str, Any], name: str) -> Notation:
    kinds = {"decimal": str, "day_first": bool, "unit": str, "missing": list}
    given = {key: field(record, key, kind) for key, kind in kinds.items() if key in record}
    if given.get("decimal", ".") not in (".", ","):
        raise ValueError(f"column {name!r} has a decimal mark that is neither a point nor a comma")
    if "missing" in given:
        given["missing"] = tuple(given["missing"])
        if any(type(text) is not str for text in given["missing"]):
            raise ValueError(f"column {name!r} has a marker of missing values that is not text")
    return Notation(**given)
