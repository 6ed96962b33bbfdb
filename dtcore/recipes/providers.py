"""What one module offers: through its two hooks, or, in a plugin file, just by defining it."""

from __future__ import annotations

import inspect
import sys
import traceback
import types
from pathlib import Path
from typing import TYPE_CHECKING

from dtcore.errors import PluginError, suggest
from dtcore.hooks.components import (
    check_name,
    class_of,
    has_hooks,
    name_of,
    slot_of,
    text_of,
)
from dtcore.hooks.markers import PROJECT

if TYPE_CHECKING:
    from dtcore.recipes.recipe import Recipe

PROVIDER_HOOKS = ("dtcore_components", "dtcore_recipes")


def run_file(path: Path) -> types.ModuleType:
    """A Python file as a module. It is not left in `sys.modules`, so worker processes are sent its code."""
    module = types.ModuleType(f"dtcore_plugin_file_{path.stem}")
    module.__file__ = str(path)
    try:
        source = path.read_bytes()
    except OSError as error:
        raise PluginError(f"Cannot read the plugin {path}: {error.strerror}.") from None
    sys.modules[module.__name__] = module
    try:
        exec(compile(source, path, "exec", dont_inherit=True), vars(module))
    except (Exception, SystemExit) as error:
        lines = [
            frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)
        ]
        where = f" at line {lines[-1]}" if lines else ""
        raise PluginError(f"The plugin {path} failed{where}: {describe(error)}") from error
    finally:
        sys.modules.pop(module.__name__, None)
    return module


def describe(error: BaseException) -> str:
    return str(error) if isinstance(error, PluginError) else f"{type(error).__name__}: {error}"


def components_of(module: object, is_file: bool) -> list[type]:
    """The classes of the components that it offers."""
    members = vars(module)
    for name, member in members.items():
        is_meant = inspect.isfunction(member) and (
            name.startswith("dtcore_") or hasattr(member, f"{PROJECT}_impl")
        )
        if is_meant and name not in PROVIDER_HOOKS:
            raise PluginError(f"{name} is not a hook of a module. {suggest(name, PROVIDER_HOOKS)}")
    if "dtcore_components" in members:
        offered = _listed(members["dtcore_components"](), "dtcore_components")
    elif is_file:
        classes = [class_of(member) for name, member in members.items() if not name.startswith("_")]
        offered = [cls for cls in classes if cls.__module__ == members["__name__"] and has_hooks(cls)]
    elif "dtcore_recipes" in members:
        offered = []
    else:
        raise PluginError("It has neither dtcore_components() nor dtcore_recipes().")
    for component in offered:
        slot_of(component)  # refuses what is no component, and a misspelt hook
        name = check_name(name_of(component))
        # Text leaves out what is at its default, so a name must mean the defaults.
        if not isinstance(component, type) and text_of(component) != name:
            raise PluginError(f"Offer {name} with its default parameters, not as {text_of(component)}.")
    return list(dict.fromkeys(map(class_of, offered)))


def recipes_of(module: object, is_file: bool) -> list[Recipe]:
    """The recipes that it offers, each with its name. In a file, that may be its variable's."""
    from dtcore.recipes.recipe import Recipe

    members = vars(module)
    if "dtcore_recipes" not in members:
        own = {name: one for name, one in members.items() if is_file and isinstance(one, Recipe)}
        return [one.replace(name=one.name or name) for name, one in own.items() if not name.startswith("_")]
    given = members["dtcore_recipes"]()
    recipes = _listed(list(given.values()) if isinstance(given, dict) else given, "dtcore_recipes")
    for recipe in recipes:
        if not isinstance(recipe, Recipe):
            raise PluginError(f"dtcore_recipes() must give recipes, not {type(recipe).__name__}.")
        if not (recipe.name or isinstance(given, dict)):
            raise PluginError("A recipe has no name. Give it one with replace(name=...).")
    return [one.replace(name=name) for name, one in given.items()] if isinstance(given, dict) else recipes


def _listed(given: object, hook: str) -> list:  # type: ignore[type-arg]
    if not isinstance(given, list | tuple | types.GeneratorType):
        raise PluginError(f"{hook}() must return a list, not {type(given).__name__}.")
    return list(given)
