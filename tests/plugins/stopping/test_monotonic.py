import attrs
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dtcore
from dtcore.plugin import LinearLeaves, Proposals
from dtcore.testing import check_component
from dtcore.tuning import Tuning
from tests.builder.test_services import answering
from tests.engine.comparing import assert_same_tree
from tests.engine.problems import KINDS, WEIGHTS, fit, frame, problem_from, unseen_rows

POLICIES = ["fractional", "surrogate", "most_common", "best_branch", "own_branch"]
RULE = "monotonic({'x0': 1, 'x1': -1})"
X = np.random.default_rng(0).random((400, 3))
NOISE = np.random.default_rng(1).normal(size=400)


def scramble(self, tree, context):
    """Sets values of its own, as a pruner that smooths does."""
    values = np.random.default_rng(0).dirichlet([1, 1], tree.n_nodes)[:, : tree.values.shape[1]]
    return attrs.evolve(tree, values=values, labels=context.target.decide(values))


def in_intervals(self, rivals):
    node = np.arange(len(rivals.nodes))
    return Proposals.intervals(node, 0, np.tile([0, 1], (len(node), 1)), -1)


SCRAMBLING = answering("pruning", prune=scramble)
CLASSIFIERS = [
    dtcore.C45,
    dtcore.AUTO,
    dtcore.CHAID,
    dtcore.C45.replace(leaf="laplace(5)", pruning=["error_based(0.01)"]),
    dtcore.ID3.replace(stopping=[]).add(answering(propose=in_intervals)),
    dtcore.CART.replace(leaf="shrinkage(3)", pruning=["cost_complexity(0.001)"]),
    dtcore.CART.replace(pruning=["reduced_error"]),
    dtcore.CART.replace(pruning=["max_leaves(9)", SCRAMBLING]),
]
REGRESSORS = [
    dtcore.AUTO_REGRESSION,
    dtcore.AUTO_REGRESSION.replace(criterion="absolute_error"),
    dtcore.CART_REGRESSION.replace(pruning=[], categorical_split="multiway"),
    dtcore.CART_REGRESSION.replace(pruning=["reduced_error"], leaf="shrinkage"),
    dtcore.CART_REGRESSION.replace(pruning=[SCRAMBLING], criterion="poisson"),
]
STEERING = [{}, {"class_weight": {"c0": 3}}, {"costs": {"c1": 4}}]

problems = st.builds(
    problem_from,
    seed=st.integers(0, 2**32),
    n_rows=st.sampled_from([150, 40]),
    kinds=st.tuples(*[st.sampled_from(["numeric", "ordinal"])] * 2, *[st.sampled_from(KINDS)] * 2),
    missing=st.sampled_from([0.3, 0.0]),
    weights=st.sampled_from(list(WEIGHTS)),
    noise=st.just(0.4),
)


def worst_fall(tree, cells, column, way=1):
    """Each row is given every value that its column has, and one past each end."""
    levels = np.arange(len(tree.columns[column].categories))
    if not len(levels):
        cuts = tree.structure.thresholds_by_column(len(tree.columns))[column]
        levels = np.append(np.unique(cuts), [1e9])
    moved = cells.repeat(len(levels), axis=0)
    moved[:, column] = np.tile(levels, len(cells))
    rows, nodes, parts = tree.route(moved)
    values = np.bincount(rows, parts * tree.values[nodes, -1]).reshape(len(cells), -1)
    return (-way * np.diff(values)).max(initial=0)


