"""dtcore's own learners: a recipe, or a forest or a rule set that is still to be fitted."""

import contextlib
import warnings
from collections.abc import Sized
from typing import Any

from dtcore.builder.fit import fit
from dtcore.data import Dataset
from dtcore.data.dataset import Task
from dtcore.errors import DtcoreError
from dtcore.models.forest import Forest
from dtcore.recipes.recipe import Recipe
from dtcore.targets import Classes, Numbers, Target
from dtcore.tree import Model

Learner = Recipe | Model


def fit_learner(learner: Any, dataset: Dataset, **options: Any) -> Any:
    """The options are those of `Recipe.fit` that are not about the columns."""
    return (
        fit(learner, dataset, **options) if isinstance(learner, Recipe) else learner._fit(dataset, **options)
    )


def task_of(learner: Learner) -> Task | None:
    """None if the target decides."""
    if isinstance(learner, Forest):
        recipe = learner.settings.own_recipe
        return None if recipe is None else recipe.task
    return learner.task if isinstance(learner, Recipe) else "classification"


def own_target(recipe: Recipe, rows: Dataset, seed: int) -> Target | None:
    """The target that a component brings to a fit on these rows, if it has a loss of its own."""
    if "dtcore_target" not in (hooks := recipe.hooks).answered:
        return None
    with warnings.catch_warnings(action="ignore"):  # the fit has given them
        target = hooks.target(hooks.prepare(rows, seed))
    return None if type(target) in (Classes, Numbers) else target


def predicted_in_place_of_y(learner: Any, rows: Dataset) -> str | None:
    """The name of what it predicts, such as an effect or a quantile, if that is no estimate of y itself."""
    recipe = learner.settings.own_recipe if isinstance(learner, Forest) else learner
    with contextlib.suppress(DtcoreError):  # its fits will meet that fault, and report it
        target = own_target(recipe, rows, 0) if isinstance(recipe, Recipe) else None
        if target is not None and target.outputs not in ((), rows.target_names):
            return target.outputs[0]
    return None


def n_leaves_of(model: Any) -> int:
    """A rule set's rules and its default stand for leaves."""
    return len(model) + 1 if isinstance(model, Sized) else int(model.n_leaves)
