"""A rule set's SELECT, on real databases."""

import warnings

import numpy as np
import pytest
from hypothesis import given, settings

from dtcore.data import Column
from dtcore.errors import ExportError, UnseenValuesWarning
from dtcore.models.rules import Clause
from dtcore.tree import Condition
from tests.export.databases import assert_same_predictions, connect
from tests.export.test_sql import X, probes
from tests.models.rule_sets import by_hand, rule_sets
from tests.tree.strategies import predictions


def assert_agrees(database, rules, rows):
    found = database.results(rules, rows, outputs=["prediction", "probabilities"])
    assert_same_predictions(rules, rows, [row[0] for row in found], database.stored)
    with warnings.catch_warnings(action="ignore", category=UnseenValuesWarning):
        for row, results, wanted in zip(rows, found, predictions(rules, rows), strict=True):
            if wanted is None:
                assert set(results) == {None}
            else:
                np.testing.assert_allclose(results[1:], rules.predict_proba([row])[0], rtol=1e-13)


@settings(max_examples=settings().max_examples // 2)
@given(rules=rule_sets())
def test_any_rule_set_gives_its_predictions_and_probabilities(database, rules):
    assert_agrees(database, rules, probes(database, rules))


@pytest.mark.parametrize("dialect", ["tsql", "bigquery", "snowflake"])
@settings(max_examples=settings().max_examples // 10)
@given(rules=rule_sets())
def test_the_warehouses_statements_mean_the_same(dialect, rules):
    with connect(dialect) as database:
        assert_agrees(database, rules, probes(database, rules))


def steps(n_rules, n_classes):
    rules = [([Clause(0, Condition(X, above=float(at)))], at % n_classes, 1 + at) for at in range(n_rules)]
    return by_hand([X], Column("y", "categorical", tuple(range(n_classes))), rules, [0] * n_classes)


@pytest.mark.parametrize(("n_rules", "n_classes"), [(0, 1), (2200, 2), (130, 130)])
def test_many_rules_and_many_classes(database, n_rules, n_classes):
    rules, rows = steps(n_rules, n_classes), [{"x": x} for x in (0.5, 33.5, 128.5, 129.5, 5000.0, None)]
    if is_long_for_spark := database.dialect == "spark" and n_rules > 1000:
        database.run("SET spark.sql.codegen.wholeStage = false")  # as the docs advise
    assert database.predict(rules, rows) == rules.predict(rows).tolist()
    if is_long_for_spark:
        database.run("RESET spark.sql.codegen.wholeStage")


def test_what_a_statement_cannot_give_is_refused():
    with pytest.raises(ExportError, match="no output 'leaf'"):
        steps(2, 2).to_sql(outputs=["leaf"])
    with pytest.raises(ExportError, match="1,000 classes"):
        steps(2, 1000).to_sql(dialect="mysql")
