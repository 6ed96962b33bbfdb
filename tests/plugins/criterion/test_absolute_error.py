import itertools

import attrs
import numpy as np
import pytest
from hypothesis import given, settings

import dtcore
from dtcore.tuning import Tuning
from tests.engine.problems import fit, frame, problems

PRUNED = dtcore.CART_REGRESSION.replace(criterion="absolute_error", leaf="median")
GROWN = PRUNED.replace(pruning=[])
POLICIES = ["fractional", "surrogate", "most_common", "best_branch", "own_branch"]


def distances(y, weights):
    """The least weighted sum of distances from any value, which one of the known values reaches."""
    y, weights = y[y == y], weights[y == y]
    return min((weights @ abs(y - centre) for centre in y), default=0.0)


@attrs.frozen(eq=False)
class Checking:
    """Keeps some scores, each with the one that the definition gives."""

    seen: list

    @dtcore.hookimpl(wrapper=True)
    def dtcore_score(self, candidates):
        scores = yield
        order, rows = candidates.in_order, candidates.nodes.rows
        for at in np.unique(np.linspace(0, len(scores) - 1, 6).astype(int)):
            own = order.rows[order.first[order.sequence[at]] :][: order.ends[at, -1]]
            branches = np.split(own, order.ends[at, :-1])
            weights = [rows.weight[branch].sum() for branch in branches]
            np.testing.assert_allclose(weights, candidates.counts[at, :, 0], atol=1e-9)
            losses = [
                sum(distances(y[part], rows.weight[part]) for y in rows.quantities.T)
                for part in (own, *branches)
            ]
            self.seen.append((scores[at], (losses[0] - sum(losses[1:])) / sum(weights)))
        return scores


@pytest.mark.parametrize("missing", POLICIES)
@settings(max_examples=settings().max_examples // 3)
@given(problems(sizes=(25, 9, 4)))
def test_scores_equal_the_definition(missing, problem):
    random, seen = np.random.default_rng(len(problem.attributes)), []
    y = random.standard_cauchy(len(problem.rows)).round(problem.n_classes - 2)
    grouping = random.choice(["subset", "multiway", "one_vs_rest"])
    recipe = GROWN.replace(missing=missing, categorical_split=str(grouping)).add(Checking(seen))
    weights = [row.weight for row in problem.rows]
    recipe.fit(
        frame(problem),
        y,
        sample_weight=weights,
        weights_are="relative",
        max_depth=3,
        tuning=Tuning(few_values=3),
    )
    np.testing.assert_allclose(*np.reshape(seen, (-1, 2)).T, atol=1e-9)


def test_weights_that_throw_the_median_to_and_fro():
    """Heavy rows lie at both ends in turn, and a crowd of light ones between them."""
    y, seen = np.random.default_rng(0).normal(size=600), []
    weights = np.ones(600)
    y[::3], weights[::3] = np.resize([-9, 9], 200) + y[::3], 1000
    weights[0] = weights[-3] = 500
    GROWN.add(Checking(seen)).fit(
        {"x": np.arange(600)}, y, sample_weight=weights, weights_are="counts", max_depth=1
    )
    assert seen
    np.testing.assert_allclose(*np.array(seen).T, atol=1e-9)


def best_grouping(codes, y):
    def loss(chosen):
        return sum(
            distances(part, np.ones(len(part)))
            for part in (y[np.isin(codes, chosen)], y[~np.isin(codes, chosen)])
        )

    others = np.unique(codes)[1:]
    return min(loss(chosen) for size in others for chosen in itertools.combinations(others, size))


@pytest.mark.parametrize("seed", range(12))
def test_subset_finds_the_best_groups_of_a_few_values(seed):
    random = np.random.default_rng(seed)
    codes = np.arange(30) % (3 + seed % 4)
    y = random.normal(size=6)[codes] + random.exponential(size=30) * random.normal(size=6)[codes] * 3
    tree = GROWN.fit({"c": codes}, y, categorical="all", max_depth=1)
    assert abs(tree.predict({"c": codes}) - y).sum() == pytest.approx(best_grouping(codes, y))


def test_many_categories_are_ordered_without_regard_to_outliers():
    codes = np.arange(1000) % 200
    y = np.where(np.arange(1000) < 50, 1e9, 1.0 * (codes % 2))
    tree = GROWN.fit({"c": codes}, y, categorical="all", max_depth=1)
    assert tree.predict({"c": codes}).tolist() == (codes % 2).tolist()


@pytest.mark.parametrize("missing", ["fractional", "surrogate"])
@given(problems(sizes=(40, 9, 1), weights=["none", "whole"]))
def test_each_node_s_median_has_the_least_absolute_error(missing, problem):
    problem = problem.cleaned()
    tree = fit(dtcore.CART_REGRESSION.replace(pruning=[], leaf="median", missing=missing), problem)
    y, weights = (
        np.array([getattr(row, name) for row in problem.rows], float) for name in ("label", "weight")
    )
    rows, ends, parts = tree.route(tree.encode(frame(problem)))
    for node in tree.nodes():
        own = np.isin(ends, [below.index for below in node.walk()])
        values, shares = y[rows[own]], weights[rows[own]] * parts[own]
        assert shares @ abs(values - node.value) == pytest.approx(distances(values, shares), abs=1e-9)
    assert tree.root.value == np.median(y.repeat(weights.astype(int)))


@pytest.mark.parametrize(
    "pruner", ["cost_complexity", "cost_complexity(cost='impurity')", "reduced_error", "max_leaves(2)"]
)
def test_outliers_sway_neither_tests_nor_pruners(pruner):
    random = np.random.default_rng(0)
    X = random.random((600, 3))
    y = 10.0 * (X[:, 0] > 0.5) + np.where(random.random(600) < 0.05, random.normal(0, 1e4, 600), 0)
    tree = PRUNED.replace(pruning=[pruner]).fit(X, y, min_leaf=10)
    assert (tree.n_leaves, tree.values[1:, 0].tolist()) == (2, [0, 10])


@pytest.mark.parametrize("criterion", ["absolute_error", "gain_ratio(absolute_error)"])
def test_the_pruning_path_is_in_absolute_error(criterion):
    X, y = np.arange(6.0)[:, None], np.array([0, 0, 1, 10, 10, 40.0])
    assert PRUNED.replace(criterion=criterion).fit(X, y).notes["pruning_path"].costs[-1] == pytest.approx(
        abs(y - np.median(y)).mean()
    )


def test_a_code_for_unknown_does_not_flatten_the_default_tree():
    random = np.random.default_rng(0)
    X = random.random((600, 3))
    y = np.where(random.random(600) < 0.04, 999_999_999, 10 * X[:, 0])
    recipe = dtcore.AUTO_REGRESSION.replace(criterion="absolute_error").add("min_gain")
    assert abs(recipe.fit(X, y, min_leaf=10).predict(X) - 10 * X[:, 0]).mean() < 0.3


def test_a_huge_offset_changes_no_test():
    X = np.random.default_rng(0).random((300, 2))
    y = (X.sum(axis=1) * 64).round()
    assert (GROWN.fit(X, y + 2.0**48).apply(X) == GROWN.fit(X, y).apply(X)).all()
