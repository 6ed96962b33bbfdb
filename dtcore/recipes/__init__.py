"""Recipes, the text that names their components, and the registry that finds the names."""

from dtcore.recipes.files import resolve_recipe
from dtcore.recipes.listing import Listing, list_components, list_recipes, plugin_failures
from dtcore.recipes.recipe import LIST_SLOTS, SLOTS, Recipe
from dtcore.recipes.registry import SWITCH, component, load_plugin, reset_registry, turn_plugins_off

__all__ = [
    "LIST_SLOTS",
    "SLOTS",
    "SWITCH",
    "Listing",
    "Recipe",
    "component",
    "list_components",
    "list_recipes",
    "load_plugin",
    "plugin_failures",
    "reset_registry",
    "resolve_recipe",
    "turn_plugins_off",
]
