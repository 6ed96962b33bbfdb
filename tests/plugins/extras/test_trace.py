import pickle

import numpy as np
import pytest
from hypothesis import given

import dtcore
from dtcore.testing import data_tables
from dtcore.tuning import Tuning

LENSES = dtcore.read_table("lenses")


def trace_of(recipe, X=LENSES, y=-1, **options):
    return recipe.add("trace").fit(X, y, **options).notes["trace"]


@pytest.mark.compiled
@pytest.mark.parametrize("recipe", ["ID3", "C45", "CART"])
@given(sample=data_tables())
def test_it_changes_nothing_and_explains_every_node(recipe, sample):
    recipe = getattr(dtcore, recipe)
    tree, grown = sample.fit(recipe.add("trace")), sample.fit(recipe.replace(pruning=[]))
    trace = tree.notes["trace"]
    assert tree == sample.fit(recipe)
    assert [step.node.test for step in trace.steps] == [node.test for node in grown.nodes()]
    assert "wrapper" not in str(trace)
    for step in (step for step in trace.steps if not step.node.is_leaf):
        assert (step.winner.test.position, step.winner.test.cut) == (
            step.node.test.position,
            step.node.test.cut,
        )
    removed = sum(one.n_leaves_before - one.n_leaves_after for _, own in trace.pruning for one in own)
    assert removed == grown.n_leaves - tree.n_leaves


def test_c45_shows_gain_and_ratio():
    root = trace_of(dtcore.C45, dtcore.read_table("weather"), "play").steps[0]
    found = [(rival.column, round(rival.score, 3), round(rival.final, 3)) for rival in root.rivals]
    # Witten and Frank, "Data Mining", give 0.157 for outlook from rounded terms.
    assert found == [
        ("outlook", 0.247, 0.156),
        ("temperature", 0.029, 0.019),
        ("humidity", 0.152, 0.152),
        ("windy", 0.048, 0.049),
    ]


@pytest.mark.parametrize(
    ("rule", "verdict"),
    [
        ("max_depth(1)", "Leaf: soft. max_depth(depth=1) stops it."),
        ("min_gain(0.6)", "Leaf: none. min_gain(gain=0.6) rejects the test on tear-prod-rate."),
        ("min_branch(7)", "Leaf: soft. min_branch(n=7) stops it."),
    ],
)
def test_it_names_the_rule(rule, verdict):
    assert verdict in str(trace_of(dtcore.ID3.add(rule)))


def test_node_without_a_test():
    assert str(trace_of(dtcore.ID3, {"a": [1, 1]}, [0, 1])).endswith("No column offers a test.")


def test_pruning():
    assert str(trace_of(dtcore.C45)).splitlines()[-4:] == [
        "Pruning by collapse:",
        "  Where tear-prod-rate = normal and astigmatism = no, "
        "the test on age (3 leaves) gives way to the leaf soft.",
        "",
        "Pruning by error_based removes nothing.",
    ]


def test_regression():
    text = str(trace_of(dtcore.CART_REGRESSION.replace(pruning=[]), {"x": [1, 2, 3, 4]}, [0.0, 0, 3, 3]))
    assert "Node 0, the root: 4 rows, mean 1.5, variance 2.25\n    score\n    2.250  x: <= 2.5" in text


@pytest.mark.compiled
def test_threads_and_batches_leave_it_the_same():
    random = np.random.default_rng(0)
    X, y = random.integers(0, 9, (300, 3)), random.integers(0, 2, 300)
    piecemeal = trace_of(dtcore.C45, X, y, n_jobs=2, tuning=Tuning(batch_bytes=0, thread_cells=1))
    assert str(piecemeal) == str(trace_of(dtcore.C45, X, y, n_jobs=1))


@pytest.mark.compiled
def test_deep_tree_prints_and_pickles():
    tree = dtcore.ID3.replace(stopping=[]).add("trace").fit({"x": np.arange(1500)}, np.arange(1500) % 2)
    assert str(pickle.loads(pickle.dumps(tree)).notes["trace"]).count("Split on x") == tree.depth == 1499


def test_depth():
    assert len(dtcore.ID3.add("trace(depth=1)").fit(LENSES, -1).notes["trace"].steps) == 3
