"""The same trees and curves as scikit-survival, on the public sets that it ships. The README credits each."""

import numpy as np
import pytest

from dtcore_survival import SURVIVAL, curves

pytestmark = pytest.mark.peer

SETS = ("gbsg2", "whas500", "veterans_lung_cancer", "aids", "flchain", "breast_cancer")
MIN_LEAF = 15


def load(name):
    from sksurv import datasets

    frame, y = getattr(datasets, f"load_{name}")()
    frame = frame.drop(columns="chapter", errors="ignore")  # flchain's cause of death
    return frame, y, *(y[field].copy() for field in y.dtype.names)


def as_numbers(frame):
    """scikit-survival takes only numbers, and rounds them to 32 bits."""
    from sksurv.column import encode_categorical

    X = encode_categorical(frame)
    return X.fillna(X.median()).to_numpy(np.float32).astype(float)


def log_rank(y, is_low):
    from sksurv.compare import compare_survival

    try:
        return compare_survival(y, is_low)[0]
    except np.linalg.LinAlgError:  # the variance is 0
        return 0.0


@pytest.mark.parametrize("name", SETS)
def test_the_same_tests_and_curves(name):
    from sksurv.tree import SurvivalTree

    frame, y, seen, time = load(name)
    X = as_numbers(frame)
    theirs = SurvivalTree(min_samples_leaf=MIN_LEAF, random_state=0).fit(X, y)
    recipe = SURVIVAL.replace(stopping=[], pruning=[], extras=["time_to_event(times=100000)"])
    ours = recipe.fit(X, time, extra={"event": seen}, min_leaf=MIN_LEAF)
    times, survival = curves(ours, X)
    their_survival = theirs.predict_survival_function(X, return_array=True)[
        :, np.isin(theirs.unique_times_, times)
    ]

    nodes, same, tied = theirs.tree_, 0, 0
    waiting = [(ours.root, 0, np.arange(len(X)))]
    for node, other, rows in waiting:
        if node.is_leaf:
            assert nodes.children_left[other] < 0 or not seen[rows].any()
            np.testing.assert_allclose(survival[rows], their_survival[rows], atol=1e-9)
            continue
        is_low = X[rows, node.test.position] <= node.test.cut
        if nodes.children_left[other] < 0:  # it has no test there whose statistic is above 0
            tied += 1
            assert log_rank(y[rows], is_low) == pytest.approx(0)
            continue
        their_low = X[rows, nodes.feature[other]] <= nodes.threshold[other]
        if (is_low == their_low).all() or (is_low != their_low).all():
            same, others = same + 1, (nodes.children_left[other], nodes.children_right[other])
            others = others if is_low[0] == their_low[0] else others[::-1]
            waiting += zip(node.children, others, (rows[is_low], rows[~is_low]), strict=True)
        else:
            tied += 1
            assert log_rank(y[rows], is_low) == pytest.approx(log_rank(y[rows], their_low))
    print(f"\n| `{name}` | {len(X):,} | {same} | {tied} |")
    assert same > tied


def test_the_default_recipe_ranks_new_rows_at_least_as_well():
    from sklearn.model_selection import KFold
    from sksurv.metrics import concordance_index_censored
    from sksurv.tree import SurvivalTree

    means = []
    for name in SETS:
        frame, y, seen, time = load(name)
        X, found = as_numbers(frame), []
        for train, test in KFold(5, shuffle=True, random_state=0).split(X):
            ours = SURVIVAL.fit(frame.iloc[train], time[train], extra={"event": seen[train]})
            theirs = SurvivalTree(random_state=0).fit(X[train], y[train])
            risks = ours.predict_outputs(frame.iloc[test])[:, 1], theirs.predict(X[test])
            found.append(
                [
                    *(concordance_index_censored(seen[test], time[test], own)[0] for own in risks),
                    ours.n_leaves,
                    theirs.tree_.n_leaves,
                ]
            )
        means.append(np.mean(found, axis=0))
        print("\n| `{}` | {:.3f} | {:.3f} | {:.0f} | {:.0f} |".format(name, *means[-1]))
    ours, theirs, *_ = np.mean(means, axis=0)
    assert ours >= theirs
