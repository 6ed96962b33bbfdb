"""The overall figures, against scikit-learn's."""

import functools
import math
import operator

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import metrics
from sklearn.dummy import DummyClassifier

import dtcore
from dtcore.judging import Report, ranking
from dtcore.judging.answers import Answers
from dtcore.judging.sums import Sums
from tests.builder.test_services import Effect, answering

CLASSIFYING = dtcore.C45.replace(pruning=[]).add("max_depth(3)")
REGRESSING = dtcore.CART_REGRESSION.replace(pruning=[], missing="fractional").add("max_depth(3)")
WEIGHTS = {"plain": None, "weighted": np.random.default_rng(0).gamma(1, 1, 500)}


def class_figures(model, X, y, weights, classes):
    probabilities, given = model.predict_proba(X), {"sample_weight": weights}
    each = [metrics.roc_auc_score(y == c, probabilities[:, at], **given) for at, c in enumerate(classes)]
    return {
        "error": 1 - metrics.accuracy_score(y, model.predict(X), **given),
        "auc": np.mean(each),
        "log_loss": metrics.log_loss(y, probabilities, **given),
    }


def number_figures(y, predicted, weights):
    functions = metrics.root_mean_squared_error, metrics.mean_absolute_error, metrics.r2_score
    return dict(
        zip(("rmse", "mae", "r2"), (f(y, predicted, sample_weight=weights) for f in functions), strict=True)
    )


@pytest.mark.parametrize("weights", WEIGHTS.values(), ids=WEIGHTS)
@pytest.mark.parametrize("gaps", [0, 0.2])
@pytest.mark.parametrize("kind", ["two", "three"])
def test_classes(customers, kind, gaps, weights):
    (X, y), (new, truth) = customers(0, gaps=gaps), customers(1, gaps=gaps)
    tree, dummy = CLASSIFYING.fit(X, y[kind]), DummyClassifier().fit(X, y[kind])
    report, rest = (
        tree.report(new, truth[kind], sample_weight=weights),
        (new, truth[kind], weights, tree.classes),
    )
    assert report.figures == pytest.approx(class_figures(tree, *rest))
    assert report.baseline == pytest.approx(class_figures(dummy, *rest))


@pytest.mark.parametrize("weights", WEIGHTS.values(), ids=WEIGHTS)
@pytest.mark.parametrize(("gaps", "offset"), [(0, 0), (0.2, 0), (0, 1e9)])
def test_numbers(customers, gaps, offset, weights):
    (X, y), (new, truth) = customers(0, gaps=gaps), customers(1, gaps=gaps)
    y, truth = y["number"] + offset, truth["number"] + offset
    tree = REGRESSING.fit(X, y)
    report = tree.report(new, truth, sample_weight=weights)
    assert report.figures == pytest.approx(number_figures(truth, tree.predict(new), weights))
    assert report.baseline == pytest.approx(number_figures(truth, np.full(500, y.mean()), weights), abs=1e-6)


def test_several_targets_are_matched_by_name(customers):
    X, y = customers(0)
    table = X.assign(cost=y["number"], size=-(y["number"] ** 2))
    tree = REGRESSING.fit(table, ["cost", "size"])
    expected = number_figures(table["size"], tree.predict(X)[:, 1], None)
    for given in (None, ["size", "cost"], table[["size", "cost"]], table[["cost", "size"]].to_numpy()):
        figures = tree.report(table, given).figures
        assert {key: figures[f"{key}(size)"] for key in expected} == pytest.approx(expected)
    rows = tree.report(table).to_rows()
    assert [row["target"] for row in rows] == ["cost"] * tree.n_leaves + ["size"] * tree.n_leaves
    assert [row["lift"] is None for row in rows] == [row["target"] == "size" for row in rows]
    with pytest.raises(dtcore.DataError, match="2 targets, and y has 1"):
        tree.report(X, y["number"])


def test_the_baseline_has_the_costs_but_not_the_class_weights(customers):
    X, y = customers(0)
    report = CLASSIFYING.fit(X, y["two"], costs={"yes": 9}, class_weight={"no": 3}).report(X, y["two"])
    rate = np.mean(y["two"] == "yes")
    assert report.baseline["cost"] == pytest.approx(1 - rate)
    assert report.baseline["log_loss"] == pytest.approx(metrics.log_loss(y["two"], np.full(500, rate)))
    assert "Class weights have moved" in str(report)


