"""The line of each leaf, against scipy and pandas, and the forms in which a report is written."""

import csv
import io
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import dtcore
from dtcore.judging.intervals import student_quantile
from tests.judging.test_figures import CLASSIFYING, REGRESSING, WEIGHTS


def wilson(successes, n):
    return tuple(stats.binomtest(int(successes), int(n)).proportion_ci(method="wilson"))


def test_student_s_quantile():
    degrees = np.array([1, 1.01, 1.5, 2, 3.7, 10, 99.5, 1e4, 1e7, 1e15])
    np.testing.assert_allclose(student_quantile(degrees), stats.t.ppf(0.975, degrees), 2e-7)


@pytest.mark.parametrize(
    ("kind", "positive"), [("two", None), ("two", "no"), ("three", None), ("three", "c")]
)
def test_rates(customers, kind, positive):
    (X, y), (new, truth) = customers(0), customers(1)
    tree, truth = CLASSIFYING.fit(X, y[kind]), truth[kind]
    rows, ends, rules = tree.report(new, truth, positive=positive).to_rows(), tree.apply(new), tree.rules()
    assert sorted(row["node"] for row in rows) == sorted(rule.node.index for rule in rules)
    for row in rows:
        label = positive or ("yes" if kind == "two" else tree.node(row["node"]).label)
        now, before = truth[ends == row["node"]] == label, y[kind][tree.apply(X) == row["node"]] == label
        low, high = wilson(now.sum(), len(now))
        assert f"IF {row['rule']} THEN" in next(str(rule) for rule in rules if rule.node.index == row["node"])
        assert {key: row[key] for key in row.keys() - {"node", "rule"}} == pytest.approx(
            {
                "rows": len(now),
                "weight": len(now),
                "share": len(now) / 500,
                "class": label,
                "predicted": before.mean(),
                "rate": now.mean(),
                "low": low,
                "high": high,
                "lift": now.mean() / np.mean(truth == label),
                "training_share": len(before) / 500,
                "share_drift": (len(now) - len(before)) / 500,
                "training_rate": before.mean(),
                "rate_drift": now.mean() - before.mean(),
                "drifted": not low <= before.mean() <= high,
            }
        )


def test_means(customers):
    (X, y), (new, truth) = customers(0), customers(1)
    tree = REGRESSING.fit(X, y["number"])
    rows = tree.report(new, truth["number"]).to_rows()
    assert [row["predicted"] for row in rows] == sorted(tree.values[tree.structure.is_leaf, 0], reverse=True)
    for row in rows:
        own = truth["number"][tree.apply(new) == row["node"]]
        expected = (
            own.mean(),
            *stats.ttest_1samp(own, 0).confidence_interval(),
            own.mean() / truth["number"].mean(),
        )
        assert (row["mean"], row["low"], row["high"], row["lift"]) == pytest.approx(expected)


@pytest.mark.parametrize("kind", ["two", "number"])
def test_counts_are_so_many_rows(customers, kind):
    X, y = customers(0, gaps=0.2)
    tree, counts = (REGRESSING if kind == "number" else CLASSIFYING).fit(X, y[kind]), np.arange(500) % 4
    copies = np.arange(500).repeat(counts)
    counted, copied = (
        tree.report(X, y[kind], sample_weight=counts),
        tree.report(X.iloc[copies], y[kind][copies]),
    )
    pd.testing.assert_frame_equal(
        *(pd.DataFrame(one.to_rows()).drop(columns="rows") for one in (counted, copied))
    )


@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
def test_relative_weights_and_shared_rows_have_an_effective_size(customers, scale):
    (X, y), weights = customers(0, gaps=0.2), WEIGHTS["weighted"]
    tree = CLASSIFYING.fit(X, y["two"])
    rules = {rule.node.index: rule for rule in tree.rules()}
    for row in tree.report(X[:100], y["two"][:100], sample_weight=weights[:100] * scale).to_rows():
        parts = np.array([rules[row["node"]].weight(one) for one in X[:100].to_dict("records")])
        own = parts * weights[:100]
        rate, size = np.average(y["two"][:100] == "yes", weights=own), own.sum() ** 2 / (own**2).sum()
        assert (row["rows"], row["rate"]) == pytest.approx((parts.sum(), rate))
        for bound in (row["low"], row["high"]):  # where the score test just rejects
            assert (rate - bound) ** 2 * size == pytest.approx(
                stats.norm.ppf(0.975) ** 2 * bound * (1 - bound)
            )


