"""dtcore's own learners: a recipe, or a forest or a rule set that is still to be fitted."""

from collections.abc import Sized
from typing import Any

from dtcore.builder.fit import fit
from dtcore.data import Dataset
from dtcore.data.dataset import Task
from dtcore.models.forest import Forest
from dtcore.recipes.recipe import Recipe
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


def n_leaves_of(model: Any) -> int:
    """A rule set's rules and its default stand for leaves."""
    return len(model) + 1 if isinstance(model, Sized) else int(model.n_leaves)
