import math
import sqlite3

import attrs
import numpy as np
import pytest
from hypothesis import given, settings

from dtcore.data.table import Column
from dtcore.errors import ExportError
from dtcore.export.sql import nested_shares, whole_rows
from dtcore.export.sql.dialects import writer_for
from dtcore.export.sql.layouts import Result
from dtcore.export.sql.select import Select
from tests.export.databases import assert_all_outputs_agree, assert_equals_predict, connect
from tests.tree.by_hand import NUMBER, Ask, build, by_value, chain, cut, fork, leaf, weather
from tests.tree.strategies import AWKWARD, NUMBERS, probe_rows, trees

X = Column("x", "numeric")


def probes(database, tree):
    """Where a term overflows or underflows, some servers stop with an error, so they are spared such values."""
    rows, cells = probe_rows(tree)
    has_infinity = bool(writer_for(database.dialect).infinity)
    if has_infinity and database.dialect != "postgres":
        return rows
    sizes = np.abs(cells[:, sorted(tree._columns_in_terms)])
    is_extreme = (((sizes > 0) & (sizes < 1e-290)) | ((sizes > 1e290) & (sizes < np.inf))).any(axis=1)
    is_extreme |= np.isinf(cells).any(axis=1) & (not has_infinity)
    return [row for row, extreme in zip(rows, is_extreme, strict=True) if not extreme]


@given(tree=trees())
def test_any_tree_gives_its_predictions_probabilities_and_leaves(database, tree):
    assert_all_outputs_agree(database, tree, probes(database, tree))