def test_empty_leaves_lone_rows_and_rows_that_end_at_a_test():
    X = {"a": list("ppppqqqq"), "b": list("uuvvuvww")}
    tree = dtcore.ID3.fit(X, list("yynnzzzz"))
    report = tree.report({"a": list("ppq"), "b": list("wuu")}, list("nyz"))
    rows = {row["rule"]: row for row in report.to_rows()}
    assert (
        rows["a = p (or missing) AND b = w"]["rows"],
        rows["a = p (or missing) AND b = w"]["training_rate"],
    ) == (1, None)
    [empty] = [row for row in rows.values() if not row["rows"]]
    assert [empty[key] for key in ("rate", "low", "lift", "drifted", "training_share")] == [
        None,
        None,
        None,
        False,
        0.25,
    ]
    assert np.isfinite(report.stability.index) and "nan" not in str(report)
    lone = REGRESSING.fit([[1], [2]], [1.5, 2.5]).report([[1]], [2.0])
    assert [(row["mean"], row["low"]) for row in lone.to_rows()] == [(None, None), (2.0, None)]
    assert "nan" not in str(lone)


def test_the_stability_index(customers):
    X, y = customers(0)
    tree, young = CLASSIFYING.fit(X, y["two"]), np.r_[np.arange(500), np.flatnonzero(X["age"] < 30)]
    now, before = (
        pd.Series(tree.apply(rows)).value_counts(normalize=True).sort_index() for rows in (X.iloc[young], X)
    )
    expected = stats.entropy(now, before) + stats.entropy(before, now)
    assert tree.report(X.iloc[young], y["two"][young]).stability.index == pytest.approx(expected)
    assert not any(row["drifted"] for row in tree.report(X, y["two"]).to_rows())


def test_a_large_tree_prints_its_largest_leaves(customers):
    X, y = customers(0)
    tree = dtcore.ID3.fit(X, y["two"])
    report = pickle.loads(pickle.dumps(tree.report(X, y["two"])))
    rows = {row["node"]: row for row in report.to_rows()}
    lines = [line for line in report.to_text(max_leaves=5).splitlines() if " AND " in line]
    nodes = [int(line.split()[0]) for line in lines]
    assert sorted(rows[node]["rows"] for node in nodes) == sorted(row["rows"] for row in rows.values())[-5:]
    assert all(line.endswith(rows[node]["rule"]) for line, node in zip(lines, nodes, strict=True))
    assert f"These 40 of the {tree.n_leaves} leaves" in str(report)
    assert report.to_text(max_leaves=None).count(" to ") == tree.n_leaves


def test_rows_keep_long_lists_whole():
    towns = [f"a town called {n}" for n in range(40)] * 2
    y = [n % 2 for n in range(80)]
    report = dtcore.CART.replace(pruning=[], extras=[]).fit({"town": towns}, y).report({"town": towns}, y)
    assert "more}" in str(report)
    assert [row["rule"].count("a town") for row in report.to_rows()] == [20, 20]


def test_users_text_stays_text(tmp_path):
    X, y = {"=cmd()": ["<b>", "$x$"] * 3}, ["+1+a", "=<i>$\\frac$"] * 3
    report = dtcore.ID3.fit(X, y).report(X, y)
    report.to_csv(tmp_path / "leaves.csv")
    rows = list(csv.DictReader((tmp_path / "leaves.csv").open()))
    assert [(row["rule"][:7], row["class"][:2], row["rows"]) for row in rows] == [("'=cmd()", "'=", "3")] * 2
    page = report._repr_html_()
    assert "&lt;b&gt;" in page and "<b>" not in page and "<i>" not in page
    report.plot(io.BytesIO())  # which matplotlib would refuse as a formula


@pytest.mark.parametrize(("kind", "n_curves"), [("two", 1), ("three", 3), ("number", 1)])
def test_the_plot_draws_the_gains_and_the_calibration(customers, kind, n_curves):
    X, y = customers(0)
    report = (REGRESSING if kind == "number" else CLASSIFYING).fit(X, y[kind]).report(X, y[kind])
    (left, right), first = report.plot().axes, report.subjects[0]
    assert len(left.lines) == n_curves + 1
    np.testing.assert_allclose(left.lines[0].get_xydata()[1:].T, report.gains(first)[:2])
    np.testing.assert_allclose(right.lines[0].get_xydata().T, report.calibration(first)[:2])
    assert report.plot(axes=[left, right], of=first) is left.figure
    with pytest.raises(dtcore.DataTypeError, match="pair"):
        report.plot(axes=left)


def test_a_target_with_negative_values_has_running_means_for_gains(customers):
    X, y = customers(0)
    report = REGRESSING.fit(X, y["number"] - 40).report(X, y["number"] - 40)
    assert report.plot().axes[0].lines[0].get_ydata()[-1] == pytest.approx(y["number"].mean() - 40)
    assert "lift" not in str(report)
