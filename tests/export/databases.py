"""Real databases behind one small interface: load rows, run the exported SELECT."""

import contextlib
import datetime
import json
import math
import sqlite3
import warnings

import attrs
import duckdb
import numpy as np
import sqlglot
from sqlglot import exp

from dtcore.export.sql.dialects import writer_for
from dtcore.tree import UnseenValuesWarning
from dtcore.tree.files import dumps, loads
from tests.export import servers
from tests.tree.by_hand import naive_amounts
from tests.tree.strategies import predictions

SQL_TYPES = {
    str: "TEXT",
    int: "BIGINT",
    float: "DOUBLE PRECISION",
    bool: "BOOLEAN",
    datetime.date: "DATE",
    datetime.datetime: "TIMESTAMP",
}


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def sql_type(column):
    if column.kind != "numeric":
        return SQL_TYPES[type(column.categories[0])]
    return {None: "DOUBLE PRECISION", "date": "DATE", "datetime": "TIMESTAMP"}[column.time]


def backquoted(name):
    return "`" + name.replace("`", "``") + "`"


def with_names(model, columns, outputs):
    if model.kind == "tree":
        return attrs.evolve(model, columns=columns, outputs=outputs)
    document = json.loads(dumps(model))
    for saved, column in zip(document["columns"], columns, strict=True):
        saved["name"] = column.name
    return loads(json.dumps(document))


class Database:
    def __init__(self, dialect, connection):
        self.dialect, self.connection = dialect, connection

    def load(self, types, rows, table="data"):
        """`types` maps names to SQL types, and each row is a dict."""
        self.connection.execute(f"DROP TABLE IF EXISTS {quoted(table)}")
        declared = ", ".join(f"{quoted(name)} {kind}" for name, kind in types.items())
        self.connection.execute(f"CREATE TABLE {quoted(table)} ({declared})")
        cells = [self.stored(row[name]) for row in rows for name in types]
        marks = f"({', '.join(['%s' if self.dialect == 'postgres' else '?'] * len(types))})"
        self.connection.execute(f"INSERT INTO {quoted(table)} VALUES {', '.join([marks] * len(rows))}", cells)

    def stored(self, value):
        return str(value) if self.dialect == "sqlite" and isinstance(value, datetime.date) else value

    def run(self, statement):
        return self.connection.execute(statement).fetchall()

    def run_exported(self, statement):
        return self.run(statement)

    def can_name(self, name):
        writer = writer_for(self.dialect)
        return writer.can_name(name) and writer.can_name_column(name)

    def results(self, tree, rows, types=None, outputs=("prediction",)):
        """For each row, the columns that the statement adds. A name that the database cannot have is changed."""
        types = {column.name: sql_type(column) for column in tree.columns} | (types or {})
        names = {name: name if self.can_name(name) else f"x{at}" for at, name in enumerate(types)}
        columns = tuple(attrs.evolve(column, name=names[column.name]) for column in tree.columns)
        kept = tuple(name if self.can_name(f"p_{name}") else f"y{at}" for at, name in enumerate(tree.outputs))
        self.load(
            {"row_id": "INTEGER"} | {names[name]: kind for name, kind in types.items()},
            [{"row_id": at} | {names[name]: row[name] for name in types} for at, row in enumerate(rows)],
        )
        tree = with_names(tree, columns, kept)
        found = self.run_exported(tree.to_sql(dialect=self.dialect, outputs=outputs))
        assert [row[0] for row in found] == list(range(len(rows)))
        return [tuple(row[1 + len(types) :]) for row in found]

    def predict(self, tree, rows, types=None):
        found = self.results(tree, rows, types)
        assert {len(row) for row in found} == {tree.n_predicted}
        return [row[0] if tree.n_predicted == 1 else row for row in found]


class MySQL(Database):
    def load(self, types, rows, table="data"):
        own = {"TIMESTAMP": "DATETIME(6)", "REAL": "FLOAT"}
        declared = ", ".join(f"{backquoted(name)} {own.get(kind, kind)}" for name, kind in types.items())
        self.run(f"DROP TABLE IF EXISTS {backquoted(table)}")
        self.run(f"CREATE TABLE {backquoted(table)} ({declared})")
        cells = [[None if row[name] != row[name] else row[name] for name in types] for row in rows]
        self.connection.executemany(
            f"INSERT INTO {backquoted(table)} VALUES ({', '.join(['%s'] * len(types))})", cells
        )

    def run(self, statement):
        self.connection.execute(statement)
        return list(self.connection.fetchall())


class Spark(Database):
    def load(self, types, rows, table="data"):
        own = {"TIMESTAMP": "TIMESTAMP_NTZ", "DOUBLE PRECISION": "DOUBLE"}
        texts = ", ".join(
            f"({', '.join('NULL' if row[name] is None else self._bytes(row[name]) for name in types)})"
            for row in rows
        )
        casts = ", ".join(
            f"CAST(CAST(col{at} AS STRING) AS {own.get(kind, kind).replace('TEXT', 'STRING')}) AS {backquoted(name)}"
            for at, (name, kind) in enumerate(types.items(), 1)
        )
        self.run(
            f"CREATE OR REPLACE TEMPORARY VIEW {backquoted(table)} AS SELECT {casts} FROM VALUES {texts}"
        )

    @staticmethod
    def _bytes(value):
        return f"X'{str(value).encode().hex()}'"

    def run(self, statement):
        return list(map(tuple, self.connection.sql(statement).collect()))


