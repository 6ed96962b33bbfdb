"""What must not change a tree, and what must hold of every tree, for the built-in recipes."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dtcore
from dtcore.tuning import Tuning
from tests.engine import laws
from tests.engine.comparing import assert_same_tree
from tests.engine.problems import KINDS, fit, problem_from, problems

recipes = st.sampled_from([dtcore.ID3, dtcore.C45, dtcore.J48, dtcore.C45.replace(pruning=[])])


@pytest.mark.parametrize("law", laws.LAWS)
@settings(max_examples=max(40, settings().max_examples // 2))
@given(recipes, problems(), st.integers(0, 999))
def test_law(law, recipe, problem, seed):
    law(recipe, problem, np.random.default_rng(seed))


def gains_of_all_cuts(y):
    left = np.column_stack([np.cumsum(y), np.cumsum(1 - y)])[:-1]
    right = np.array([y.sum(), (1 - y).sum()]) - left

    def information(counts):
        return (counts * np.log2(counts.sum(axis=-1, keepdims=True) / np.maximum(counts, 1))).sum(axis=-1)

    return (information(left[0] + right[0]) - information(left) - information(right)) / len(y)


@pytest.mark.compiled
def test_shortcuts_keep_the_running_rule_on_large_nodes():
    stump, x = dtcore.C45.replace(pruning=[]).add("max_depth(1)"), np.arange(60_000.0)
    n_unlike_argmax = 0
    for seed in range(40):
        y = (np.random.default_rng(seed).random(len(x)) < 0.45 + 0.1 * x / len(x)).astype(int)
        gains, record = gains_of_all_cuts(y), 0
        allowed = np.arange(24, len(x) - 25)
        for cut in allowed[gains[allowed] == np.maximum.accumulate(gains[allowed])].tolist():
            if gains[cut] - record > 1e-6:
                expected, record = cut, gains[cut]
        n_unlike_argmax += expected != allowed[gains[allowed].argmax()]
        for shortcuts in (True, False):
            tree = stump.fit(x[:, None], y, tuning=Tuning(shortcuts=shortcuts))
            assert tree.structure.tests["threshold"][0] == expected, (seed, shortcuts)
    assert n_unlike_argmax >= 5


@pytest.mark.compiled
@pytest.mark.parametrize("recipe", [dtcore.C45, dtcore.ID3], ids=lambda recipe: recipe.name)
def test_shortcuts_change_nothing_in_a_large_tree(recipe):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(50_000, 3)).round(4)).mask(random.random((50_000, 3)) < 0.02)
    y = X.sum(axis=1) + 2 * random.normal(size=len(X)) > 0
    recipe = recipe.add("max_depth(7)")
    assert recipe.fit(X, y) == recipe.fit(X, y, tuning=Tuning(shortcuts=False))


@pytest.mark.compiled
@pytest.mark.parametrize(("missing", "weights"), [(0.0, "none"), (0.15, "none"), (0.15, "fractional")])
def test_threads_raise_the_same_subtrees(missing, weights):
    problem = problem_from(1, 24_000, KINDS * 3, 3, missing, weights, noise=0.3)
    alone = fit(dtcore.C45, problem, n_jobs=1)
    unraised = fit(dtcore.C45.replace(pruning=["collapse", "error_based(raising=False)"]), problem)
    assert alone.n_nodes != unraised.n_nodes
    for n_jobs in (2, 5):
        assert_same_tree(fit(dtcore.C45, problem, n_jobs=n_jobs, tuning=Tuning(thread_cells=2**12)), alone)
