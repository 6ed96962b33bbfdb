"""The recipes for someone who chooses none, and `dtcore.fit`."""

from __future__ import annotations

import inspect
from typing import TYPE_CHECKING, Any

from dtcore.recipes.limits import LIMITS, with_limits
from dtcore.recipes.recipe import Recipe
from dtcore.recipes.registry import registry

if TYPE_CHECKING:
    from dtcore.data.dataset import Task
    from dtcore.tree import Tree

DEFAULT_RECIPES = {"classification": "auto", "regression": "auto_regression"}


def default_recipe(task: Task) -> Recipe:
    return registry().find_recipe(DEFAULT_RECIPES[task])


def fit(X: Any, y: Any, *, task: Task | None = None, **options: Any) -> Tree:
    """Learn a tree that tunes itself: by `AUTO` for classes, and by `AUTO_REGRESSION` for numbers.

    Text, booleans, declared categories and up to 10 whole numbers are classes, unless `task` says otherwise.
    `tree.recipe["name"]` says which was used. The options are those of `Recipe.fit`.
    """
    from dtcore.builder.fit import fit as fit_dataset
    from dtcore.data import prepare
    from dtcore.data.sources import dask_client

    inspect.signature(Recipe.fit).bind(None, X, y, **options)  # refuses an unknown option
    reading = {name: options.pop(name) for name in inspect.signature(prepare).parameters if name in options}
    limits = {name: options.pop(name, None) for name in LIMITS}

    def recipe_for(found: Task) -> Recipe:
        return with_limits(default_recipe(found), **limits)

    if (client := dask_client(X)) is not None:
        from dtcore.cluster.frames import fit_frame

        return fit_frame(recipe_for, client, X, y, task=task, **reading, **options)
    dataset = prepare(X, y, task=task, **reading)
    recipe = recipe_for("classification" if dataset.target.categories else "regression")
    return fit_dataset(recipe, dataset, **options)