def test_rows_without_a_target_or_a_weight_are_left_out(customers):
    X, y = customers(0, gaps=0.2)
    for recipe, truth in ((CLASSIFYING, y["two"]), (REGRESSING, y["number"])):
        tree, holed = recipe.fit(X, truth), [None] * 20 + truth[20:].tolist()
        report, expected = (
            tree.report(X, holed, sample_weight=np.arange(500) < 490),
            tree.report(X[20:490], truth[20:490]),
        )
        assert report.figures == pytest.approx(expected.figures)
        pd.testing.assert_frame_equal(pd.DataFrame(report.to_rows()), pd.DataFrame(expected.to_rows()))
        assert "470 rows" in str(report) and "Left out 30 rows" in str(report)


def test_a_new_class_is_an_error_that_nothing_ranks(customers):
    X, y = customers(0)
    tree, truth = CLASSIFYING.fit(X, y["two"]), np.where(np.arange(500) < 10, "maybe", y["two"])
    report, probabilities = tree.report(X, truth), np.c_[np.zeros(500), tree.predict_proba(X)]
    assert report.figures == pytest.approx(
        {
            "error": np.mean(tree.predict(X) != truth),
            "auc": metrics.roc_auc_score(truth, probabilities, multi_class="ovr"),
            "log_loss": metrics.log_loss(truth, probabilities),
        }
    )
    assert "training lacked count as errors: maybe" in str(report)
    assert "2% of the rows are of a class that was given a probability of 0" in str(report)


def test_undefined_figures_are_nan(customers):
    X, y = customers(0)
    assert math.isnan(CLASSIFYING.fit(X, y["two"]).report(X[:9], ["no"] * 9).figures["auc"])
    assert math.isnan(REGRESSING.fit(X, y["number"]).report(X, np.full(500, 0.1)).figures["r2"])


@pytest.mark.parametrize("kind", ["two", "three", "number"])
def test_the_sums_of_chunks_add_up(customers, kind):
    X, y = customers(0, gaps=0.2)
    tree, weights = (REGRESSING if kind == "number" else CLASSIFYING).fit(X, y[kind]), WEIGHTS["weighted"]
    truth = y[kind].astype(object)
    truth[:3], truth[-1] = None, 5.0 if kind == "number" else "new"

    def sums(rows):
        return Sums.of(tree, X[rows], Answers.read(tree, X[rows], truth[rows], weights[rows], "relative"))

    chunks = map(sums, (slice(0, 3), slice(3, 3), slice(3, 4), slice(4, 300), slice(300, None)))
    merged, whole = Report(tree, functools.reduce(operator.add, chunks)), Report(tree, sums(slice(None)))
    assert str(merged) == str(whole)
    assert merged.figures == pytest.approx(whole.figures)
    pd.testing.assert_frame_equal(pd.DataFrame(merged.to_rows()), pd.DataFrame(whole.to_rows()))


def test_too_many_scores_are_rounded_alike_however_they_are_chunked(monkeypatch):
    monkeypatch.setattr(ranking, "MOST_SCORES", 1000)
    rng = np.random.default_rng(0)
    scores = rng.random(6000)
    truth = rng.random(6000) < scores
    sums = np.array([np.ones(6000), np.ones(6000), truth])
    whole = ranking.Ranking.of(scores, sums)
    merged = functools.reduce(
        operator.add, (ranking.Ranking.of(scores[at::7], sums[:, at::7]) for at in range(7))
    )
    assert len(whole.scores) <= 1000
    assert np.array_equal(whole.scores, merged.scores) and np.array_equal(whole.sums, merged.sums)
    assert whole.auc() == pytest.approx(metrics.roc_auc_score(truth, scores), abs=1e-3)


def test_gains_and_calibration(customers):
    (X, y), (new, truth) = customers(0), customers(1)
    tree, is_yes = CLASSIFYING.fit(X, y["two"]), truth["two"] == "yes"
    report, scores = tree.report(new, truth["two"]), tree.predict_proba(new)[:, 1]
    _, found, cuts = metrics.roc_curve(is_yes, scores, drop_intermediate=False)
    np.testing.assert_allclose(report.gains().found, found[1:])
    np.testing.assert_allclose(report.gains().taken, [np.mean(scores >= cut) for cut in cuts[1:]])
    by_score, bins = pd.Series(is_yes).groupby(scores).mean(), report.calibration()
    np.testing.assert_allclose([bins.predicted, bins.observed], [by_score.index, by_score])
    np.testing.assert_allclose(report.calibration("no").observed, 1 - bins.observed[::-1])


def test_many_scores_are_put_into_bins_of_equal_weight():
    x = np.arange(200.0)[:, None]
    bins = dtcore.CART_REGRESSION.replace(pruning=[]).fit(x, x[:, 0]).report(x, 2 * x[:, 0]).calibration()
    means = x.reshape(10, 20).mean(axis=1)
    np.testing.assert_allclose([bins.predicted, bins.observed, bins.weight], [means, 2 * means, [20] * 10])