@pytest.mark.parametrize("missing", POLICIES)
@settings(max_examples=settings().max_examples // 2)
@given(problems, st.sampled_from(CLASSIFIERS + REGRESSORS), st.sampled_from(STEERING))
def test_no_row_moves_the_wrong_way(missing, problem, recipe, steering):
    tree = fit(recipe.replace(missing=missing).add(RULE), problem, **{} if recipe.is_regression else steering)
    tree.validate()
    cells = tree.encode(frame(problem, unseen_rows(problem, 60, missing=0.3)))
    assert max(worst_fall(tree, cells, 0), worst_fall(tree, cells, 1, -1)) < 1e-14


def test_a_free_tree_does_move_the_wrong_way():
    y = X[:, 0] + NOISE / 3
    recipe = dtcore.CART_REGRESSION.replace(pruning=[])
    assert worst_fall(recipe.fit(X, y), X, 0) > 0.5
    tree = recipe.add(RULE).fit(X, y, max_depth=3)
    assert (tree.root.test.position, worst_fall(tree, X, 0)) == (0, 0)
    assert np.corrcoef(tree.predict(X), X[:, 0])[0, 1] > 0.85


def test_two_rules_hold_together():
    recipe = dtcore.CART_REGRESSION.replace(pruning=[]).add("monotonic({'x0': 1})", "monotonic({'x1': -1})")
    tree = recipe.fit(X, X[:, 0] - X[:, 1] + NOISE)
    assert worst_fall(tree, X, 0) == worst_fall(tree, X, 1, -1) == 0


def test_labels_follow_the_clipped_probabilities():
    tree = dtcore.CART.replace(pruning=[SCRAMBLING]).add(RULE).fit(X, X[:, 0] + NOISE / 3 > 0.5)
    assert tree.predict(X).tolist() == (tree.predict_proba(X)[:, 1] > 0.5).tolist()


def test_no_linear_test_reads_a_constrained_column():
    def diagonals(self, rivals):
        node = np.arange(len(rivals.nodes)).repeat(2)
        return Proposals.linear(
            node, np.full(len(node), 2), np.tile([[1, 0, 1], [0, 1, 1]], (len(node) // 2, 1)), 1
        )

    recipe = dtcore.CART_REGRESSION.replace(pruning=[]).add(
        answering(propose=diagonals), "monotonic({'x0': 1})"
    )
    tree = recipe.fit(X, 1.0 * (X[:, 1] + X[:, 2] > 1) - 2 * (X[:, 0] + X[:, 2] > 1))
    assert set(tree.structure.packed().terms["column"].tolist()) == {1, 2}
    assert worst_fall(tree, X, 0) == 0


def test_a_gap_may_differ_either_way_from_the_known_values():
    table, y = {"x0": [1, 2, 3, 4, None, None]}, [1, 1, 2, 2, -5, -5]
    for missing in ("own_branch", "best_branch"):
        recipe = dtcore.CART_REGRESSION.replace(pruning=[], missing=missing).add("monotonic({'x0': 1})")
        assert recipe.fit(table, y).predict(table).tolist() == y


@pytest.mark.parametrize("recipe", [dtcore.CART, dtcore.CART_REGRESSION], ids=["classes", "numbers"])
@given(problems)
def test_shortcuts_change_nothing(recipe, problem):
    recipe = recipe.replace(pruning=[]).add(RULE)
    quick, full = (fit(recipe, problem, tuning=Tuning(few_values=0, shortcuts=on)) for on in (True, False))
    assert_same_tree(quick, full)


@pytest.mark.compiled
def test_it_keeps_the_laws_on_a_constrained_column():
    check_component("monotonic({'x0': 1})", max_examples=15)


@pytest.mark.parametrize("base", [dtcore.CHAID, dtcore.CTREE], ids=["chaid", "ctree"])
def test_the_statistical_trees_follow_a_number_that_rises_with_dips(base):
    y = 4 * X[:, 0] + np.sin(14 * X[:, 0]) + NOISE / 4
    rising = np.column_stack([np.linspace(0, 1, 200), np.full((200, 2), 0.5)])
    steps = np.diff(base.add(RULE).fit(X, y).predict(rising))
    assert steps.min() >= 0
    assert steps.sum() > 2  # the dips cost the column only some of its cuts


@pytest.mark.parametrize(
    ("rule", "y", "message"),
    [
        ("monotonic({'size': 1})", list("abca"), "only two classes"),
        ("monotonic({'colour': 1})", list("abab"), "'colour' is categorical"),
        ("monotonic({'sise': 1})", list("abab"), "no column 'sise'.*size"),
        ("monotonic({'size': 2})", list("abab"), "1 .rising., -1"),
        ("monotonic([1, 0])", list("abab"), "by column"),
        ("monotonic({0: 1})", list("abab"), "by name"),
        ("monotonic({'size': 1})", np.eye(4)[:, :2], "one numeric target"),
    ],
)
def test_what_cannot_be_promised_is_refused(rule, y, message):
    recipe = dtcore.CART if isinstance(y, list) else dtcore.CART_REGRESSION
    with pytest.raises(dtcore.DtcoreError, match=message):
        recipe.add(rule).fit({"size": [1, 2, 3, 4], "colour": list("rgrg")}, y)


@pytest.mark.parametrize("traits", [["linear_leaves"], []], ids=["declared", "undeclared"])
def test_linear_leaves_are_refused(traits):
    leaf = answering("leaf", traits, leaf=lambda self: LinearLeaves([0], [[-1]], [0], [0]))
    with pytest.raises(dtcore.DtcoreError, match="linear leaves"):
        dtcore.CART_REGRESSION.replace(leaf=leaf).add(RULE).fit(X, np.zeros(len(X)))
