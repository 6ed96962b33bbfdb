"""A forest's fit: prepare the data, grow the trees, and judge them out of bag."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from dtcore.arrays import Floats, Ints
from dtcore.builder.fit import UNSETTLED_WEIGHTS, begin
from dtcore.builder.progress import counting
from dtcore.data import Dataset, prepare
from dtcore.data.sources import open_source
from dtcore.data.table import as_keys
from dtcore.errors import DataError, RecipeError
from dtcore.hooks.context import Context
from dtcore.models.forest import scoring
from dtcore.models.forest.bags import Bags
from dtcore.models.forest.growing import bags_of, count_workers, grow_here, grow_on_workers
from dtcore.models.forest.packing import PackedTrees
from dtcore.models.forest.prediction import ForestPredictor
from dtcore.models.forest.settings import Settings
from dtcore.recipes.limits import LIMITS, with_limits
from dtcore.targets import Classes, Numbers, Target

_POSITION = "\0position"


def prepare_rows(settings: Settings, X: Any, y: Any, **options: Any) -> tuple[Dataset, Ints | None]:
    """The data set and, if rows are to be judged out of bag, `[row of X]`: its place there, or -1."""
    task = options.pop("task", None) or settings.task
    if settings.task not in (None, task):
        raise RecipeError(f"This recipe is for {settings.task}, so it cannot take task={task!r}.")
    if not settings.out_of_bag:
        return prepare(X, y, task=task, **options), None
    X = list(X) if hasattr(X, "__next__") else X
    extra, places = options.pop("extra", None), np.full(open_source(X).n_rows, -1)
    extra = extra if isinstance(extra, Mapping) else {key: key for key in as_keys(extra)}
    # As an extra column, the positions lose the rows that `prepare` drops.
    dataset = prepare(X, y, task=task, extra={**extra, _POSITION: np.arange(len(places))}, **options)
    places[dataset.extra.pop(_POSITION).astype(np.intp)] = np.arange(len(dataset))
    return dataset, places


def fit_trees(
    settings: Settings,
    dataset: Dataset,
    places: Ints | None = None,
    *,
    progress: bool = False,
    **options: Any,
) -> tuple[PackedTrees, scoring.OutOfBag | None]:
    """The options are those of `Recipe.fit` that are not about the columns."""
    recipe = settings.recipe_for("classification" if dataset.target.categories else "regression")
    recipe = with_limits(recipe, **{name: options.pop(name, None) for name in LIMITS})
    recipe.check(len(dataset.target.categories))
    if dataset.weights_are is None:  # a forest's draws always depend on it
        raise DataError(UNSETTLED_WEIGHTS)
    recipe = settings.fair_to(dataset, recipe)
    n_trees, n_jobs = settings.n_trees, options.get("n_jobs")
    with (
        begin(recipe, dataset, n_trees, settings.bins, **options) as context,
        counting(n_trees, progress) as report,
    ):
        bags = bags_of(context, settings)
        if n_workers := count_workers(n_jobs):
            packed = grow_on_workers(recipe, dataset, settings, options, n_workers, report)
        else:
            packed = grow_here(context, bags, range(n_trees), report)
    trees = PackedTrees(packed)
    if not settings.out_of_bag:
        return trees, None
    places = np.arange(len(dataset)) if places is None else places
    return trees, _out_of_bag(trees, bags, context, places, settings.out_of_bag == "importances", n_jobs)


def _estimates_y(target: Target, dataset: Dataset) -> bool:
    """Medians do, as means do. A plugin's own kind of target may estimate anything."""
    if not isinstance(target, Numbers):
        return type(target) is Classes
    y = dataset.y.reshape(len(dataset), -1).T
    return len(target.outputs) <= len(y) and np.array_equal(target.quantities, y, equal_nan=True)


def _out_of_bag(
    trees: PackedTrees, bags: Bags, context: Context, places: Ints, shuffles: bool, n_jobs: int | None
) -> scoring.OutOfBag:
    dataset, target, predictor = context.dataset, context.target, ForestPredictor(trees)
    asked = np.zeros((len(trees), len(dataset)), np.bool_)
    for tree, own in enumerate(asked):
        own[bags.left_out(tree)] = True
    n_trees: Ints = asked.sum(axis=0)
    judged = n_trees.nonzero()[0]
    y, weights = dataset.y[judged], None if dataset.weights is None else dataset.weights[judged]

    def predict(cells: Floats) -> Floats:
        return predictor.sums(cells, asked, n_jobs)[judged] / n_trees[judged, None]

    def score(outputs: Floats) -> float:
        if dataset.target.categories:
            return scoring.accuracy(outputs, y, weights, target.costs)
        return scoring.r_squared(outputs, y, weights)

    cells, importances = dataset.cells(), None
    outputs, has_score = predict(cells), _estimates_y(target, dataset) and len(judged) > 0
    if shuffles and has_score:
        importances = scoring.falls_when_shuffled(
            lambda own: score(predict(own)), cells, context.columns, predictor.needed, 1, context.seed
        )
    by_row = np.full((len(dataset) + 1, outputs.shape[1]), np.nan)  # the last is for rows that were not used
    by_row[judged] = outputs
    return scoring.OutOfBag(
        score(outputs) if has_score else None, by_row[places], np.append(n_trees, 0)[places], importances
    )
