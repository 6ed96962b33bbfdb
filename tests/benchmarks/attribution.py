"""Contributions beside shap's TreeExplainer, on the same trees and one thread each."""

import functools
import time

import numpy as np
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import dtcore
from tests.benchmarks.measuring import heading, milliseconds, row, times
from tests.benchmarks.workloads import ALL
from tests.tree.by_hand import from_sklearn

TREES = [
    *(("numeric", 1, 100_000), ("numeric", 3, 100_000), ("numeric", 6, 10_000), ("numeric", 6, 1)),
    *(("electricity", None, 200), ("electricity", None, 1), ("spambase", None, 1000)),
    *(("letter", None, 200), ("cal-housing", None, 100), ("deep", None, 200)),
]
FORESTS = [("electricity", 6, 1000), ("electricity", None, 32), ("spambase", None, 100), ("letter", None, 32)]


def processor_seconds(function):
    """The least of a few runs, after one that may compile."""
    function()
    spent = []
    while len(spent) < 2 or sum(spent) < 0.5:
        start = time.process_time()
        function()
        spent.append(time.process_time() - start)
    return min(spent)


def _compare(name, ours, theirs, X):
    import shap

    explain = functools.partial(shap.TreeExplainer(theirs).shap_values, X, check_additivity=False)
    found = ours.contributions(X)
    wanted = explain().reshape(found.values.shape)
    seconds = processor_seconds(lambda: ours.contributions(X, n_jobs=1)), processor_seconds(explain)
    gap = np.abs(found.values - wanted).max() / np.abs(wanted).max()
    sizes = (f"{size:,}" for size in (ours.depth, ours.n_leaves, len(X)))
    row(name, *sizes, *map(milliseconds, seconds), times(seconds[1] / seconds[0]), f"{gap:.0e}")


def for_shap(forest):
    """A forest of two-way numeric tests, in the form that `TreeExplainer` takes as a dict."""
    trees = []
    for tree in forest.trees:
        structure = tree.structure
        left = np.where(structure.is_leaf, -1, structure.links["first_child"])
        trees.append(
            {
                "children_left": left,
                "children_right": np.where(structure.is_leaf, -1, left + 1),
                "children_default": left,
                "features": structure.tests["column"],
                "thresholds": structure.tests["threshold"],
                "values": tree.values / forest.n_trees,
                "node_sample_weight": structure.counts.sum(axis=1),
            }
        )
    return {"trees": trees}


def _table(name):
    X, y = ALL[name]().encoded()
    return X[:50_000].astype(float), y[:50_000]


def contributions():
    columns = ("Depth", "Leaves", "Rows", "dtcore, ms", "shap, ms", "Speed", "Largest gap")
    heading("Contributions", "Model", *columns)
    for name, depth, n_rows in TREES:
        X, y = _table(name)
        learner = DecisionTreeRegressor if y.dtype.kind == "f" else DecisionTreeClassifier
        theirs = learner(max_depth=depth, random_state=0).fit(X, y)
        _compare(name, from_sklearn(theirs), theirs, np.resize(X, (n_rows, X.shape[1])))
    for name, depth, n_rows in FORESTS:
        X, y = _table(name)
        ours = dtcore.Forest(n_trees=20).fit(X, y, max_depth=depth)
        _compare(f"{name}, 20 trees", ours, for_shap(ours), X[:n_rows])
