"""`tree.report` beside the same figures from scikit-learn and pandas: `python -m tests.benchmarks.reports`."""

import time

import numpy as np
import pandas as pd
from scipy import stats
from sklearn import metrics
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import dtcore
from tests.benchmarks.measuring import heading, milliseconds, row, times


def cpu_seconds(function):
    def once():
        start = time.process_time()
        function()
        return time.process_time() - start

    return min(once() for _ in range(3))


def peer_rules(tree):
    rules, stack = {}, [(0, [])]
    left, right, feature, cut = tree.children_left, tree.children_right, tree.feature, tree.threshold
    while stack:
        node, path = stack.pop()
        if left[node] < 0:
            rules[node] = " AND ".join(path)
        else:
            stack += [(left[node], [*path, f"x{feature[node]} <= {cut[node]}"])]
            stack += [(right[node], [*path, f"x{feature[node]} > {cut[node]}"])]
    return pd.Series(rules)


def peer_report(model, X, y):
    """The figures, the baseline's and the leaves. The tree is walked once, and its rules are not simplified."""
    ends, tree = model.apply(X), model.tree_
    values = tree.value[:, 0][ends]
    if isinstance(model, DecisionTreeRegressor):
        functions = metrics.root_mean_squared_error, metrics.mean_absolute_error, metrics.r2_score
        figures, outcome = [function(y, values[:, 0]) for function in functions], y
        figures += [function(y, np.full(len(y), tree.value[0, 0, 0])) for function in functions]
    else:
        predicted, is_two = values.argmax(axis=1), values.shape[1] == 2
        auc = metrics.roc_auc_score(y, values[:, 1] if is_two else values, multi_class="ovr")
        figures = [metrics.accuracy_score(y, predicted), auc, metrics.log_loss(y, values)]
        figures += [np.mean(y == tree.value[0, 0].argmax()), -np.log(tree.value[0, 0])[y].mean()]
        outcome = y if is_two else y == predicted
    leaves = pd.Series(outcome).groupby(ends).agg(["size", "mean", "sem"])
    reach = stats.t.ppf(0.975, leaves["size"] - 1) * leaves["sem"]
    leaves = leaves.assign(low=leaves["mean"] - reach, high=leaves["mean"] + reach, rule=peer_rules(tree))
    leaves["lift"] = leaves["mean"] / outcome.mean()
    leaves["drift"] = leaves["size"] / len(y) - tree.n_node_samples[leaves.index] / tree.n_node_samples[0]
    return figures, leaves.to_dict("records")


def reports():
    heading(
        "A report on fresh rows, in CPU ms",
        "Target",
        "Rows",
        "Leaves",
        "dtcore",
        "scikit-learn and pandas",
        "Ratio",
    )
    rng = np.random.default_rng(0)
    X = rng.random((1_020_000, 20))
    signal = X[:, :5].sum(axis=1) + rng.normal(0, 0.5, len(X))
    targets = {
        "2 classes": (signal > 3).astype(int),
        "5 classes": signal.clip(0, 4.9).astype(int),
        "Numbers": signal,
    }
    for name, y in targets.items():
        recipe, peer = (
            (dtcore.CART_REGRESSION, DecisionTreeRegressor)
            if y is signal
            else (dtcore.CART, DecisionTreeClassifier)
        )
        for n_rows, n_leaves in ((1_000, 16), (100_000, 32), (1_000_000, 32), (1_000_000, 1_000)):
            old, new = (X[-20_000:], y[-20_000:]), (X[:n_rows], y[:n_rows])
            tree = recipe.replace(pruning=[], missing="best_branch").fit(*old, max_leaves=n_leaves)
            model = peer(max_leaf_nodes=n_leaves).fit(*old)

            def report(tree=tree, new=new):
                found = tree.report(*new, n_jobs=1)
                return found.figures, found.baseline, found.to_rows()

            ours, theirs = (
                cpu_seconds(report),
                cpu_seconds(lambda model=model, new=new: peer_report(model, *new)),
            )
            row(
                name,
                f"{n_rows:,}",
                f"{n_leaves:,}",
                milliseconds(ours),
                milliseconds(theirs),
                times(theirs / ours),
            )


if __name__ == "__main__":
    reports()
