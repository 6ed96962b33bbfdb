"""The statement agrees with `predict` however a table stores its values, and whatever runs it."""

import sqlite3

import attrs
import numpy as np
import pytest
import sqlalchemy

import dtcore
from dtcore.data.table import Column
from tests.export.databases import assert_equals_predict, connect
from tests.tree.by_hand import build, by_value, cut, fork, leaf

CASE_BLIND = {"sqlite": "NOCASE", "duckdb": "NOCASE.NOACCENT", "postgres": "blind"}


def naming(*categories, name="c"):
    """A tree that predicts the category that it reads, and shares a missing one among them all."""
    column = Column(name, "categorical", categories)
    leaves = [leaf(*counts) for counts in np.diag(np.arange(1.0, len(categories) + 1))]
    root = fork(by_value(0, *range(len(categories))), *leaves)
    return build(root, [column], attrs.evolve(column, name="y"))


def test_text_is_never_taken_for_a_parameter(database):
    texts = [":p", "a :b", "\\:c", "10:30", "100%", "%s", "%(x)s", "?", "$1"]
    name = "a :b\\ 5%" if database.dialect == "postgres" else "a:b"
    tree = naming(*texts, name=name)
    database.load({"c": "TEXT"}, [{"c": text} for text in [*texts, None]])
    database.connection.execute(f'ALTER TABLE data RENAME c TO "{name}"')
    statement = tree.to_sql(dialect=database.dialect)
    compiled = sqlalchemy.text(statement).compile()
    assert (compiled.params, str(compiled)) == ({}, statement)
    assert [row[-1] for row in database.connection.execute(statement, ()).fetchall()] == [*texts, "$1"]


def test_a_collation_merges_no_categories(database):
    if database.dialect == "postgres":
        database.connection.execute(
            "CREATE COLLATION blind (provider = icu, locale = 'und-u-ks-level1', deterministic = false)"
        )
    rows = [{"c": text} for text in ("a", "A", " A", "á", "B", "É", "e", None)]
    kind = f"TEXT COLLATE {CASE_BLIND[database.dialect]}"
    assert_equals_predict(database, naming("a", "A", "á", "b", "é", "other"), rows, {"c": kind})


def test_duckdbs_default_collation_merges_no_categories():
    with connect("duckdb") as database:
        database.connection.execute("SET default_collation = 'nocase'")
        assert_equals_predict(database, naming("a", "A", "other"), [{"c": c} for c in ("a", "A", None)])


def test_case_is_ignored_beyond_ascii(database):
    given = ["ÉTÉ", "été", "МОСКВА", "москва", "São Paulo", "SÃO PAULO", "STRASSE", "ΟΔΌΣ"]
    tree = naming("Été", "Москва", "são paulo", "Straße", "οδός", "other")
    assert "other" not in tree.predict(given)
    assert_equals_predict(database, tree, [{"c": text} for text in given])


@pytest.mark.parametrize("recipe", ["ID3", "C45"])
@pytest.mark.parametrize("options", [{}, {"categorical": "all"}, {"ordinal": ["flag"]}])
@pytest.mark.parametrize("one", [1, 1.0])
def test_a_boolean_column_serves_a_feature_of_zeros_and_ones(database, recipe, options, one):
    tree = getattr(dtcore, recipe).fit({"flag": [0 * one, one] * 3}, ["off", "on"] * 3, **options)
    for kind, values in (("BOOLEAN", [False, True, None]), ("INTEGER", [0, 1, None])):
        found = database.predict(tree, [{"flag": value} for value in values], {"flag": kind})
        assert found == ["off", "on", "off"]


def test_sqlite_takes_only_markers_of_a_gap_for_missing():
    tree = build(fork(cut(0, 9.5), leaf(1, 0), leaf(0, 1), shares=[1, 0]), [Column("x", "numeric")])
    with connect("sqlite") as database:
        rows = [{"x": text} for text in (" NA ", "null", "inf", "-Infinity")]
        assert database.predict(tree, rows, {"x": "TEXT"}) == ["no", "no", "yes", "no"]
        with pytest.raises(sqlite3.OperationalError, match="it holds high"):
            database.predict(tree, [{"x": "high"}], {"x": "TEXT"})


@pytest.mark.parametrize("learnt_from", [np.float32, np.float64])
@pytest.mark.parametrize("kind", ["REAL", "DOUBLE PRECISION"])
@pytest.mark.parametrize("options", [{}, {"categorical": ["x"]}])
def test_single_precision_gives_the_training_rows_their_classes(database, learnt_from, kind, options):
    numbers = np.random.default_rng(0).normal(size=60) * 10.0 ** np.arange(-10, 5).repeat(4)
    written = [float(str(single)) for single in np.float32([*numbers, *np.arange(20) / 10])]
    classes = [at % 3 for at in range(len(written))]
    recipe = dtcore.ID3.replace(numeric_split="threshold(snap=True)", missing="fractional")
    tree = recipe.fit({"x": np.array(written, learnt_from)}, classes, **options)
    rows = [{"x": x} for x in (*written, None, np.nan)]
    assert database.predict(tree, rows, {"x": kind}) == [*classes, *tree.predict([[None]] * 2)]


@pytest.mark.peer
def test_postgres_reads_singles_in_a_domain_and_with_few_digits_of_output():
    tree = build(fork(cut(0, 0.6), leaf(1, 0), leaf(0, 1)), [Column("x", "numeric")])
    with connect("postgres") as database:
        database.connection.execute("CREATE DOMAIN width AS REAL; SET extra_float_digits = 0")
        assert database.predict(tree, [{"x": 0.6}, {"x": 0.6000001}], {"x": "width"}) == ["no", "yes"]


@pytest.mark.parametrize("start", ["2024-01-01T00:00:02.999995", "1969-12-31T23:59:58.999995"])
@pytest.mark.parametrize(("dialect", "kind"), [("duckdb", "TIMESTAMP_NS"), ("sqlite", "TEXT")])
def test_a_time_counts_whole_microseconds(dialect, kind, start):
    times = np.datetime64(start, "ns") + np.arange(60) * np.timedelta64(137, "ns")
    classes = (np.arange(60) * 137 // 1000).tolist()
    tree = dtcore.ID3.fit({"t": times}, classes)
    with connect(dialect) as database:
        assert database.predict(tree, [{"t": str(time)} for time in times], {"t": kind}) == classes