def test_sparse_rows_are_judged_in_blocks(monkeypatch):
    monkeypatch.setattr("dtcore.tree.sparse.BLOCK_CELLS", 300)
    X = sparse.random(200, 10, 0.4, "csr", random_state=0)
    y = X.toarray()[:, :3].sum(axis=1) > 0.5
    tree = CLASSIFYING.fit(X, y)
    assert str(tree.report(X, y)) == str(tree.report(X.toarray(), y))
    with pytest.raises(dtcore.DataError, match="X has 200 rows, and y has 100"):
        tree.report(X, y[:100])


def test_a_plugin_s_target_gets_shares_and_no_false_figures(customers):
    X, y = customers(0)
    recipe = REGRESSING.add(answering(target=lambda self, dataset: Effect(dataset)))
    report = recipe.fit(X, y["number"], extra={"arm": np.arange(500) % 2}).report(X, y["number"])
    assert report.figures == {} and "plugin's own" in str(report)
    assert [row["share_drift"] for row in report.to_rows()] == pytest.approx([0] * report.model.n_leaves)
    with pytest.raises(dtcore.ExportError, match="own target"):
        report.plot()


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        (["yes"] * 3, {}, "X has 500 rows, and y has 3"),
        (["yes"] * 501, {}, "X has 500 rows, and y has 501"),
        ([None] * 500, {}, "No row has a value in 'y'"),
        ([0, 1] * 250, {}, "No value of the target is a class.*0, 1.*'no', 'yes'"),
        (None, {}, "no column 'y'"),
        (["yes"] * 500, {"positive": "yess"}, "no class 'yess'. Did you mean 'yes'"),
        (["yes"] * 500, {"sample_weight": [1, 2]}, "sample_weight has 2"),
        (["yes"] * 500, {"sample_weight": [0] * 500}, "weight above zero"),
        (["yes"] * 500, {"sample_weight": [-1] * 500}, "negative"),
        (["yes"] * 500, {"sample_weight": [100, 200] * 250}, "weights_are"),
    ],
)
def test_bad_input_is_named(customers, y, options, message):
    X, targets = customers(0)
    with pytest.raises(dtcore.DataError, match=message):
        CLASSIFYING.fit(X, targets["two"]).report(X, y, **options)


def test_a_forest_gets_the_overall_figures_and_the_plot(customers):
    (X, y), (new, truth) = customers(0, gaps=0.1), customers(1, gaps=0.1)
    forest = dtcore.Forest(n_trees=10).fit(X, y["three"])
    report = forest.report(new, truth["three"])
    assert report.figures == pytest.approx(class_figures(forest, new, truth["three"], None, forest.classes))
    assert report.baseline == pytest.approx(
        CLASSIFYING.fit(X, y["three"]).report(new, truth["three"]).baseline, 0.01
    )
    assert [row["model"] for row in report.to_rows()] == ["forest", "baseline"]
    assert len(report.plot().axes) == 2 and "node" not in str(report)
    forest = dtcore.Forest(n_trees=10).fit(X, y["number"])
    expected = number_figures(truth["number"], forest.predict(new), None)
    assert forest.report(new, truth["number"]).figures == pytest.approx(expected)


def test_each_of_several_targets_is_judged_on_the_rows_that_have_it(customers):
    X, y = customers(0)
    weights, has_rent = WEIGHTS["weighted"], np.arange(500) % 3 > 0
    Y = pd.DataFrame({"rent": np.where(has_rent, y["number"] / 2, np.nan), "cost": y["number"]})
    tree = REGRESSING.fit(X, Y)
    report, alone = (
        tree.report(X[rows], Y[rows], sample_weight=weights[rows]) for rows in (slice(None), has_rent)
    )
    for at, (name, rows) in enumerate((("rent", has_rent), ("cost", slice(None)))):
        expected = number_figures(Y[name][rows], tree.predict(X)[rows, at], weights[rows])
        assert {key: report.figures[f"{key}({name})"] for key in expected} == pytest.approx(expected)
    lines = (
        pd.DataFrame(one.to_rows()).query("target == 'rent'")[["mean", "low", "lift"]]
        for one in (report, alone)
    )
    pd.testing.assert_frame_equal(*lines)
    blank = tree.report(X, Y.assign(rent=np.nan))
    assert blank.subjects == ["cost"] and math.isnan(blank.figures["mae(rent)"]) and "nan" not in str(blank)

    result = dtcore.compare(REGRESSING, (X, Y), folds=2, metrics="mae", n_jobs=1, keep_trees=True)
    held = result.folds["data"][0] == 0
    errors = (Y[held] - result.trees["data", "recipe", 0, 0].predict(X[held])).abs()
    assert result.scores()[0, 0, 0, 0] == pytest.approx(errors.mean().mean())
