"""What the registry holds, in words."""

import inspect
from typing import Any, NamedTuple

import attrs

from dtcore.hooks.components import default_of, fields_of, slot_of, text_of_value
from dtcore.recipes.recipe import SLOTS
from dtcore.recipes.registry import registry


class Listing(NamedTuple):
    """One provider's offer. Where two offer one name, it is listed twice."""

    name: str
    slot: str
    """For a recipe, "recipe"."""
    parameters: str
    """With their defaults, as component text spells them: "confidence=0.25, raising=True"."""
    summary: str
    """The first paragraph of its docstring on one line; for a recipe, its components."""
    package: str
    """Or the path of a plugin file."""


def list_components() -> list[Listing]:
    """Every registered component, by slot and then by name."""
    listings = [
        Listing(name, slot_of(entry.item), _parameters(entry.item), _summary(entry.item), entry.package)
        for name, entries in registry().components.items()
        for entry in entries
    ]
    return sorted(listings, key=lambda listing: (SLOTS.index(listing.slot), listing))


def list_recipes() -> list[Listing]:
    """Every registered recipe, the built-in ones first."""
    return [
        Listing(name, "recipe", "", str(entry.item), entry.package)
        for name, entries in registry().recipes.items()
        for entry in entries
    ]


def plugin_failures() -> dict[str, str]:
    """Why each installed plugin that could not be loaded failed."""
    return dict(registry().failures)


def _parameters(cls: type) -> str:
    def text(field: "attrs.Attribute[Any]") -> str:
        default = default_of(field)
        return field.alias if default is attrs.NOTHING else f"{field.alias}={text_of_value(default)}"

    return ", ".join(map(text, fields_of(cls)))


def _summary(cls: type) -> str:
    return " ".join(inspect.cleandoc(cls.__doc__ or "").split("\n\n")[0].split())
