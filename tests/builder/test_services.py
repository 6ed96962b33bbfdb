"""What the open engine lets a component do: propose, inherit, read rows, bring a target, regrow and recount."""

import attrs
import numpy as np
import pytest
from hypothesis import given

import dtcore
from dtcore import hookimpl
from dtcore.index.columns import ColumnIndex
from dtcore.plugin import LinearLeaves, Proposals, Sample, Target
from dtcore.tree import Intervals, Linear
from dtcore.tuning import Tuning
from tests.engine import laws
from tests.engine.comparing import assert_same_tree
from tests.engine.problems import KINDS, fit, frame, problem_from, problems

PLAIN = dtcore.CART.replace(pruning=[], missing="fractional")
REGRESSING = dtcore.CART_REGRESSION.replace(pruning=[], missing="fractional")
RANDOM = np.random.default_rng(0)
X = RANDOM.random((300, 3))


def answering(slot="extras", traits=(), **hooks):
    body = {f"dtcore_{hook}": hookimpl(method) for hook, method in hooks.items()}
    return attrs.make_class("Part", {}, class_body=body | {"slot": slot, "traits": traits}, frozen=True)()


def in_pruner(recipe, problem, look, **options):
    """What `look(tree, context)` gives."""
    found = []
    pruner = answering("pruning", prune=lambda self, tree, context: found.append(look(tree, context)) or tree)
    fit(recipe.add(pruner), problem, **options)
    return found[0]


def test_a_default_cart_fit_builds_one_index(monkeypatch):
    built, build = [], ColumnIndex.__init__
    monkeypatch.setattr(ColumnIndex, "__init__", lambda *given: built.append(1) or build(*given))
    assert dtcore.CART.fit(X, X[:, 0] + X[:, 1] > 1).notes["pruning_path"].cv_costs is not None
    assert len(built) == 1


@pytest.mark.parametrize(
    "recipe", [dtcore.C45, dtcore.CART, dtcore.CART_REGRESSION], ids=lambda recipe: recipe.name
)
@given(problems(sizes=(40, 90), weights=["none", "whole"]))
def test_a_sample_gives_the_tree_of_its_rows_alone(recipe, problem):
    recipe, problem = recipe.replace(pruning=[]), problem.cleaned()
    rows = np.arange(0, len(problem.rows), 2)
    grown = in_pruner(recipe, problem, lambda _, context: context.grow(rows), tuning=Tuning(few_values=3))
    assert_same_tree(grown, fit(recipe, problem._replace(rows=problem.rows[::2])))


@pytest.mark.parametrize("recipe", [dtcore.CART, dtcore.CART_REGRESSION], ids=lambda recipe: recipe.name)
@given(problems(sizes=(40, 90)))
def test_folds_that_share_batches_grow_as_each_would_alone(recipe, problem):
    def look(_, context):
        samples = [growing for growing, _ in context.folds(3)]
        return context.regrow(samples, lambda at, tree, _: (tree, context.grow(samples[at])), kept=True)

    for together, alone in in_pruner(recipe.replace(pruning=[]), problem, look):
        assert_same_tree(together, alone)


@pytest.mark.parametrize(
    "recipe", [PLAIN, REGRESSING, dtcore.CART.replace(pruning=[])], ids=["classes", "numbers", "surrogates"]
)
@given(problems())
def test_recounting_or_refitting_a_tree_s_own_rows_changes_nothing(recipe, problem):
    def look(tree, context):
        return tree, context.recount(tree, context.sample), context.refit(tree)

    tree, rows, refitted = in_pruner(recipe, problem, look)
    assert_same_tree(refitted, tree)
    np.testing.assert_allclose(rows.counts, tree.structure.counts, atol=1e-9)
    np.testing.assert_allclose(
        np.stack([rows.means, rows.variances], 2).reshape(tree.n_nodes, -1), tree.structure.moments, atol=1e-9
    )
    slices = map(slice, rows.parts.first, rows.parts.stop)
    np.testing.assert_allclose([rows.parts.weight[own].sum() for own in slices], rows.weight)
    np.testing.assert_allclose(rows.sums(np.ones(len(rows.parts.row))), rows.weight)


def test_a_bootstrap_weighs_a_row_that_was_drawn_twice():
    problem = problem_from(0, 40, KINDS)
    tree = in_pruner(PLAIN, problem, lambda _, context: context.grow(np.array([3, 3, 5, 8, 8, 8])))
    assert tree.root.weight == 6


def test_proposed_cuts_can_stand_in_for_the_search():
    def propose(self, rivals):
        return Proposals.cuts(*rivals.tried.nonzero(), 0.3125)

    tree = PLAIN.add(answering(traits=["proposes_cuts"], propose=propose)).fit(X, X[:, 1] > 0.4)
    assert (tree.root.test.position, {node.test.cut for node in tree.nodes() if node.test}) == (1, {0.3125})


def thirds(self, rivals):
    node = np.arange(len(rivals.nodes))
    return Proposals.intervals(node, 0, np.tile([1 / 3, 2 / 3, np.nan], (len(node), 1)))


