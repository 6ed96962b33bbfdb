"""dtcore's built-in components and recipes. They arrive by the same entry point as anyone's."""

from dtcore.plugin import Recipe, hookimpl
from dtcore_plugins import (
    categorical_split,
    criterion,
    extras,
    leaf,
    missing,
    numeric_split,
    pruning,
    stopping,
)
from dtcore_plugins.recipes import built_in_recipes


@hookimpl
def dtcore_components() -> list[object]:
    slots = (criterion, numeric_split, categorical_split, missing, stopping, pruning, leaf, extras)
    return [component for slot in slots for component in slot.COMPONENTS]


@hookimpl
def dtcore_recipes() -> list[Recipe]:
    return built_in_recipes()
