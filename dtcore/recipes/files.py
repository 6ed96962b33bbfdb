"""Recipes by name, and in TOML files."""

import os
from pathlib import Path
from typing import Any

from dtcore.errors import DataTypeError, RecipeError, suggest
from dtcore.hooks.components import class_of, has_hooks
from dtcore.recipes.recipe import LIST_SLOTS, SLOTS, Recipe
from dtcore.recipes.registry import how_to_use, registry

MAX_RECIPE_BYTES = 2**20
"""A recipe is a few lines. This stops a data file given by mistake from being read whole."""

_KEYS = ("name", "base", *SLOTS, "add")


def resolve_recipe(given: Recipe | str | os.PathLike[str]) -> Recipe:
    """A recipe from itself, its name, or the path of a TOML file."""
    if isinstance(given, Recipe):
        return given
    if has_hooks(class_of(given)):
        raise DataTypeError(f"A recipe was expected. {how_to_use(given)}")
    if not isinstance(given, str | os.PathLike):
        raise DataTypeError(f"A recipe is a Recipe, its name or a TOML file, not {type(given).__name__}.")
    if isinstance(given, str) and not given.lower().endswith(".toml") and not os.path.dirname(given):  # noqa: PTH120
        return registry().find_recipe(given)
    path = Path(os.path.expanduser(given))  # noqa: PTH111  (Path's own raises for an unknown user)
    try:
        return _from_table({"name": path.stem} | _read(path))
    except RecipeError as error:
        raise RecipeError(f"{path}: {error}") from None


def _read(path: Path) -> dict[str, Any]:
    import tomllib

    try:
        with path.open("rb") as file:
            data = file.read(MAX_RECIPE_BYTES + 1)
        if len(data) <= MAX_RECIPE_BYTES:
            return tomllib.loads(data.decode("utf-8-sig"))
    except OSError as error:
        raise RecipeError(f"{error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise RecipeError(f'It is not TOML in UTF-8, with lines like criterion = "gini": {error}') from None
    raise RecipeError(f"A recipe file may have at most {MAX_RECIPE_BYTES:,} bytes.")


def _from_table(table: dict[str, Any]) -> Recipe:
    for key, value in table.items():
        if key not in _KEYS:
            raise RecipeError(f"A recipe has no key {key!r}. {suggest(key, _KEYS)}")
        is_list = key in (*LIST_SLOTS, "add")
        if not all(
            isinstance(one, str) for one in (value if is_list and isinstance(value, list) else [value])
        ):
            raise RecipeError(f"{key} must be text in quotes{', or a list of it' * is_list}; got {value!r}.")
    name, base, added = table.pop("name"), table.pop("base", None), table.pop("add", [])
    if base is not None:
        recipe = registry().find_recipe(base).replace(**table)
    elif lacking := [slot for slot in SLOTS if slot not in (*table, *LIST_SLOTS)]:
        raise RecipeError(f'It lacks {", ".join(lacking)}. Give them, or start from a recipe: base = "c45".')
    else:
        recipe = Recipe(**table)
    return recipe.add(*([added] if isinstance(added, str) else added)).replace(name=name)