def diagonal(self, rivals):
    node = np.arange(len(rivals.nodes))
    return Proposals.linear(node, np.ones_like(node), np.tile([1.0, 1.0, 0.0], (len(node), 1)), 1.0)


@pytest.mark.parametrize("base", [PLAIN, dtcore.C45, dtcore.CART], ids=["plain", "c45", "cart"])
@pytest.mark.parametrize(
    ("propose", "y", "kind"),
    [(thirds, X[:, 0] * 3 // 1, Intervals), (diagonal, X[:, 0] + X[:, 1] > 1, Linear)],
    ids=["intervals", "linear"],
)
def test_a_proposed_test_wins_by_its_score(base, propose, y, kind):
    recipe = base.add(answering(propose=propose))
    tree = recipe.fit(X, y)
    assert isinstance(tree.root.test, kind)
    assert (tree.depth, (tree.predict(X) == y).all()) == (1, True)

    holed = np.where(np.random.default_rng(1).random(X.shape) < 0.1, np.nan, X)
    tree = recipe.fit(holed, y)
    _, nodes, parts = tree.route(holed)
    assert any(isinstance(node.test, kind) for node in tree.nodes())
    np.testing.assert_allclose(
        np.bincount(nodes, parts, tree.n_nodes), tree.structure.counts.sum(axis=1) * tree.structure.is_leaf
    )


def test_a_proposal_pays_its_penalty_and_obeys_the_rules():
    def halves(penalty):
        return answering(propose=lambda self, rivals: Proposals.categories([0], 0, [[0, 1, 1, 0]], penalty))

    table, y = {"letter": list("abcd") * 5 + ["a"]}, [0, 1, 1, 0] * 5 + [0]
    assert dtcore.ID3.add(halves(0)).fit(table, y).n_leaves == 2
    assert dtcore.ID3.add(halves(0.1)).fit(table, y).n_leaves == 4
    assert dtcore.ID3.add(halves(0), "min_branch(10.5)").fit(table, y).n_leaves == 1


@pytest.mark.parametrize(
    "made",
    [
        lambda: Proposals.cuts([9], 0, 0.5),
        lambda: Proposals.cuts([0], 1, 0.5),
        lambda: Proposals.categories([0], 0, [[0, 1]]),
        lambda: Proposals.categories([0], 1, [[0, 1, 1]]),
        lambda: Proposals.intervals([0], 0, [[2, 1]]),
        lambda: Proposals.linear([0], [0], [[1, 1]], 0.5),
    ],
)
def test_a_malformed_proposal_names_its_component(made):
    with pytest.raises(dtcore.PluginError, match=r"part\.dtcore_propose"):
        PLAIN.add(answering(propose=lambda self: made())).fit({"x": [0, 1, 2], "c": list("aba")}, [0, 1, 1])


def test_state_passes_from_a_node_to_its_children():
    def inherit(self, splits, children):
        above = splits.nodes.inherited(self)
        return (children.branch == 1) + (0 if above is None else above[splits.node[children.split]])

    def stop(self, nodes):
        return False if nodes.inherited(self) is None else nodes.inherited(self) >= 2

    def n_second_branches(node):
        return 0 if node.parent is None else node.branch + n_second_branches(node.parent)

    recipe = REGRESSING.add(answering("stopping", inherit=inherit, stop=stop))
    tree = recipe.fit(X, X.sum(axis=1), tuning=Tuning(batch_bytes=0))
    assert max(n_second_branches(node) for node in tree.nodes() if node.test) == 1
    assert tree.depth > 5


@pytest.mark.parametrize("missing", ["fractional", "most_common", "best_branch", "own_branch"])
@given(problems(sizes=(40, 9)))
def test_the_rows_in_order_are_those_of_the_tables(missing, problem):
    def score(self, candidates, context):
        order, rows = candidates.in_order, candidates.nodes.rows
        running = np.append(0, (rows.weight * (1 + rows.label))[order.rows].cumsum())
        start = order.first[order.sequence, None]
        sums = np.diff(running[start + order.ends], prepend=running[start], axis=1)
        np.testing.assert_allclose(sums, candidates.counts @ (1 + np.arange(context.n_classes)), atol=1e-9)
        return context.ask(dtcore.ID3.criterion, "dtcore_score", candidates=candidates)

    plain = dtcore.ID3.replace(missing=missing)
    reading = plain.replace(criterion=answering("criterion", ["reads_rows"], score=score))
    assert_same_tree(fit(reading, problem, tuning=Tuning(few_values=3)), fit(plain, problem))


def test_a_node_s_rows_can_be_listed_by_value():
    def columns(self, nodes):
        order, values = nodes.in_order([0, 0], [0, 1])
        found.append((nodes.rows.index[order.rows].tolist(), values.tolist(), order.ends.tolist()))
        return False

    found = []
    PLAIN.add(answering("stopping", columns=columns)).fit({"x": [2.5, None, -1], "c": list("bba")}, [0, 1, 0])
    np.testing.assert_equal(found, [([2, 0, 1, 2, 0, 1], [-1, 2.5, np.nan, 0, 1, 1], [[2], [3]])])


class Effect(Target):
    """The difference between two arms' mean outcomes."""

    outputs = ("effect", "treated")

    def __init__(self, dataset):
        arm = dataset.extra_column("arm")
        super().__init__(dataset, [dataset.y * (4 * arm - 2)], arm, 2)

    def estimate(self, rows):
        return np.column_stack([rows.means[:, 0], rows.counts[:, 1] / rows.weight])

    def loss(self, values, rows):
        return rows.weight * (rows.variances[:, 0] + (rows.means[:, 0] - values[:, 0]) ** 2)


def test_a_component_can_bring_a_target(tmp_path):
    arm, helps = np.arange(300) % 2, X[:, 2] > 0.5
    recipe = dtcore.CART_REGRESSION.add(answering(target=lambda self, dataset: Effect(dataset)))
    recipe.fit(X, (arm - 0.5) * helps * 3, extra={"arm": arm}).save(tmp_path / "tree.json")
    tree = dtcore.load(tmp_path / "tree.json")
    assert (tree.outputs, tree.n_leaves, tree.root.counts.tolist()) == (Effect.outputs, 2, [150, 150])
    assert tree.predict(X).tolist() == (3 * helps).tolist()


def test_a_leaf_can_be_a_linear_model_of_its_rows():
    def leaf(self, rows):
        x, y = rows.cells()[rows.parts.row, 0], rows.target.quantities[0, rows.parts.row]
        mean = rows.sums(x) / rows.weight
        slope = (rows.sums(x * y) - mean * rows.sums(y)) / (rows.sums(x * x) - mean * rows.sums(x))
        return LinearLeaves(rows.means[:, 0], slope[:, None], mean[:, None], [0])

    y = np.where(X[:, 1] > 0.5, 10 + X[:, 0], -X[:, 0])
    tree = REGRESSING.replace(leaf=answering("leaf", leaf=leaf)).fit(X, y, max_depth=1)
    np.testing.assert_allclose(tree.predict(X), y, atol=1e-9)


def test_rows_can_be_held_back_for_honest_leaves():
    def prepare(self, dataset):
        return attrs.evolve(dataset, held_back=Sample.weighted(np.arange(len(dataset)) % 2))

    honest = answering(
        "pruning",
        prepare=prepare,
        prune=lambda self, tree, context: context.refit(tree, context.dataset.held_back),
    )
    y = X.sum(axis=1)
    tree, grown = REGRESSING.add(honest).fit(X, y, max_depth=2), REGRESSING.fit(X[::2], y[::2], max_depth=2)
    assert [node.test for node in tree.nodes()] == [node.test for node in grown.nodes()]
    leaves = tree.apply(X[1::2])
    np.testing.assert_allclose(
        tree.predict(X[1::2]), (np.bincount(leaves, y[1::2]) / np.maximum(np.bincount(leaves), 1))[leaves]
    )


def test_several_targets_at_once():
    Y = np.column_stack([X[:, 0] > 0.5, 3 * (X[:, 1] > 0.5)])
    tree = dtcore.CART_REGRESSION.fit(X, Y)
    assert (tree.n_leaves, tree.root.test.position, tree.predict(X).tolist()) == (4, 1, Y.tolist())
    with pytest.raises(dtcore.RecipeError, match="takes one target"):
        dtcore.CART_REGRESSION.replace(criterion="poisson").fit(X, Y)


@given(problems(sizes=(90,)))
def test_a_rule_gives_the_same_tree_with_cuts_skipped(problem):
    odd = answering(
        "stopping", allow=lambda self, candidates: candidates.counts[:, 0].sum(axis=1).round(6) % 3 < 1
    )
    for recipe in (PLAIN, dtcore.C45):
        quick, full = (
            fit(recipe.add(odd), problem, tuning=Tuning(few_values=0, shortcuts=on)) for on in (True, False)
        )
        assert_same_tree(quick, full)


@pytest.mark.parametrize("law", [laws.batches_and_threads_change_nothing, laws.statistics_equal_a_recount])
@given(problems(sizes=(90, 40)))
def test_best_first_growth_keeps_the_laws(law, problem):
    law(dtcore.C45.add("max_leaves(7)"), problem, np.random.default_rng(len(frame(problem).columns)))


@given(problems())
def test_each_subtree_is_changed_in_the_context_of_its_own_rows(problem):
    def stump_of_own_rows(subtree, inner):
        counted = inner.recount(subtree, inner.sample).counts
        np.testing.assert_allclose(counted, subtree.structure.counts, atol=1e-9)
        return subtree.cut(subtree.structure.depths > 0)

    def look(tree, context):
        return context.map_subtrees(tree, stump_of_own_rows), tree.cut(tree.structure.depths > 1)

    assert_same_tree(*in_pruner(PLAIN, problem, look))
