"""`max_depth=`, `max_leaves=` and `min_leaf=`: the options that stand for the components of the same names."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from dtcore.hooks.components import configure, name_of, slot_of
from dtcore.recipes.registry import component

if TYPE_CHECKING:
    from dtcore.recipes.recipe import Recipe

LIMITS = ("max_depth", "max_leaves", "min_leaf")


def with_limits(recipe: Recipe, **limits: Any) -> Recipe:
    """The recipe with a component for each limit that is not None, in place of any that it had of that name."""
    for name, limit in limits.items():
        if limit is not None:
            rule = configure(component(name), limit)
            others = [one for one in getattr(recipe, slot_of(rule)) if name_of(one) != name]
            recipe = recipe.replace(**{slot_of(rule): [*others, rule]}, name=recipe.name)
    return recipe
