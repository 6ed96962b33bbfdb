"""The plainest recipe that can hold a component, for trying it by itself."""

from typing import Any

from dtcore.hooks.components import slot_of
from dtcore.hooks.traits import Trait, traits_of
from dtcore.recipes.recipe import Recipe


def plainest_recipe(member: Any, *, is_regression: bool) -> Recipe:
    """One component among the textbooks' companions, with no other rule and no pruning."""
    slots: dict[str, Any] = {
        "criterion": "squared_error" if is_regression else "information_gain",
        "numeric_split": "threshold",
        "categorical_split": "subset" if Trait.TWO_BRANCHES in traits_of(member) else "multiway",
        "missing": "fractional",
        "leaf": "mean" if is_regression else "frequency",
    }
    return Recipe(**slots | {slot_of(member): member})
