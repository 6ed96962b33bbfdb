"""The statement agrees with `predict` however a table stores its values, and whatever runs it."""

import datetime as dt
import sqlite3

import attrs
import numpy as np
import pytest
import sqlalchemy

import dtcore
from dtcore.data.notation import Notation
from dtcore.data.table import Column
from tests.export.databases import assert_equals_predict, connect
from tests.export.test_python import exported
from tests.tree.by_hand import NUMBER, build, by_value, cut, fork, leaf, linear, term

CASE_BLIND = {"sqlite": "NOCASE", "duckdb": "NOCASE.NOACCENT", "postgres": "blind", "spark": "UNICODE_CI_AI"}


def naming(*categories, name="c"):
    """A tree that predicts the category that it reads, and shares a missing one among them all."""
    column = Column(name, "categorical", categories)
    leaves = [leaf(*counts) for counts in np.diag(np.arange(1.0, len(categories) + 1))]
    root = fork(by_value(0, *range(len(categories))), *leaves)
    return build(root, [column], attrs.evolve(column, name="y"))


def test_text_is_never_taken_for_a_parameter(database):
    texts = [":p", "a :b", "\\:c", "10:30", "100%", "%s", "%(x)s", "?", "${env:HOME}", "{x}", "$1"]
    name = "a :b\\ 5%" if database.dialect == "postgres" else "a:b"
    tree = naming(*texts, name=name)
    rows = [{"c": text, name: text} for text in [*texts, None]]
    database.load({"c" if database.dialect == "postgres" else name: "TEXT"}, rows)
    if database.dialect == "postgres":  # The driver that loads it would take the name for a parameter.
        database.connection.execute(f'ALTER TABLE data RENAME c TO "{name}"')
    statement = tree.to_sql(dialect=database.dialect)
    compiled = sqlalchemy.text(statement).compile()
    assert (compiled.params, str(compiled)) == ({}, statement)
    found = (
        database.connection.execute(statement, ()).fetchall()
        if database.dialect == "postgres"
        else database.run(statement)
    )
    assert [row[-1] for row in found] == [*texts, "$1"]


def test_a_collation_merges_no_categories(database):
    if database.dialect == "postgres":
        database.connection.execute(
            "CREATE COLLATION blind (provider = icu, locale = 'und-u-ks-level1', deterministic = false)"
        )
    rows = [{"c": text} for text in ("a", "A", " A", "á", "B", "É", "e", None)]
    kind = f"TEXT COLLATE {CASE_BLIND.get(database.dialect, 'utf8mb4_general_ci')}"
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


def test_saved_markers_of_no_value_are_missing(database):
    column = Column("x", "numeric", notation=Notation(missing=("-", "-999")))
    tree = build(fork(cut(0, 0.6), leaf(1, 0), leaf(0, 1), shares=[0, 1]), [column])
    for kind, values in (("TEXT", [" -", "-999.0", "-998"]), ("DOUBLE PRECISION", [None, -999.0, -998.0])):
        rows = [{"x": value} for value in values]
        assert database.predict(tree, rows, {"x": kind}) == ["yes", "yes", "no"]
        assert list(map(exported(tree)["predict"], rows)) == ["yes", "yes", "no"]


def test_a_boolean_column_serves_a_linear_term(database):
    leaves = leaf(1, mean=1.0, terms=[term(0, 10.0)]), leaf(1, mean=2.0, terms=[term(0, 1 / 3)])
    tree = build(fork(linear({0: 2.0}, 1.5), *leaves, shares=[1, 0]), [Column("x", "numeric")], NUMBER)
    assert_equals_predict(database, tree, [{"x": x} for x in (False, True, None)], {"x": "BOOLEAN"})
    assert_equals_predict(database, tree, [{"x": x} for x in (0.1 + 0.2, 1e22 / 3, None)])


@pytest.mark.parametrize(("time", "value"), [(None, "302,21"), (None, "12 kg"), ("date", "21.03.2024")])
def test_an_unreadable_value_is_an_error(database, time, value):
    tree = build(fork(cut(0, 9.5), leaf(1, 0), leaf(0, 1)), [Column("x", "numeric", time=time)])
    with pytest.raises(
        Exception, match=r"must hold|Conversion Error|invalid input|No function|does not exist"
    ):
        database.predict(tree, [{"x": value}], {"x": "TEXT"})


def test_trailing_spaces_tell_categories_apart(database):
    assert_equals_predict(database, naming("a", "a ", "other"), [{"c": c} for c in ("a", "a ", "a  ")])


def test_a_sessions_settings_change_nothing(database):
    settings = {
        "spark": ("SET spark.sql.parser.escapedStringLiterals = true", "SET spark.sql.ansi.enabled = false"),
        "mysql": (
            "SET sql_mode = 'ANSI,NO_BACKSLASH_ESCAPES'",
            "SET collation_connection = latin1_swedish_ci",
        ),
    }.get(database.dialect.replace("mariadb", "mysql"))
    if not settings:
        pytest.skip("Its literals mean one thing")
    texts = ["a\\", "\\'", "it's", "\\n", "\n", "色😀", '"']
    database.load({"c": "TEXT"}, [{"c": text} for text in texts])
    try:
        for setting in settings:
            database.run(setting)
        assert database.run(naming(*texts).to_sql(dialect=database.dialect)) == [
            (text, text) for text in texts
        ]
    finally:
        for setting in settings:
            name = setting.split()[1]
            database.run(f"RESET {name}" if database.dialect == "spark" else f"SET {name} = DEFAULT")
        if database.dialect != "spark":
            database.run("SET NAMES utf8mb4")


def test_times_are_in_utc_in_any_session(database):
    """New York has no 02:30 on this day."""
    times = [dt.datetime(2024, 3, 10, hour, 30) for hour in range(9)]
    tree = dtcore.ID3.fit({"t": times}, list(range(9)))
    assert database.predict(tree, [{"t": time} for time in times]) == list(range(9))
    if database.dialect == "spark":
        rows = [{"t": f"{time + dt.timedelta(hours=2)}+02:00"} for time in times]
        for kind in "TIMESTAMP_LTZ", "TEXT":
            assert database.predict(tree, rows, {"t": kind}) == list(range(9))


def test_a_bit_is_a_boolean(database):
    kind = "BIT(1)" if database.dialect in ("mysql", "mariadb") else "BOOLEAN"
    assert_equals_predict(database, naming(False, True), [{"c": True}, {"c": False}], {"c": kind})
