"""The scores, estimates and losses, against their definitions and against known effects."""

import attrs
import numpy as np
import pytest

import dtcore
from dtcore.plugin import hold_out
from dtcore.testing import parametrize_with_laws, scores
from dtcore_uplift import UPLIFT

GROWN = UPLIFT.replace(pruning=[], extras=["treatment"])
PARTS = (
    "effect_variance",
    "divergence",
    "divergence('chi_square')",
    "by_effect",
    "min_arm(1)",
    "honest",
    "treatment",
)


@parametrize_with_laws(*PARTS, UPLIFT.replace(stopping=[]), max_examples=12)
def test_laws(law):
    law()


@parametrize_with_laws(
    "effect_variance", "by_effect", "treatment", extra={"treatment": [0, 1, 2]}, max_examples=8
)
def test_laws_with_two_treatments(law):
    law()


def squared_error(y, *columns):
    terms = np.column_stack(columns).astype(float)
    return ((y - terms @ np.linalg.lstsq(terms, y)[0]) ** 2).sum()


def test_effect_variance_is_what_an_interaction_saves():
    counts = np.random.default_rng(0).integers(1, 9, (3, 8))  # [branch, (outcome, arm)]
    branch, kind = (own.ravel().repeat(counts.ravel()) for own in np.indices(counts.shape))
    y, arm, levels = np.array([1, 2, 4, 7.5])[kind // 2], kind % 2, np.eye(3)[branch]
    saved = squared_error(y, levels, arm) - squared_error(y, levels, levels * arm[:, None])
    assert scores("effect_variance", [counts]) == pytest.approx([saved / len(y)])


@pytest.mark.parametrize(
    ("text", "gain"),
    [
        ("divergence('euclidean', laplace=0)", 2 * 0.5**2),
        ("divergence('chi_square', laplace=0)", 0.5**2 / (0.25 * 0.75)),
        ("divergence('kl', laplace=0)", 0.5 * np.log(3)),
        ("divergence('kl')", np.log(2) / 3),
    ],
)
def test_divergences_of_opposite_effects(text, gain):
    # The rates are 1/4 and 3/4 in one branch, and the other way round in the other.
    assert scores(text, [[[3, 1, 1, 3], [1, 3, 3, 1]]]) == pytest.approx([gain])


def test_each_leaf_has_the_difference_of_means_and_welch_s_error(customers):
    table, copies = customers(300), np.arange(300) % 3 + 1
    tree = GROWN.fit(table, "spend", extra=["offer"], sample_weight=copies, weights_are="counts", max_depth=2)
    assert tree.outputs == ("effect", "error", "control", "treated")
    leaves, y, offer = (own.repeat(copies) for own in (tree.apply(table), table["spend"], table["offer"]))
    for leaf in np.unique(leaves):
        control, treated = (y[(leaves == leaf) & (offer == arm)] for arm in (0, 1))
        error = np.sqrt(sum(own.var(ddof=1) / len(own) for own in (control, treated)))
        assert tree.values[leaf] == pytest.approx(
            [treated.mean() - control.mean(), error, control.mean(), treated.mean()]
        )


def test_relative_weights_give_the_error_of_the_rows_that_there_are():
    y, arm, weights = np.array([1.0, 3, 2, 8]), [0, 0, 1, 1], np.array([100, 100, 1, 1])
    tree = GROWN.fit([[0]] * 4, y, extra={"arm": arm}, sample_weight=weights, weights_are="relative")
    assert tree.values[0, :2] == pytest.approx([3, np.sqrt(2 / 2 + 18 / 2)])


def test_a_leaf_that_lacks_an_arm_has_its_parent_s_effect():
    recipe = GROWN.replace(criterion="squared_error", categorical_split="multiway", stopping=[])
    tree = recipe.fit({"x": list("aaaabb")}, [1, 1, 2, 4, 9, 9], extra={"arm": [0, 0, 1, 1, 1, 1]})
    assert tree.predict({"x": ["a", "b"]}).tolist() == [2, 5]


@pytest.mark.parametrize("offset", [0, 1e9])
def test_it_finds_the_effects_and_not_what_moves_only_the_outcome(customers, offset):
    table = customers(6000)
    table["spend"] += offset
    tree = UPLIFT.fit(table, "spend", extra=["offer"])
    rows = {"age": [30, 30, 50, 50], "region": list("abab"), "income": [0.5] * 4}
    assert tree.predict(rows) == pytest.approx([8, 4, 0, -4], abs=1)
    assert (tree.n_leaves <= 6, tree.importances["income"] < 0.05) == (True, True)


def test_pruning_keeps_no_test_that_only_predicts_the_outcome(customers):
    table = customers(3000)
    table["spend"] = 100.0 * (table["income"] > 0.5) + table["offer"]

    @attrs.frozen
    class OnIncome:
        traits = ("proposes_cuts",)

        @dtcore.hookimpl
        def dtcore_propose(self, rivals):
            return dtcore.plugin.Proposals.cuts(*rivals.tried.nonzero(), 0.5)

    recipe = UPLIFT.replace(stopping=[], pruning=["cost_complexity"]).add(OnIncome())
    assert recipe.replace(pruning=[]).fit(table, "spend", extra=["offer"], only=["income"]).n_leaves == 2
    table["spend"] += np.random.default_rng(0).normal(0, 1, 3000)
    path = recipe.fit(table, "spend", extra=["offer"], only=["income"]).notes["pruning_path"]
    assert path.costs[0] > 0.9 * path.costs[-1]


def test_honest_leaves_come_from_the_rows_held_back(customers):
    table, seen = customers(2000), []

    @attrs.frozen
    class Watching:
        @dtcore.hookimpl
        def dtcore_grown(self, context):
            seen.append((context.sample.rows, hold_out(context.dataset, 0.5, context.seed)[1].rows))

    tree = UPLIFT.add(Watching()).fit(table, "spend", extra=["offer"], max_leaves=6)
    held = seen[0][1]
    assert (len(held), any(np.isin(grown_on, held).any() for grown_on, _ in seen)) == (1000, False)
    leaves, y, offer = tree.apply(table)[held], table["spend"][held], table["offer"][held]
    for leaf in np.unique(leaves):
        control, treated = (y[(leaves == leaf) & (offer == arm)].mean() for arm in (0, 1))
        assert tree.values[leaf, 0] == pytest.approx(treated - control)


def test_honest_intervals_cover_and_others_do_not():
    random = np.random.default_rng(0)
    X, y, arm = random.random((20000, 5)), random.normal(size=20000), {"arm": np.arange(20000) % 2}

    def coverage(recipe):
        tree = recipe.fit(X, y, extra=arm)
        effect, error = tree.values[tree.structure.is_leaf, :2].T
        return np.mean(np.abs(effect) < 1.96 * error)

    assert coverage(GROWN.add("honest")) == pytest.approx(0.95, abs=0.04)
    assert coverage(GROWN) < 0.7


def test_several_treatments_each_have_an_effect():
    random = np.random.default_rng(0)
    x, arm = random.random(3000), random.choice(["call", "control", "mail"], 3000)
    y = (arm == "call") * 5 * (x > 0.5) - (arm == "mail") * 2 + random.normal(size=3000)
    tree = UPLIFT.fit({"x": x}, y, extra={"arm": arm})
    assert tree.outputs[:2] == ("effect of call", "effect of mail")
    np.testing.assert_allclose(tree.predict({"x": [0.2, 0.8]}), [[0, -2], [5, -2]], atol=0.3)


def test_many_categories_are_grouped_by_effect_and_not_by_outcome():
    random = np.random.default_rng(0)
    shop, arm = random.integers(0, 40, 8000), random.integers(0, 2, 8000)
    y = 3 * (shop // 20) + 2 * arm * (shop % 2) + random.normal(size=8000)
    X = {"shop": np.char.add("s", shop.astype(str))}
    effects = GROWN.fit(X, y, extra={"arm": arm}, max_depth=1).predict(X)
    assert ((effects > 1) == shop % 2).all()


def test_every_leaf_has_enough_of_each_arm(customers):
    tree = GROWN.replace(stopping=["min_arm(7)"]).fit(customers(500, missing=0.2), "spend", extra=["offer"])
    assert (tree.n_leaves > 10, tree.structure.counts.min()) == (True, 7)