@pytest.mark.parametrize("dialect", ["tsql", "bigquery", "snowflake"])
@settings(max_examples=settings().max_examples // 3)
@given(tree=trees(routings=["one_way", "refused"]))
def test_the_warehouses_statements_mean_the_same(dialect, tree):
    with connect(dialect) as database:
        assert_all_outputs_agree(database, tree, probes(database, tree))


@given(tree=trees(routings=["one_way"]))
def test_tests_joined_with_and_equal_predict(database, tree):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(whole_rows, "MAX_NESTING", 1)
        assert_equals_predict(database, tree, probes(database, tree))


def test_a_null_is_shared_among_the_branches(database):
    tree = build(fork(cut(0, 0.0), leaf(40, 0), leaf(27, 33)), [X])
    assert database.predict(tree, [{"x": None}, {"x": math.nan}, {"x": 1.0}]) == ["no", "no", "yes"]


@pytest.mark.parametrize(("step", "wanted"), [(4e-7, "a"), (9e-7, "c"), (-9e-7, "a")])
def test_near_ties_follow_the_running_rule(database, step, wanted):
    counts = (1 / 3 - step, 1 / 3, 1 / 3 + step)
    tree = build(
        fork(cut(0, 0.0), leaf(*counts), leaf(*counts)), [X], Column("y", "categorical", tuple("abc"))
    )
    assert database.predict(tree, [{"x": None}]) == [wanted] == tree.predict([[None]]).tolist()


def test_every_threshold_is_read_to_the_last_bit(database):
    random = np.random.default_rng(0)
    short = [
        float(f"{number:.{digits}g}") for digits in (4, 9, 15, 17) for number in random.normal(size=1500)
    ]
    extreme = random.normal(size=500) * 10.0 ** random.integers(-320, 307, 500)
    numbers = [*short, *extreme.tolist(), *NUMBERS, 2.0**53, 2.0**63, 1e22, 1e23, 2.0**-14]
    write = writer_for(database.dialect)
    numbers = [number for number in numbers if write.infinity or math.isfinite(number)]
    for start in range(0, len(numbers), 900):
        some = numbers[start : start + 900]
        casts = ", ".join(f"CAST({write.number(number)} AS {write.double})" for number in some)
        assert database.run(f"SELECT {casts}") == [tuple(some)]


@pytest.mark.parametrize("shares", [[1, 0], [0.5, 0.5]])
def test_a_tree_thousands_deep(database, shares):
    rows = [{"x": x} for x in (0.0, 1.0, 1500.0, 2998.0, 2999.0, 5000.0, None)]
    is_nested = writer_for(database.dialect).sharing == "nested" and shares[1]
    depth = 300 if database.dialect == "spark" else 3000  # Its optimiser's work grows with the square.
    assert_equals_predict(database, chain(nested_shares.MAX_DEPTH if is_nested else depth, shares), rows)


def test_the_deepest_sharing_among_the_most_classes(database):
    n_classes = nested_shares.MAX_CLASSES
    node = leaf(*np.eye(n_classes)[0])
    for level in reversed(range(nested_shares.MAX_DEPTH)):
        node = fork(cut(0, level + 0.5), leaf(*np.eye(n_classes)[level % n_classes] * (1 + level % 7)), node)
    tree = build(node, [X], Column("y", "categorical", tuple(range(n_classes))))
    rows = [{"x": None}, {"x": 7.0}]
    wanted = list(zip(tree.predict(rows).tolist(), tree.apply(rows).tolist(), strict=True))
    assert database.results(tree, rows, outputs=["prediction", "leaf"]) == wanted


def test_a_bushy_tree_stays_within_the_parsers_nesting(database):
    level = [leaf(at % 2, 1 - at % 2) for at in range(2**11)]
    # Spark would take minutes to parse the sharing of so many.
    missing = {"surrogates": [cut(1, 0.0)], "shares": [1, 0] if database.dialect == "spark" else [0.5, 0.5]}
    while len(level) > 1:
        span = 2**12 // len(level)
        pairs = enumerate(zip(level[::2], level[1::2], strict=True))
        level = [fork(cut(0, (at + 0.5) * span - 0.5), *pair, **missing) for at, pair in pairs]
    rows = [{"x": x, "z": None} for x in (*map(float, range(0, 2**11, 37)), None)]
    assert_equals_predict(database, build(level[0], [X, Column("z", "numeric")]), rows)


@pytest.mark.parametrize("text", AWKWARD)
def test_awkward_text_is_a_table_a_column_a_value_and_a_label(database, text):
    name = text if database.can_name(text) else "c"
    column = Column(name, "categorical", ("plain", text))
    tree = build(fork(by_value(0, 0, 1), leaf(1, 0), leaf(0, 2)), [column], attrs.evolve(column, name="y"))
    table = name.replace("%", "")  # the driver that loads it would take that for a parameter
    database.load({name: "TEXT"}, [{name: "plain"}, {name: text}, {name: None}], table)
    assert database.run(tree.to_sql(table, database.dialect, name=name)) == [
        ("plain",) * 2,
        (text,) * 2,
        (None, text),
    ]


def test_padding_and_case_are_ignored_where_predict_ignores_them(database):
    column = Column("c", "categorical", ("Red", "blue", "BLUE", "Été", "other"))
    leaves = [leaf(*np.eye(5)[at]) for at in range(5)]
    tree = build(
        fork(by_value(0, *range(5)), *leaves, shares=np.eye(5)[4]), [column], attrs.evolve(column, name="y")
    )
    given = [" red\t", "RED", "blue ", " BLUE", "Blue", "Été\u3000", "été", "", "green"]
    assert_equals_predict(database, tree, [{"c": text} for text in given])


def test_columns_may_be_stored_in_other_types(database):
    columns = [Column("code", "categorical", ("1", "2")), Column("flag", "categorical", (False, True)), X]
    flags = fork(Ask(1, listed={1: 0}, otherwise=1), leaf(3, 0), fork(cut(2, 1.5), leaf(1, 0), leaf(0, 1)))
    tree = build(fork(by_value(0, 0, 1), leaf(0, 1), flags), columns)
    rows = [{"code": code, "flag": flag, "x": x} for code in (1, 2, 3) for flag in (0, 1) for x in (1, 2)]
    assert_equals_predict(database, tree, rows, dict.fromkeys(["code", "flag", "x"], "INTEGER"))


@pytest.mark.parametrize("categories", [("1", "007", "2.50", "other"), ("TRUE", "FALSE", "7", "other")])
@pytest.mark.parametrize(
    ("kind", "values"),
    [
        ("DOUBLE PRECISION", [0.0, 1.0, 7.0, 2.5]),
        ("DECIMAL(6, 3)", [0.0, 1.0, 7.0, 2.5, 10.0]),
        ("BOOLEAN", [False, True]),
        ("TEXT", ["1.0", "7", "true", "2.5"]),
    ],
)
def test_a_stored_number_matches_the_text_that_spells_it(database, categories, kind, values):
    column = Column("c", "categorical", categories)
    root = fork(by_value(0, *range(4)), *(leaf(*counts) for counts in np.eye(4)), shares=np.eye(4)[3])
    tree = build(root, [column], attrs.evolve(column, name="y"))
    assert_equals_predict(database, tree, [{"c": value} for value in values], {"c": kind})


def test_sqlite_reads_text_as_a_csv_import_leaves_it():
    tree = build(fork(cut(0, 9.5), leaf(1, 0), leaf(0, 1), shares=[0, 1]), [X])
    times = attrs.evolve(tree, columns=(Column("x", "numeric", time="datetime"),))
    moments = [
        "1970-01-01",
        "1970-01-01T00:00:09.5",
        "1970-01-01 00:00:09.500001",
        "1970-01-01T02:00:09.5+02:00",
        "",
    ]
    with connect("sqlite") as database:
        assert_equals_predict(
            database, tree, [{"x": x} for x in ("10", "9", " 2.5", "1e1", "")], {"x": "TEXT"}
        )
        assert_equals_predict(database, times, [{"x": x} for x in moments], {"x": "TEXT"})


@pytest.mark.parametrize(
    ("time", "value"),
    [(None, "302,21"), (None, "$5"), ("date", "21.03.2024"), ("date", "2024-13-01"), ("date", 45000)],
)
def test_sqlite_never_takes_an_unreadable_value_for_a_missing_one(time, value):
    column = Column("x", "numeric", time=time)
    tree = build(fork(cut(0, 9.5), leaf(1, 0), leaf(0, 1), shares=[0, 1]), [column])
    with connect("sqlite") as database:
        gaps = database.predict(tree, [{"x": gap} for gap in (None, "", "NA", "?")], {"x": ""})
        assert gaps == [tree.classes[1]] * 4
        with pytest.raises(sqlite3.OperationalError, match="must hold") as raised:
            database.predict(tree, [{"x": value}], {"x": ""})
    assert f"it holds {value}" in str(raised.value)


def test_sqlite_matches_whole_categories_that_a_csv_import_left_as_text():
    column = Column("c", "categorical", (0, 1, 2**53 + 1, 2**53))
    root = fork(by_value(0, *range(4)), *(leaf(*counts) for counts in np.eye(4)), shares=np.eye(4)[3])
    tree = build(root, [column], attrs.evolve(column, name="y"))
    rows = [{"c": text} for text in ("0.0", "1.0", "01", "1", str(2**53 + 1), "1.5", "", "none")]
    with connect("sqlite") as database:
        assert_equals_predict(database, tree, rows, {"c": "TEXT"})


def test_a_lacking_column_is_an_error_and_not_a_string(database):
    database.load({"outlook": "TEXT", "windy": "BOOLEAN"}, [{"outlook": "sunny", "windy": True}])
    with pytest.raises(Exception, match="humidity"):
        database.run(weather().to_sql(dialect=database.dialect))


def test_a_table_in_a_schema():
    assert 'FROM "main"."days" AS' in weather().to_sql("main.days")
    assert 'FROM "main.days" AS' in weather().to_sql(["main.days"])


def two_columns(first, second):
    inner = fork(cut(1, 0.0), leaf(1, 0), leaf(0, 1))
    return build(fork(cut(0, 0.0), leaf(1, 0), inner), [Column(first, "numeric"), Column(second, "numeric")])


@pytest.mark.parametrize(
    ("names", "dialect", "cause"),
    [
        (("a", "b"), "postgress", "Did you mean 'postgres'"),
        (("age", "Age"), "sqlite", "cannot tell"),
        (("a" * 63 + "1", "a" * 63 + "2"), "postgres", "cannot tell"),
        (("a\0", "b"), "duckdb", "NUL"),
        (("", "b"), "duckdb", "empty"),
        (("été", "ÉTÉ"), "spark", "cannot tell"),
        (("${env:HOME}", "b"), "spark", "does not allow"),
        (("a ", "b"), "mysql", "does not allow"),
        (("a" * 65, "b"), "mariadb", "does not allow"),
        (("price ($)", "b"), "bigquery", "does not allow"),
        (("a", "b"), "sqlserver", 'missing="best_branch"'),
    ],
)
def test_what_a_database_cannot_take_is_refused(names, dialect, cause):
    with pytest.raises(ExportError, match=cause):
        two_columns(*names).to_sql(dialect=dialect)


def test_too_many_columns_or_classes_are_refused():
    wide = chain(1700, [1, 0])
    wide.structure.tests.base["column"][~wide.structure.is_leaf] = np.arange(1700)
    wide = attrs.evolve(wide, columns=tuple(Column(f"x{at}", "numeric") for at in range(1700)))
    many = build(
        fork(cut(0, 0.0), *[leaf(*[1] * 1700)] * 2), [X], Column("y", "categorical", tuple(range(1700)))
    )
    for tree, cause in ((wide, "1,700 columns"), (many, "1,700 classes")):
        with pytest.raises(ExportError, match=cause):
            tree.to_sql(dialect="postgres")


def test_sharing_that_would_nest_too_deep_is_refused():
    with pytest.raises(ExportError, match="61 tests deep"):
        chain(61).to_sql(dialect="mysql")


def staged(database):
    """Another kind of model may work its answer out in steps."""
    select = Select(chain(2), database.dialect, ())
    x = select.expressions.value(chain(2).root.test)
    stages = {"dtcore_a": {"dtcore_twice": f"2 * {x}"}, "dtcore_b": {"dtcore_more": f"dtcore_twice + {x}"}}
    database.load({"x": "DOUBLE PRECISION"}, [{"x": 1.5}, {"x": None}])
    return database.run_exported(select.text("data", [Result("sum", "dtcore_more + dtcore_twice")], stages))


def test_a_stage_reads_those_before_it_and_is_not_selected(database):
    assert staged(database) == [(1.5, 7.5), (None, None)]


@pytest.mark.parametrize("dialect", ["tsql", "bigquery", "snowflake"])
def test_the_warehouses_have_stages_too(dialect):
    with connect(dialect) as database:
        assert staged(database) == [(1.5, 7.5), (None, None)]


def test_outputs_come_last_in_the_order_asked():
    def names(tree, outputs):
        with connect("sqlite") as database:
            statement = f"WITH data(x) AS (VALUES (1)) {tree.to_sql(outputs=outputs)}"
            return [column[0] for column in database.connection.execute(statement).description]

    tree = chain(2)
    assert names(tree, ["leaf", "probabilities", "prediction"]) == [
        "x",
        "leaf",
        "probability_no",
        "probability_yes",
        "prediction",
    ]
    alike = attrs.evolve(tree, target=Column("y", "categorical", ("a", "A")))
    assert names(alike, "probabilities") == ["x", "probability_0", "probability_1"]
    for outputs, cause in (["probability"], "Did you mean"), (["leaf"] * 2, "twice"), ([], "Choose from"):
        with pytest.raises(ExportError, match=cause):
            tree.to_sql(outputs=outputs)
    with pytest.raises(ExportError, match="no probabilities"):
        build(leaf(1), [X], NUMBER).to_sql(outputs=["probabilities"])
