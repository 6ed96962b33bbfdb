"""From an estimator's parameters to a recipe, and components' parameters under scikit-learn's names."""

import functools
from collections.abc import Iterator
from typing import Any

import attrs

from dtcore.errors import RecipeError, suggest
from dtcore.hooks.components import configure, name_of, parameters_of
from dtcore.recipes import LIST_SLOTS, Recipe, component
from dtcore.recipes.registry import read_components


def held_by(slot: str, given: Any) -> Any:
    """The component for a slot's parameter, or for a list slot a tuple of them."""
    return read_components(given) if slot in (*LIST_SLOTS, "add") else component(given)


def build_recipe(base: Recipe, slots: dict[str, Any]) -> Recipe:
    """The recipe with these slots replaced, and the components of the slot "add" added."""
    changes = tuple((slot, held_by(slot, given)) for slot, given in slots.items())
    if not changes:
        return base
    try:
        hash((base, changes))
    except TypeError:
        return _changed.__wrapped__(base, changes)
    return _changed(base, changes)


# A new recipe builds its plugin manager, which takes longer than a small fit.
@functools.lru_cache(maxsize=256)
def _changed(base: Recipe, changes: tuple[tuple[str, Any], ...]) -> Recipe:
    slots = dict(changes)
    added = slots.pop("add", ())
    return base.replace(**slots).add(*added)


def nested_parameters(prefix: str, held: Any) -> Iterator[tuple[str, Any]]:
    """Those of a component, and of the components that it holds, as `criterion__impurity__q`."""
    if attrs.has(type(held)):
        for name, value in parameters_of(held).items():
            yield f"{prefix}__{name}", value
            yield from nested_parameters(f"{prefix}__{name}", value)


def with_parameter(held: Any, path: str, value: Any) -> Any:
    """A copy of a component, or of a tuple of them, with a new value at a path such as `impurity__q`."""
    name, _, rest = path.partition("__")
    if isinstance(held, tuple):
        # A member goes by its name, which may be left out if no other has the parameter.
        owners = [at for at, one in enumerate(held) if _answers_to(one, name, rest)]
        if len(owners) != 1:
            known = [f"{name_of(one)}__{parameter}" for one in held for parameter in parameters_of(one)]
            known += [] if owners else [parameter for one in held for parameter in parameters_of(one)]
            many = "More than one" if owners else "No"
            raise RecipeError(f"{many} component in the slot has {path!r}. {suggest(path, known)}")
        [at] = owners
        return (*held[:at], with_parameter(held[at], path, value), *held[at + 1 :])
    known_values = parameters_of(held)
    if rest and name == name_of(held) and name not in known_values:
        return with_parameter(held, rest, value)
    if name in known_values:
        value = with_parameter(component(known_values[name]), rest, value) if rest else value
        if value is known_values[name]:
            return held
    elif inner := [key for key, _ in nested_parameters("", held) if key.endswith(f"__{path}")]:
        raise RecipeError(f"{name_of(held)} has no parameter {name!r}. End the key with {inner[0]}.")
    return configure(held, **{name: value})


def _answers_to(member: Any, name: str, rest: str) -> bool:
    return name in parameters_of(member) or (bool(rest) and name == name_of(member))
