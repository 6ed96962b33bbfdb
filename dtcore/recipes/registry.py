"""Finds components and recipes by name. A model changes only if its recipe names what was found."""

from __future__ import annotations

import importlib.metadata
import os
import sys
import threading
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from dtcore.errors import PluginError, RecipeError, suggest
from dtcore.hooks.components import configure, hooks_of, name_of, slot_of
from dtcore.hooks.markers import PROJECT
from dtcore.recipes.providers import components_of, describe, recipes_of, run_file
from dtcore.recipes.text import parse_component, parse_components

if TYPE_CHECKING:
    from dtcore.recipes.recipe import Recipe

SWITCH = "DTCORE_NO_PLUGINS"
"""The environment variable that turns installed plugins from outside off."""


class Entry(NamedTuple):
    """A component's class or a recipe, and the package or file that provides it."""

    item: Any
    package: str
    module: str | None = None

    @property
    def provider(self) -> str:
        return (
            self.package if self.package == PROJECT or not self.module else f"{self.package} ({self.module})"
        )


class Registry:
    """The names that providers offer. A name offered twice is an error when it is asked for."""

    def __init__(self) -> None:
        self.components: dict[str, list[Entry]] = {}
        self.recipes: dict[str, list[Entry]] = {}
        self.failures: dict[str, str] = {}
        """Why each provider that could not be loaded failed."""
        # pluggy's own loader would silently skip a second entry point of the same name.
        points = importlib.metadata.entry_points(group=PROJECT)
        found = [
            Entry(point, point.dist.name if point.dist else point.value, point.value) for point in points
        ]
        is_on = os.environ.get(SWITCH, "").lower() in ("", "0", "false", "no")
        self._waiting = sorted(
            (one for one in found if is_on or one.package == PROJECT), key=lambda one: one[1:]
        )
        self._is_loading = False

    def load(self) -> None:
        """Load the entry points. One whose module is half-way through its own import waits its turn."""
        if self._is_loading or not self._waiting:
            return
        ready = [source for source in self._waiting if not _is_being_imported(source.item.module)]
        self._waiting, self._is_loading = [one for one in self._waiting if one not in ready], True
        try:
            for source in (one for one in ready if one.package == PROJECT):
                self._add_components(source, source.item.load())
                self._add_recipes(source, source.item.load())
            self._load_outside([one for one in ready if one.package != PROJECT])
        finally:
            self._is_loading = False

    def _load_outside(self, sources: list[Entry]) -> None:
        # Recipes come last, so that one package's recipe may name another's components.
        for add in (self._add_components, self._add_recipes):
            for source in sources:
                try:
                    if source.provider not in self.failures:
                        add(source, source.item.load())
                except (Exception, SystemExit) as error:
                    self._withdraw(source)
                    self.failures[source.provider] = describe(error)
                    warnings.warn(f"The plugin {source.provider} failed: {describe(error)}", stacklevel=2)

    def add_file(self, path: Path) -> list[str]:
        """Add what a file offers, in place of what it offered before. If that fails, nothing changes."""
        source, module = Entry(None, str(path)), run_file(path)
        before = self.components, self.recipes
        try:
            self._withdraw(source)
            names = self._add_components(source, module) + self._add_recipes(source, module)
            if not names:
                raise PluginError("It defines no component and no recipe.")
        except Exception as error:
            self.components, self.recipes = before
            raise PluginError(f"The plugin {path} failed: {describe(error)}") from error
        return names

    def find_component(self, name: str) -> Any:
        return self._find(self.components, name, "component")

    def find_recipe(self, name: str) -> Recipe:
        if recipe_key(name) not in self.recipes and (own := name.partition("(")[0]) in self.components:
            raise RecipeError(f"There is no recipe {name!r}. {how_to_use(self.components[own][0].item)}")
        return self._find(self.recipes, recipe_key(name), "recipe")  # type: ignore[no-any-return]

    def _add_components(self, source: Entry, module: object) -> list[str]:
        offered = [(name_of(cls), cls) for cls in components_of(module, source.module is None)]
        return self._offer(self.components, offered, source, "component")

    def _add_recipes(self, source: Entry, module: object) -> list[str]:
        offered = [(recipe_key(str(one.name)), one) for one in recipes_of(module, source.module is None)]
        return self._offer(self.recipes, offered, source, "recipe")

    def _offer(
        self, entries: dict[str, list[Entry]], offered: list[tuple[str, Any]], source: Entry, what: str
    ) -> list[str]:
        added = []
        for name, item in offered:
            if all(rival.item != item for rival in entries.get(name, [])):
                entries.setdefault(name, []).append(source._replace(item=item))
                added.append(name)
                if source.module is None:  # a file was asked for just now, so its clash is reported now
                    self._find(entries, name, what)
        return added

    def _withdraw(self, source: Entry) -> None:
        self.components, self.recipes = (
            {
                name: kept
                for name, all_ in entries.items()
                if (kept := [e for e in all_ if e[1:] != source[1:]])
            }
            for entries in (self.components, self.recipes)
        )

    def _find(self, entries: dict[str, list[Entry]], name: str, what: str) -> Any:
        found = entries.get(name)
        if not found:
            failed = "".join(f" The plugin {who} failed: {why}" for who, why in self.failures.items())
            raise RecipeError(f"There is no {what} {name!r}. {suggest(name, entries)}{failed}")
        if len(found) > 1:
            providers = " and ".join(entry.provider for entry in found)
            raise PluginError(f"The {what} {name!r} is provided by both {providers}. Rename or remove one.")
        return found[0].item


