"""The plainest recipes that can hold a component, for trying it by itself."""

from typing import Any

from dtcore.hooks.components import slot_of
from dtcore.hooks.traits import Trait, traits_of
from dtcore.recipes.recipe import Recipe

_FOR_CLASSES = {"criterion": "information_gain", "leaf": "frequency"}
_FOR_NUMBERS = {"criterion": "squared_error", "leaf": "mean"}


def plainest_recipes(member: Any) -> list[Recipe]:
    """One component among the textbooks' companions, with no other rule and no pruning.

    There is one for each task that it may serve, with classes first. A criterion settles the task.
    """
    own, slot = traits_of(member), slot_of(member)
    if Trait.REGRESSION in own:
        tasks = [_FOR_NUMBERS]
    elif slot == "criterion" or own & {Trait.CLASSIFICATION, Trait.TWO_CLASSES}:
        tasks = [_FOR_CLASSES]
    else:
        tasks = [_FOR_CLASSES, _FOR_NUMBERS]
    slots: dict[str, Any] = {
        "numeric_split": "threshold",
        "categorical_split": "subset" if Trait.TWO_BRANCHES in own else "multiway",
        "missing": "fractional",
    }
    return [Recipe(**slots | task | {slot: member}) for task in tasks]
