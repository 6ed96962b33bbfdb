import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dtcore
from dtcore.testing import recipes
from tests.engine.problems import fit
from tests.engine.test_any_recipe import problems_for


@given(
    recipes("classification") | recipes("regression"), st.data(), st.sampled_from([2, 5, 11]), st.booleans()
)
def test_it_holds_for_every_leaf_of_any_recipe(recipe, data, n, balanced):
    options = {"class_weight": "balanced"} if balanced and recipe.task == "classification" else {}
    tree = fit(recipe, data.draw(problems_for(recipe, sizes=(90, 40))), min_leaf=n, **options)
    assert min(node.weight for node in tree.nodes()) >= min(n, tree.root.weight) - 1e-6


@pytest.mark.parametrize("recipe", [dtcore.ID3, dtcore.C45], ids=lambda recipe: recipe.name)
def test_rare_categories_share_a_branch_and_do_not_cost_the_test(recipe):
    colour = np.array(list("abcdef")).repeat([200, 200, 100, 30, 29, 1])
    tree = recipe.fit({"colour": colour}, np.isin(colour, list("bde")), min_leaf=50)
    assert tree.root.test.groups == (("a",), ("b",), ("c",), ("d", "e", "f"))
