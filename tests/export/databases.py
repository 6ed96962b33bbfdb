"""Real databases behind one small interface: load rows, run the exported SELECT."""

import contextlib
import datetime
import os
import shutil
import sqlite3
import subprocess
import tempfile
from pathlib import Path

import duckdb
import numpy as np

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

    def predict(self, tree, rows, types=None):
        types = (
            {"row_id": "INTEGER"} | {column.name: sql_type(column) for column in tree.columns} | (types or {})
        )
        self.load(types, [{"row_id": at} | row for at, row in enumerate(rows)])
        found = self.run(tree.to_sql(dialect=self.dialect))
        assert [(row[0], len(row)) for row in found] == [
            (row[0], len(types) + tree.n_predicted) for row in self.run("SELECT * FROM data")
        ]
        return [row[-1] if tree.n_predicted == 1 else row[len(types) :] for row in sorted(found)]


def assert_equals_predict(database, tree, rows, types=None):
    got, wanted = database.predict(tree, rows, types), predictions(tree, rows)
    if tree.is_regression:
        for row, numbers, wanted_here in zip(tree.encode(rows), got, wanted, strict=True):
            _assert_same_numbers(tree, row, np.array(numbers, float, ndmin=1), wanted_here)
    else:
        got = [float(label) if type(label).__name__ == "Decimal" else label for label in got]
        assert got == list(map(database.stored, wanted))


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
    opening = {
        "sqlite": lambda: contextlib.closing(sqlite3.connect(":memory:")),
        "duckdb": lambda: duckdb.connect(config={"autoinstall_known_extensions": False}),
        "postgres": _private_postgres,
    }
    with opening[dialect]() as connection:
        yield Database(dialect, connection)


@contextlib.contextmanager
def _private_postgres():
    """A server of our own that listens only on a socket in a temporary folder."""
    import psycopg

    initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    assert initdb, "PostgreSQL's programs are not installed"
    programs, user = (
        Path(initdb).resolve().parent,
        "postgres" if os.geteuid() == 0 else None,
    )  # it refuses root
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [programs / program, "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "--auth=trust", "--username=tester", "--encoding=UTF8", "--locale=C.UTF-8", "--no-sync")
        options = (
            f"-c listen_addresses= -c unix_socket_directories={folder} -c port=5432 -c fsync=off -c jit=off"
        )
        run("pg_ctl", "start", "--wait", "--log", f"{folder}/log", "-o", options)
        try:
            with psycopg.connect(
                host=folder, port=5432, user="tester", dbname="postgres", autocommit=True
            ) as connection:
                yield connection
        finally:
            run("pg_ctl", "stop", "--wait", "--mode=immediate")
