"""Whole recipes, drawn from the registry, keep the engine's laws and find what brute force finds."""

import math

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from dtcore import Trait
from dtcore.testing import recipes
from tests.engine import laws
from tests.engine.problems import fit, frame, problems
from tests.naive.scores import CRITERIA
from tests.naive.search import divisions, is_allowed, score

any_recipe = st.one_of(recipes("classification"), recipes("regression"))


def problems_for(recipe, **options):
    if recipe.has(Trait.TWO_CLASSES):
        options["most_classes"] = 2
    return problems(missing=[0.0], **options) if str(recipe.missing) == "refuse" else problems(**options)


@pytest.mark.parametrize("law", laws.LAWS)
@given(any_recipe, st.data(), st.integers(0, 999))
def test_law(law, recipe, data, seed):
    law(recipe, data.draw(problems_for(recipe)), np.random.default_rng(seed))


def rows_at(node, rows, cells):
    """Given those at its parent."""
    shares = [node.share_of(one) for one in cells]
    kept = np.flatnonzero(shares)
    return [rows[at]._replace(weight=rows[at].weight * shares[at]) for at in kept], cells[kept]


@given(any_recipe, st.data(), st.sampled_from([0, 2, 3.5]))
def test_each_node_has_the_best_test_that_is_allowed(recipe, data, least):
    """gain_ratio does not simply take the highest score; the naive C4.5 covers it."""
    assume(
        str(recipe.criterion) in CRITERIA
        and not any(str(one).startswith(("random", "quick")) for one in recipe.components)
    )
    assume({"intervals", "merge", "floating"}.isdisjoint(map(str, recipe.components)))  # these go by p-values
    recipe = recipe.replace(stopping=[f"min_branch({least})", "max_depth(3)"], pruning=[])
    problem = data.draw(problems_for(recipe, sizes=(20, 12, 6), weights=["none", "fractional"])).cleaned()
    parts = str(recipe.criterion), str(recipe.missing)
    tree = fit(
        recipe.replace(missing="fractional(sliver=0)") if parts[1] == "fractional" else recipe, problem
    )
    waiting = [(tree.root, problem.rows, tree.encode(frame(problem)))]
    for node, rows, cells in waiting:
        if node.depth == 3 or len({row.label for row in rows}) == 1:
            assert node.is_leaf
            continue
        tests = divisions(problem, rows, str(recipe.categorical_split), str(recipe.missing))
        best = max((score(*test, *parts) for test in tests if is_allowed(*test, least)), default=-math.inf)
        assert node.is_leaf == (best == -math.inf)
        if node.test:
            values = cells[:, node.test.position]
            branches = [
                [
                    row
                    for row, value in zip(rows, values, strict=True)
                    if value == value and condition.holds(value)
                ]
                for condition in node.conditions
            ]
            missing = [row for row in rows if row.values[node.test.position] is None]
            branches = [*filter(None, branches)]
            # Where no test gains anything, surrogate parts the known rows from the rest.
            is_stuck = parts[1] == "surrogate" and len(branches) == 1
            assert (0 if is_stuck else score(branches, missing, *parts)) == pytest.approx(best, abs=1e-8)
            waiting += [(child, *rows_at(child, rows, cells)) for child in node.children]
