"""What a forest is told before it sees any data, and the recipe that this gives its trees."""

import functools
from typing import Any

import attrs

from dtcore.data.dataset import Dataset, Task
from dtcore.errors import RecipeError
from dtcore.hooks.components import class_of, configure, has_hooks, name_of
from dtcore.hooks.parameters import flag, number, option
from dtcore.hooks.traits import Trait, traits_of
from dtcore.limits import MAX_TREES
from dtcore.recipes import Recipe, component, resolve_recipe

BINS = 64
"""Unless a forest is exact, a node cuts a column only between this many bins, which span the node's own values."""

MANY_CATEGORIES = 20
"""With more, a column's best grouping wins by chance so often that it must be charged."""


@functools.cache
def default_recipe(task: Task) -> Recipe:
    """Breiman's trees: two branches at each test, and no pruning."""
    classes = Recipe(
        name="forest",
        criterion="gini",
        numeric_split="threshold",
        categorical_split="quick_subset",
        missing="best_branch",
        leaf="frequency",
        extras=["identifiers"],
    )
    if task == "classification":
        return classes
    return classes.replace(name="forest", criterion="squared_error", stopping=["min_split(5)"], leaf="mean")


def _has_many_categories(dataset: Dataset) -> bool:
    columns = dataset.table.columns
    return any(own.kind == "categorical" and len(own.categories) > MANY_CATEGORIES for own in columns)


def _as_recipe(given: Any) -> Any:
    if given is None or isinstance(given, dict):
        return given
    if has_hooks(class_of(given)):
        return (
            default_recipe("classification").replace(criterion=given).criterion
        )  # which refuses any other part
    return resolve_recipe(given)


@attrs.frozen
class Settings:
    """The arguments of `Forest`, checked."""

    recipe: Any = attrs.field(default=None, converter=_as_recipe)
    """A Recipe, a criterion or None. A saved forest's is text by slot, which is not read unless it is fitted again."""
    n_trees: int = number(100, least=1, most=MAX_TREES, whole=True)
    max_columns: Any = "auto"
    random_cuts: bool = flag(False)
    bootstrap: bool = flag(True)
    sample_share: float = number(1.0, least=0, most=1)
    exact: bool = flag(False)
    out_of_bag: bool | str = option(False, True, "importances")

    @classmethod
    def checked(cls, **given: Any) -> "Settings":
        try:
            settings = cls(**given)
        except ValueError as error:
            raise RecipeError(str(error)) from None
        if not settings.sample_share:
            raise RecipeError("sample_share must be above 0.")
        if settings.out_of_bag and not settings.bootstrap and settings.sample_share == 1:
            raise RecipeError("No row is out of bag. Give bootstrap=True, or a sample_share below 1.")
        if settings.max_columns not in (None, "auto"):
            settings._column_rule()
        return settings

    @property
    def bins(self) -> int:
        """0 for no limit."""
        return 0 if self.exact else BINS

    @property
    def own_recipe(self) -> Recipe | None:
        """None if the target is to decide between the default recipes."""
        if self.recipe is None or isinstance(self.recipe, Recipe | dict):
            return Recipe(**self.recipe) if isinstance(self.recipe, dict) else self.recipe
        if Trait.EITHER_TASK in (traits := traits_of(self.recipe)):
            return None
        return self._default("regression" if Trait.REGRESSION in traits else "classification")

    @property
    def task(self) -> Task | None:
        return None if (recipe := self.own_recipe) is None else recipe.task

    def recipe_for(self, task: Task) -> Recipe:
        """The recipe that each tree is grown by. `task` is that of the target."""
        recipe = base = self.own_recipe or self._default(task)
        if self.random_cuts:
            groups = (
                "random_subset"
                if name_of(base.categorical_split) == "quick_subset"
                else base.categorical_split
            )
            recipe = recipe.replace(numeric_split="random_cuts", categorical_split=groups)
        has_rule = any(name_of(one) == "random_columns" for one in recipe.components)
        if self.max_columns is not None and not (has_rule and self.max_columns == "auto"):
            others = [one for one in recipe.stopping if name_of(one) != "random_columns"]
            recipe = recipe.replace(stopping=[*others, self._column_rule()])
        return recipe.replace(name=base.name)

    def fair_to(self, dataset: Dataset, recipe: Recipe) -> Recipe:
        """The trees' recipe, with `fair_cuts` if `quick_subset` would have many categories to group."""
        if (
            self.max_columns is None
            or name_of(recipe.categorical_split) != "quick_subset"
            or any(name_of(one) in ("fair_columns", "fair_cuts") for one in recipe.components)
            or not _has_many_categories(dataset)
            or not _has_many_categories(recipe.hooks.prepare(dataset, 0))  # which leaves out identifiers
        ):
            return recipe
        return recipe.add("fair_cuts").replace(name=recipe.name)

    def _default(self, task: Task) -> Recipe:
        return (
            default_recipe(task)
            if self.recipe is None
            else default_recipe(task).replace(criterion=self.recipe)
        )

    def _column_rule(self) -> Any:
        try:
            return configure(component("random_columns"), self.max_columns)
        except RecipeError as error:
            raise RecipeError(str(error).replace("random_columns", "max_columns", 1)) from None
