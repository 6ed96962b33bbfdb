"""Constant tables inside a statement, in the form in which each database finds a state's rows quickly."""

import json
import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from dtcore.export.sql.dialects.recursive import PostgreSQL
from dtcore.export.sql.writer import Writer


class Constant(NamedTuple):
    definitions: list[str]
    """For the WITH clause."""
    join: str
    """Joins the rows whose first column, `state`, equals `w.state`."""


def constant_table(
    writer: Writer, alias: str, types: Mapping[str, type], rows: Sequence[Sequence[Any]]
) -> Constant:
    """`types` gives int or float for each column. A cell may also be None."""
    declared = {name: "INTEGER" if kind is int else writer.double for name, kind in types.items()}
    if isinstance(writer, PostgreSQL):
        return _as_json(alias, declared, rows)
    writers = [str if kind is int else writer.number for kind in types.values()]
    lines = (
        ", ".join(["NULL" if cell is None else write(cell) for write, cell in zip(writers, row, strict=True)])
        for row in rows
    )
    name, values = f"dtcore_{alias}", "),\n      (".join(lines)
    casts = ", ".join(f"CAST({column} AS {kind}) AS {column}" for column, kind in declared.items())
    definitions = [
        f"{name}_given({', '.join(types)}) AS (VALUES\n      ({values}))",
        f"{name} AS MATERIALIZED (SELECT {casts} FROM {name}_given)",
    ]
    return Constant(definitions, f"JOIN {name} AS {alias} ON {alias}.state = w.state")


def _as_json(alias: str, declared: Mapping[str, str], rows: Sequence[Sequence[Any]]) -> Constant:
    """PostgreSQL would scan a table of VALUES at every step, but it looks up a key of a JSON object."""
    names, by_state = list(declared)[1:], dict[int, list[dict[str, Any]]]()
    for state, *cells in rows:
        known = ((name, cell) for name, cell in zip(names, cells, strict=True) if cell is not None)
        record = {name: cell if math.isfinite(cell) else json.dumps(cell) for name, cell in known}
        by_state.setdefault(state, []).append(record)
    # Without the space, SQLAlchemy would take "col":0 for a parameter named 0.
    text = json.dumps(by_state, separators=(",", ": ")).replace("],", "],\n      ")
    columns = ", ".join(f"{name} {declared[name]}" for name in names)
    records = f"JSONB_TO_RECORDSET(CAST('{text}' AS JSONB) -> CAST(w.state AS TEXT))"
    return Constant([], f"CROSS JOIN {records} AS {alias}({columns})")
