import numpy as np
import pytest
from hypothesis import find, given
from hypothesis import strategies as st

from dtcore import Recipe
from dtcore.testing import Sample, count_tables, data_tables, recipes, trees
from dtcore.testing.strategies import EXTREMES

TASKS = st.sampled_from(["classification", "regression"])


@given(count_tables(branches=3))
def test_count_tables_keep_the_builders_promises(counts):
    assert counts.shape[1] == 3
    assert (counts >= 0).all()
    assert counts.any(axis=(1, 2)).all()


@pytest.mark.parametrize(
    "is_awkward",
    [
        lambda counts: not counts[0].any(axis=1).all() and counts[0].any(axis=1).sum() > 1,
        lambda counts: not counts[0].any(axis=0).all() and counts[0].any(axis=0).sum() > 1,
        lambda counts: (counts != np.round(counts)).any(),
    ],
)
def test_count_tables_reach_the_awkward_cases(is_awkward):
    assert is_awkward(find(count_tables(), is_awkward))


@given(TASKS.flatmap(lambda task: data_tables(task, numbers=EXTREMES, extra={"group": "fm"})))
def test_sample_prints_as_its_code(sample):
    assert eval(repr(sample), {"Sample": Sample}) == sample


@given(st.data(), TASKS)
def test_recipes_are_valid_and_read_back(data, task):
    recipe = data.draw(recipes(task))
    assert recipe.is_regression == (task == "regression")
    assert Recipe(**recipe.to_dict()) == recipe


@pytest.mark.compiled
@given(TASKS.flatmap(trees))
def test_any_recipe_grows_a_sound_tree(tree):
    tree.validate()
