"""A forest orders only the columns that it tries, and cuts between bins. Neither may lose a row or a test."""

import numpy as np
import pytest
from hypothesis import given, settings

import dtcore
from dtcore import Forest
from dtcore.models.forest.settings import BINS
from dtcore.tuning import Tuning
from tests.builder.test_services import answering
from tests.engine.comparing import assert_same_tree
from tests.engine.problems import frame, problems
from tests.models.test_forest import fit

RECIPES = {
    "forest": Forest.default_recipe(),
    "numbers": Forest.default_recipe("regression"),
    "c45": dtcore.C45,
    "j48": dtcore.J48,
    "surrogates": dtcore.CART.replace(pruning=[]),
}
every_recipe = pytest.mark.parametrize("recipe", RECIPES.values(), ids=RECIPES)
briefly = settings(max_examples=settings().max_examples // 5)


def alone(recipe, **settings):
    return Forest(recipe, 1, max_columns=None, bootstrap=False, **settings)


@every_recipe
@briefly
@given(problems(sizes=(90, 40, 9, 200)))
def test_an_exact_tree_is_the_recipe_s_own(recipe, problem):
    assert_same_tree(fit(alone(recipe, exact=True), problem).trees[0], fit(recipe, problem))


@every_recipe
@briefly
@given(problems(sizes=(300,), weights=["none", "fractional"]))
def test_a_binned_tree_counts_the_rows_that_its_tests_send(recipe, problem):
    [tree] = fit(alone(recipe), problem).trees
    weights = np.array([row.weight for row in problem.rows])
    rows, nodes, parts = tree.route(tree.encode(frame(problem)))
    reached = np.bincount(nodes, parts * weights[rows] / weights.mean(), tree.n_nodes)
    np.testing.assert_allclose(reached, tree.structure.counts.sum(axis=1) * tree.structure.is_leaf, atol=1e-9)


def test_bins_narrow_with_the_node_until_the_true_cut_is_found():
    x = np.random.default_rng(0).lognormal(0, 3, (5000, 1))
    y = x[:, 0] > np.sort(x[:, 0])[4321]
    [binned], [exact] = (alone(None, exact=exact).fit(x, y).trees for exact in (False, True))
    assert exact.depth == 1 < binned.depth <= 2 * np.ceil(np.log(5000) / np.log(BINS / 2))
    assert exact.root.test.cut in {node.test.cut for node in binned.nodes() if node.test}


@pytest.mark.compiled
@pytest.mark.parametrize("random_cuts", [False, True])
def test_a_column_with_more_values_than_keys_is_routed_as_it_was_counted(random_cuts):
    x = np.random.default_rng(0).permutation(140_000).astype(float)[:, None]
    x[::50] = np.nan
    y = x[:, 0] % 9001 < 4000
    [tree] = alone(None, random_cuts=random_cuts).fit(x, y).trees
    counted = tree.structure.counts.sum(axis=1) * tree.structure.is_leaf
    np.testing.assert_array_equal(np.bincount(tree.apply(x), minlength=tree.n_nodes), counted)
    assert (tree.predict(x) == y).mean() > 0.999


@briefly
@given(problems(sizes=(300,), kinds=["numeric"]))
def test_a_criterion_that_reads_rows_gets_those_of_the_bins(problem):
    def score(self, candidates, context):
        order, rows = candidates.in_order, candidates.nodes.rows
        running, start = np.append(0, rows.weight[order.rows].cumsum()), order.first[order.sequence, None]
        sums = np.diff(running[start + order.ends], prepend=running[start], axis=1)
        np.testing.assert_allclose(sums, candidates.counts.sum(axis=2), atol=1e-9)
        return context.ask(dtcore.CART.criterion, "dtcore_score", candidates=candidates)

    reading = answering("criterion", ["reads_rows"], score=score)
    assert_same_tree(
        fit(alone(reading), problem).trees[0], fit(alone(dtcore.CART.criterion), problem).trees[0]
    )


@pytest.mark.parametrize("missing", ["fractional", "best_branch"])
@briefly
@given(problems(missing=[0.0, 0.5]))
def test_varies_says_which_columns_have_two_values(missing, problem):
    def columns(self, nodes):
        for node, own in enumerate(np.split(nodes.rows.cells(), nodes.rows.first[1:-1])):
            values = [
                np.unique(cells if missing == "best_branch" else cells[cells == cells]) for cells in own.T
            ]
            assert nodes.varies[node].tolist() == [len(some) > 1 for some in values]

    recipe = RECIPES["forest"].replace(missing=missing).add(answering("stopping", columns=columns))
    assert fit(Forest(recipe, 2), problem).n_nodes >= 2


@pytest.mark.parametrize("task", ["classification", "regression"])
@pytest.mark.parametrize("few_values", [0, 255])
@briefly
@given(problems(kinds=["categorical"], missing=[0.0], sizes=(90, 20)))
def test_a_line_of_values_finds_the_best_groups_for_two_classes_or_a_number(task, few_values, problem):
    def accept(self, splits):
        scores.extend(splits.score)
        return True

    scores, problem = [], problem._replace(rows=[row._replace(label=row.label % 2) for row in problem.rows])
    quick = Forest.default_recipe(task).add(answering("stopping", accept=accept))
    trees = [
        fit(recipe, problem, max_depth=1, tuning=Tuning(few_values=few_values))
        for recipe in (quick, quick.replace(categorical_split="subset"))
    ]
    assert trees[0].n_nodes == trees[1].n_nodes
    assert scores[:1] == pytest.approx(scores[1:], abs=1e-12)