class Translated(Database):
    """A dialect that has no engine here. sqlglot parses it, and DuckDB runs what it means."""

    def stored(self, value):
        is_nan = isinstance(value, float) and math.isnan(value)
        return None if is_nan and self.dialect == "tsql" else value

    def run_exported(self, statement):
        def for_duckdb(node):
            if isinstance(node, exp.Collate):  # DuckDB's default is exact.
                return node.this.transform(for_duckdb)
            if self.dialect != "tsql":
                return node
            if isinstance(node, exp.Join):  # DuckDB has no CROSS APPLY.
                apply = node.this
                lateral = exp.Lateral(this=apply.this.transform(for_duckdb), alias=apply.args["alias"])
                return exp.Join(this=lateral, kind="CROSS")
            if isinstance(node, exp.Anonymous) and node.name == "NCHAR":
                return exp.Chr(expressions=node.expressions)
            if isinstance(node, exp.Add) and isinstance(node.expression, exp.National | exp.Anonymous):
                return exp.DPipe(
                    this=node.this.transform(for_duckdb), expression=node.expression.transform(for_duckdb)
                )
            if isinstance(node, exp.DataType) and node.this in (
                exp.DataType.Type.FLOAT,
                exp.DataType.Type.BIT,
            ):
                return exp.DataType.build("BOOLEAN" if node.this == exp.DataType.Type.BIT else "DOUBLE")
            if isinstance(node, exp.DataType) and node.this in exp.DataType.TEXT_TYPES:
                return exp.DataType.build("TEXT")  # without its (MAX), which an older sqlglot keeps
            return exp.Literal.string(node.name) if isinstance(node, exp.National) else node

        self.run("SET TimeZone = 'UTC'")
        self.run("CREATE OR REPLACE MACRO is_boolean(cell) AS variant_typeof(cell) LIKE 'BOOL%'")
        self.run("CREATE OR REPLACE MACRO to_variant(cell) AS CAST(cell AS VARIANT)")
        self.run("CREATE OR REPLACE MACRO as_boolean(cell) AS CAST(cell AS BOOLEAN)")
        return self.run(sqlglot.parse_one(statement, self.dialect).transform(for_duckdb).sql("duckdb"))


def assert_equals_predict(database, tree, rows, types=None):
    assert_same_predictions(tree, rows, database.predict(tree, rows, types), database.stored)


def assert_all_outputs_agree(database, tree, rows):
    outputs = ["prediction", *["probabilities"] * (not tree.is_regression), "leaf"]
    found, width = database.results(tree, rows, outputs=outputs), tree.n_predicted
    assert_same_predictions(
        tree, rows, [row[0] if width == 1 else row[:width] for row in found], database.stored
    )
    with warnings.catch_warnings(action="ignore", category=UnseenValuesWarning):
        for row, results, wanted in zip(rows, found, predictions(tree, rows), strict=True):
            if wanted is None:
                assert set(results) == {None}
                continue
            assert results[-1] == tree.apply([row]).item()
            if not tree.is_regression:
                np.testing.assert_allclose(results[1:-1], tree.predict_proba([row])[0], rtol=0, atol=1e-15)


def assert_same_predictions(tree, rows, got, stored=lambda label: label):
    wanted = predictions(tree, rows)
    if tree.is_regression:
        for row, numbers, wanted_here in zip(tree.encode(rows), got, wanted, strict=True):
            _assert_same_numbers(tree, row, np.array(numbers, float, ndmin=1), wanted_here)
    else:
        got = [float(label) if type(label).__name__ == "Decimal" else label for label in got]
        assert got == list(map(stored, wanted))


def _assert_same_numbers(tree, row, got, wanted):
    """Exactly, unless the row is shared. Then the database chooses the order of the sum."""
    if wanted is None:
        assert np.isnan(got).all()
        return
    amounts = np.array(naive_amounts(tree, row))
    slack = 1e-15 * (len(amounts) - 1) * np.abs(amounts).max(initial=0.0, where=np.isfinite(amounts))
    np.testing.assert_allclose(got, np.array(wanted, float, ndmin=1), rtol=0, atol=slack)


@contextlib.contextmanager
def connect(dialect):
    def duck():
        return duckdb.connect(config={"autoinstall_known_extensions": False})

    kind, opening = {
        "sqlite": (Database, lambda: contextlib.closing(sqlite3.connect(":memory:"))),
        "duckdb": (Database, duck),
        "postgres": (Database, servers.postgres),
        "mariadb": (MySQL, lambda: servers.mysql(is_mariadb=True)),
        "mysql": (MySQL, lambda: servers.mysql(is_mariadb=False)),
        "spark": (Spark, servers.spark),
    }.get(dialect, (Translated, duck))
    with opening() as connection:
        yield kind(dialect, connection)
