"""Every registered component and recipe keeps the laws. A new one is covered as soon as it is registered."""

import pytest
from hypothesis import settings

from dtcore.recipes import list_components, list_recipes
from dtcore.testing import check_component, check_recipe

pytestmark = pytest.mark.compiled

N_EXAMPLES = settings().max_examples // 4


@pytest.mark.parametrize("name", [listing.name for listing in list_components()])
def test_component(name):
    check_component(name, max_examples=N_EXAMPLES)


@pytest.mark.parametrize("name", [listing.name for listing in list_recipes()])
def test_recipe(name):
    check_recipe(name, max_examples=N_EXAMPLES)
