"""The statement around the results. It cleans each column once, and selects none of its own columns."""

from collections.abc import Mapping
from typing import NamedTuple

from dtcore.export.sql.writer import ROW, Writer

SOURCE = "dtcore_source"
ORDER = "dtcore_order"

Stages = Mapping[str, Mapping[str, str]]
"""Numbers that are worked out once for each row: for each stage's name in turn, its expressions by name."""


class Result(NamedTuple):
    """One column that the statement adds."""

    name: str
    whole: str
    """For the rows that go down the tree whole, and NULL for the others."""
    shared: str | None = None
    """For the others, if the tree shares any."""

    @property
    def value(self) -> str:
        return f"COALESCE({self.whole}, {self.shared})" if self.shared else self.whole


def whole_name(position: int) -> str:
    return f"dtcore_whole{position or ''}"


def statement(writer: Writer, table: str, results: list[Result], stages: Stages) -> str:
    """The first of `stages` is the cleaned row."""
    source, stages = f"{table} AS {SOURCE}", {alias: own for alias, own in stages.items() if own}
    added = ",\n  ".join(f"{result.value} AS {result.name}" for result in results)
    if not stages:
        return f"SELECT {SOURCE}.*, {added}\nFROM {source}"
    match writer.layout:
        case "subqueries":
            # The OFFSET keeps PostgreSQL from copying each column's cleaning into every test of it.
            row = _nested(stages, "", "", " LIMIT 1 OFFSET 0")
            added = ", ".join(f"(\n  SELECT {each.value}\n  FROM {row}\n) AS {each.name}" for each in results)
            return f"SELECT {SOURCE}.*, {added}\nFROM {source}"
        case "lateral":
            joins = "\n".join(writer.lateral(alias, columns) for alias, columns in stages.items())
            return f"SELECT {SOURCE}.*,\n  {added}\nFROM {source}\n{joins}"
        case "excluded":
            own = ", ".join(name for columns in stages.values() for name in columns)
            rows = _nested(stages, f" {SOURCE}.*,", f" FROM {source}")
            return f"SELECT * {writer.exclude} ({own}),\n  {added}\nFROM {rows}"
        case "carried":
            # DuckDB runs a subquery as a join, which reorders rows. It can carry a row as one value instead.
            rows = _nested(stages, f" {SOURCE},", f" FROM {source}")
            if results[0].shared:
                return _in_order(results, rows)
            return f"SELECT {SOURCE}.*,\n  {added}\nFROM {rows}"


def _nested(stages: Stages, kept: str, source: str, end: str = "") -> str:
    """A subquery for each stage, which adds its columns to those of the one inside it."""
    for columns in stages.values():
        named = ",\n    ".join(f"{value} AS {name}" for name, value in columns.items())
        rows = f"(SELECT{kept}\n    {named}\n {source}{end}) AS {ROW}"
        kept, source = " *,", f" FROM {rows}"
    return rows


def _in_order(results: list[Result], rows: str) -> str:
    named = [(whole_name(position), result) for position, result in enumerate(results)]
    added = ", ".join(f"COALESCE({whole}, {result.shared}) AS {result.name}" for whole, result in named)
    wholes = ",\n  ".join(f"{result.whole} AS {whole}" for whole, result in named)
    return (
        f"SELECT {SOURCE}.*, {added}\n"
        f"FROM (SELECT *, ROW_NUMBER() OVER () AS {ORDER},\n  {wholes}\n"
        f"FROM {rows}) AS {ROW}\nORDER BY {ROW}.{ORDER}"
    )
