"""The same trees and effects as causalml, on public sets from the package causaldata. The README credits each."""

import importlib

import numpy as np
import pytest

import dtcore
from dtcore_uplift import UPLIFT

pytestmark = pytest.mark.peer

SETS = {
    "thornton_hiv": ("any", "got", "distvct age hiv2004 villnum"),
    "social_insure": (
        "intensive",
        "takeup_survey",
        "age agpop ricearea_2010 disaster_prob male risk_averse literacy",
    ),
    "black_politicians": (
        "treat_out",
        "responded",
        "leg_black totalpop medianhhincom blackpercent urbanpercent south",
    ),
    "nsw_mixtape": ("treat", "re78", "age educ black hisp marr nodegree re74 re75"),
    "nhefs_complete": ("qsmk", "wt82_71", "sex age race school smokeintensity smokeyrs wt71"),
}
"""The treatment, the outcome and the columns of each."""

MEASURES = {"euclidean": "ED", "kl": "KL", "chi_square": "Chi"}
DEPTH, MIN_LEAF, MIN_ARM = 5, 40, 15


def load(name):
    """causalml rounds columns to 32 bits, and asks only whether an outcome is above 0."""
    arm, outcome, columns = SETS[name]
    frame = importlib.import_module(f"causaldata.{name}").load_pandas().data
    cells = frame[[arm, outcome, *columns.split()]].dropna().to_numpy(np.float32).astype(float)
    return cells[:, 2:], cells[:, 0].astype(int), 1.0 * (cells[:, 1] > 0)


def their_tree(X, arm, y, measure, depth=DEPTH):
    """It gives an arm of exactly `min_samples_treatment` rows its parent's rate. Doubled rows avoid that."""
    from causalml.inference.tree import UpliftTreeClassifier

    limits = {"max_depth": depth, "min_samples_leaf": 2 * MIN_LEAF, "min_samples_treatment": 2 * MIN_ARM - 1}
    plain = {"n_reg": 0, "normalization": False, "random_state": 0}
    tree = UpliftTreeClassifier(control_name=0, evaluationFunction=MEASURES[measure], **limits, **plain)
    tree.fit(X.repeat(2, axis=0), treatment=arm.repeat(2), y=y.repeat(2))
    return tree


def our_recipe(measure):
    # Unlike min_leaf, min_branch does not cut again once the rows held back are counted, and nor does causalml.
    rules = [f"max_depth({DEPTH})", f"min_branch({MIN_LEAF})", f"min_arm({MIN_ARM})", "min_gain"]
    return UPLIFT.replace(
        criterion=f"divergence({measure!r}, laplace=0)", stopping=rules, pruning=[], extras=["treatment"]
    )


@pytest.mark.parametrize("measure", MEASURES)
@pytest.mark.parametrize("name", SETS)
def test_the_same_tests_and_effects(name, measure):
    X, arm, y = load(name)
    theirs, recipe = their_tree(X, arm, y, measure), our_recipe(measure)
    ours, nodes = recipe.fit(X, y, extra={"arm": arm}), theirs.tree_
    waiting = [(ours.root, 0, np.arange(len(X)))]
    for node, other, rows in waiting:
        np.testing.assert_allclose(ours.values[node.index, 2:], nodes.value[other, :, 0], atol=1e-12)
        assert node.is_leaf == (nodes.children_left[other] < 0)
        if not node.is_leaf:
            is_low = X[rows, node.test.position] <= node.test.cut
            assert (is_low == (X[rows, nodes.feature[other]] <= nodes.threshold[other])).all()
            others = nodes.children_left[other], nodes.children_right[other]
            waiting += zip(node.children, others, (rows[is_low], rows[~is_low]), strict=True)
    assert ours.n_nodes == nodes.node_count > 10


@pytest.mark.parametrize("name", SETS)
def test_the_same_honest_effects_from_the_same_halves(name):
    X, arm, y = load(name)
    table, position = {f"x{at}": own for at, own in enumerate(X.T)}, []

    class Watching:
        @dtcore.hookimpl
        def dtcore_grown(self, context):
            position.extend([context.sample.rows, context.dataset.held_back.rows])

    # Each row is a group, so that no row's copies are divided between the halves.
    recipe = our_recipe("euclidean").add("honest", Watching())
    ours = recipe.fit(table, y, extra={"arm": arm}, groups=np.arange(len(y)), max_depth=2)
    growing, held = position
    theirs = their_tree(X[growing], arm[growing], y[growing], "euclidean", depth=2)
    theirs.fill(X[held], treatment=arm[held], y=y[held])
    assert ours.n_leaves > 1
    np.testing.assert_allclose(ours.predict_outputs(table)[held, 2:], theirs.predict(X[held]), atol=1e-12)