def _is_being_imported(module: str) -> bool:
    return bool(getattr(getattr(sys.modules.get(module), "__spec__", None), "_initializing", False))


def how_to_use(member: object) -> str:
    """A sentence to end an error with, where a component was given in place of a recipe."""
    return f"{name_of(member)} is a component: put it in a recipe's slot {slot_of(member)!r}."


def recipe_key(name: str) -> str:
    """C4.5, c45 and C45 are one recipe."""
    return name.strip().lower().replace(".", "").replace("-", "_")


_lock = threading.RLock()
_shared: Registry | None = None


def registry() -> Registry:
    """The registry of installed plugins, loaded when first used. A plugin may use it while it is imported."""
    global _shared
    with _lock:
        shared = _shared = _shared or Registry()
        try:
            shared.load()
        except BaseException:
            _shared = None
            raise
        return shared


def reset_registry() -> None:
    """Forget plugin files, and look for installed plugins afresh when a name is next needed."""
    global _shared
    with _lock:
        _shared = None


def turn_plugins_off() -> None:
    """Leave out installed plugins from outside, here and in workers. Call it before `load_plugin`."""
    os.environ[SWITCH] = "1"
    reset_registry()


def load_plugin(path: str | os.PathLike[str]) -> list[str]:
    """Run a Python file, and register its components and recipes. Returns their names, components first.

    Without `dtcore_components()` or `dtcore_recipes()`, it offers those that it defines under public names.
    """
    with _lock:
        return registry().add_file(Path(os.path.expanduser(path)).resolve())  # noqa: PTH111  (never raises)


def component(given: Any) -> Any:
    """The component instance for its text, its class or itself."""
    if isinstance(given, str):
        return parse_component(given, registry().find_component)
    hooks_of(given)
    return configure(given) if isinstance(given, type) else given


def read_components(given: Any) -> tuple[Any, ...]:
    """The instances for a list slot: a list, one component, None, or text such as "[a, b(1)]" or "none"."""
    if isinstance(given, str):
        return parse_components(given, registry().find_component)
    several = given if isinstance(given, list | tuple) else [] if given is None else [given]
    return tuple(
        one
        for each in several
        for one in (read_components(each) if isinstance(each, str) else [component(each)])
    )
