"""Finds components and recipes by name. A model changes only if its recipe names what was found."""

from __future__ import annotations

import functools
import importlib.metadata
import os
import threading
import warnings
from typing import TYPE_CHECKING, Any, NamedTuple

from dtcore.errors import PluginError, RecipeError, suggest
from dtcore.hooks.components import configure, hooks_of, name_of
from dtcore.hooks.markers import PROJECT
from dtcore.recipes.text import parse_component

if TYPE_CHECKING:
    from dtcore.recipes.recipe import Recipe

SWITCH = "DTCORE_NO_PLUGINS"
"""The environment variable that turns outside plugins off."""

_PROVIDER_HOOKS = ("dtcore_components", "dtcore_recipes")


class Entry(NamedTuple):
    """A component (class or instance) or a recipe, and the package or file that provides it."""

    item: Any
    provider: str


class Registry:
    """The names that providers offer. A name offered twice is an error when it is asked for."""

    def __init__(self) -> None:
        self.components: dict[str, list[Entry]] = {}
        self.recipes: dict[str, list[Entry]] = {}
        self.failures: dict[str, str] = {}
        """Why each provider that could not be loaded failed."""

    def add(self, module: object, provider: str) -> None:
        """Take what a module's `dtcore_components()` and `dtcore_recipes()` return."""
        self._add_components(module, provider)
        self._add_recipes(module, provider)

    def load_entry_points(self) -> None:
        # pluggy's own loader would silently skip a second entry point of the same name.
        loaded = []
        for point in importlib.metadata.entry_points(group=PROJECT):
            package = point.dist.name if point.dist else point.value
            if package == PROJECT or os.environ.get(SWITCH, "0") in ("", "0"):
                loaded.append((package, point))
        loaded.sort(key=lambda pair: (pair[0] != PROJECT, pair[0]))
        # Recipes come last, so that one package's recipe may name another's components.
        for stage in (self._add_components, self._add_recipes):
            for package, point in loaded:
                provider = package if package == PROJECT else f"{package} ({point.value})"
                try:
                    if provider not in self.failures:
                        stage(point.load(), provider)
                except (Exception, SystemExit) as error:
                    if package == PROJECT:
                        raise
                    self.failures[provider] = f"{type(error).__name__}: {error}"
                    warnings.warn(f"The plugin {provider} failed: {self.failures[provider]}", stacklevel=2)

    def find_component(self, name: str) -> Any:
        return self._find(self.components, name, "component")

    def find_recipe(self, name: str) -> Recipe:
        return self._find(self.recipes, _recipe_key(name), "recipe")  # type: ignore[no-any-return]

    def _add_components(self, module: object, provider: str) -> None:
        for name, member in vars(module).items():
            is_marked = isinstance(getattr(member, f"{PROJECT}_impl", None), dict)
            if is_marked and name not in _PROVIDER_HOOKS:
                raise PluginError(f"{name} in {provider} is not a hook. {suggest(name, _PROVIDER_HOOKS)}")
        if not any(hasattr(module, hook) for hook in _PROVIDER_HOOKS):
            raise PluginError(f"{provider} has neither dtcore_components() nor dtcore_recipes().")
        components = list(getattr(module, "dtcore_components", list)())
        for component in components:
            hooks_of(component)
        for component in components:
            _offer(self.components, name_of(component), Entry(component, provider))

    def _add_recipes(self, module: object, provider: str) -> None:
        offered = getattr(module, "dtcore_recipes", list)()
        if isinstance(offered, dict):
            offered = [recipe.replace(name=name) for name, recipe in offered.items()]
        for recipe in offered:
            if not recipe.name:
                raise PluginError(f"A recipe of {provider} has no name. Give it one with replace(name=...).")
            _offer(self.recipes, _recipe_key(recipe.name), Entry(recipe, provider))

    def _find(self, entries: dict[str, list[Entry]], name: str, what: str) -> Any:
        found = entries.get(name)
        if not found:
            failed = "".join(f" The plugin {who} failed: {why}" for who, why in self.failures.items())
            raise RecipeError(f"There is no {what} {name!r}. {suggest(name, entries)}{failed}")
        if len(found) > 1:
            providers = " and ".join(entry.provider for entry in found)
            raise PluginError(f"The {what} {name!r} is provided by both {providers}. Rename or remove one.")
        return found[0].item


def _recipe_key(name: str) -> str:
    return name.lower().replace(".", "").replace("-", "_")


def _offer(entries: dict[str, list[Entry]], name: str, entry: Entry) -> None:
    rivals = entries.setdefault(name, [])
    if not any(rival.item is entry.item for rival in rivals):
        rivals.append(entry)


_loading = threading.RLock()


@functools.cache
def _shared() -> tuple[Registry, list[bool]]:
    return Registry(), []


def registry() -> Registry:
    """The registry of installed plugins, loaded when first used. A plugin may use it while it is imported."""
    with _loading:
        shared, started = _shared()
        if not started:
            started.append(True)
            try:
                shared.load_entry_points()
            except BaseException:
                _shared.cache_clear()
                raise
        return shared


def component(given: Any) -> Any:
    """The component instance for its text, its class or itself."""
    if isinstance(given, str):
        return parse_component(given, lambda name: registry().find_component(name))
    hooks_of(given)
    return configure(given) if isinstance(given, type) else given
