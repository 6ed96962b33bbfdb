"""Decision trees from pluggable parts: ID3, C4.5 and CART are recipes of one builder."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dtcore.authoring.functions import criterion as criterion
    from dtcore.authoring.functions import impurity as impurity
    from dtcore.authoring.gains import entropy as entropy
    from dtcore.authoring.gains import gains as gains
    from dtcore.comparing import compare as compare
    from dtcore.data import Column as Column
    from dtcore.data import Table as Table
    from dtcore.data import as_table as as_table
    from dtcore.editing import edit as edit
    from dtcore.errors import DataError as DataError
    from dtcore.errors import DataTypeError as DataTypeError
    from dtcore.errors import DtcoreError as DtcoreError
    from dtcore.errors import ExportError as ExportError
    from dtcore.errors import MissingExtraError as MissingExtraError
    from dtcore.errors import PluginError as PluginError
    from dtcore.errors import RecipeError as RecipeError
    from dtcore.errors import TreeFileError as TreeFileError
    from dtcore.files import read_table as read_table
    from dtcore.hooks.components import Component as Component
    from dtcore.hooks.logarithm import xlogx as xlogx
    from dtcore.hooks.markers import hookimpl as hookimpl
    from dtcore.hooks.splits import Routing as Routing
    from dtcore.hooks.traits import Trait as Trait
    from dtcore.models.forest import Forest as Forest
    from dtcore.models.rules import Rules as Rules
    from dtcore.recipes.default import fit as fit
    from dtcore.recipes.recipe import Recipe as Recipe
    from dtcore.recipes.registry import component as component
    from dtcore.tree import Node as Node
    from dtcore.tree import Tree as Tree
    from dtcore.tree import load as load

    AUTO: Recipe
    AUTO_REGRESSION: Recipe
    ID3: Recipe
    C45: Recipe
    J48: Recipe
    CART: Recipe
    CART_REGRESSION: Recipe
    CHAID: Recipe
    CTREE: Recipe
    M5: Recipe

__version__ = "0.1.0"

# Each name is imported when first used, so that a command pays only for what it needs.
_MODULES = {
    "authoring.functions": ("criterion", "impurity"),
    "authoring.gains": ("entropy", "gains"),
    "comparing": ("compare",),
    "data": ("Column", "Table", "as_table"),
    "editing": ("edit",),
    "errors": (
        *("DataError", "DataTypeError", "DtcoreError", "ExportError", "MissingExtraError"),
        *("PluginError", "RecipeError", "TreeFileError"),
    ),
    "files": ("read_table",),
    "hooks.components": ("Component",),
    "hooks.logarithm": ("xlogx",),
    "hooks.markers": ("hookimpl",),
    "hooks.splits": ("Routing",),
    "hooks.traits": ("Trait",),
    "models.forest": ("Forest",),
    "models.rules": ("Rules",),
    "recipes.default": ("fit",),
    "recipes.recipe": ("Recipe",),
    "recipes.registry": ("component",),
    "tree": ("Node", "Tree", "load"),
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}
_SUBPACKAGES = ("comparing", "editing", "judging", "pictures", "plugin", "recipes", "sklearn", "testing")
_RECIPES = ("AUTO", "AUTO_REGRESSION", "ID3", "C45", "J48", "CART", "CART_REGRESSION", "CHAID", "CTREE", "M5")

__all__ = [*_HOMES, *_RECIPES]


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        found = getattr(importlib.import_module(f"dtcore.{_HOMES[name]}"), name)
    elif name in _RECIPES:
        found = importlib.import_module("dtcore.recipes.registry").registry().find_recipe(name)
    elif name in _SUBPACKAGES:
        found = importlib.import_module(f"dtcore.{name}")
    else:
        raise AttributeError(f"module 'dtcore' has no attribute {name!r}")
    globals()[name] = found
    return found


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
