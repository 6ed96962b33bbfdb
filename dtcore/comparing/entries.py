"""From the arguments of `compare` to named models and data sets."""

import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from dtcore.comparing.learners import Learner, task_of
from dtcore.comparing.models import FoldedDataset, Model
from dtcore.comparing.problem import COLUMN_OPTIONS, FIT_OPTIONS, Problem
from dtcore.comparing.weighting import ESTIMATOR_OPTIONS
from dtcore.data import Table
from dtcore.data.dataset import Task
from dtcore.data.libraries import library_of
from dtcore.errors import DataError, DataTypeError, suggest
from dtcore.files import read_table
from dtcore.hooks.components import class_of, has_hooks
from dtcore.recipes import SLOTS, Recipe, resolve_recipe


def name_models(given: Any) -> dict[str, Model]:
    if isinstance(given, list | tuple) and given and isinstance(given[0], str | os.PathLike | Recipe):
        first = resolve_recipe(given[0])
        given = [_named_by_changes(one, first) for one in given]
    return {name: _model(one) for name, one in _named(given, "contestant", model_name).items()}


def _named_by_changes(given: Any, first: Recipe) -> Any:
    """A recipe with no name is called by the slots in which it differs from the first, as in a grid."""
    if not isinstance(given, Recipe) or given.name or given == first:
        return given
    changes = {slot: [getattr(given, slot)] for slot in SLOTS if getattr(given, slot) != getattr(first, slot)}
    [variant] = first.grid(**changes).values()
    return variant


def task_of_most(models: dict[str, Model]) -> Task | None:
    """Whichever most models do, or None if all do either. The models that do the other will fail."""
    if not (tasks := [one.task for one in models.values() if one.task]):
        return None
    return "regression" if 2 * tasks.count("regression") > len(tasks) else "classification"


def name_datasets(given: Any) -> dict[str, Any]:
    return _named([given] if isinstance(given, tuple) else given, "data set", _data_name)


def short_name(path: str | os.PathLike[str]) -> str:
    """A file's name without its folder and suffixes."""
    return Path(Path(path).name.removesuffix(".gz")).stem


def build_dataset(
    given: Any,
    task: Task | None,
    options: dict[str, Any],
    *,
    folds: int,
    seeds: list[int],
    for_estimators: bool,
) -> FoldedDataset:
    """Read and check one data set, and assign its rows to folds once for each seed."""
    if isinstance(given, str | os.PathLike):
        given = read_table(given)
    if isinstance(given, Table):
        given = given, given.names[-1]
    if not isinstance(given, tuple | list) or len(given) not in (2, 3):
        raise DataTypeError("A data set is (X, y), (X, y, options), a Table or a path.")
    X, y, own = given if len(given) == 3 else (*given, None)
    X = read_table(X) if isinstance(X, str | os.PathLike) else X
    options = options | checked_options(own or {}, COLUMN_OPTIONS + FIT_OPTIONS)
    problem = Problem.of(X, y, task, **options)
    if problem.times is not None and len(seeds) > 1:
        raise DataError("Folds that follow time are always the same, so they cannot be repeated.")
    dealt = [problem.deal(folds, seed) for seed in seeds]
    reshaped = any(options.get(name) is not None for name in ("categorical", "ordinal", "feature_names"))
    return FoldedDataset(problem, dealt, _features(X, problem) if for_estimators and not reshaped else None)


def checked_options(options: Any, known: tuple[str, ...]) -> dict[str, Any]:
    if not isinstance(options, Mapping):
        raise DataTypeError(f"Options must be a dict, not a {type(options).__name__}.")
    for name in options.keys() - set(known):
        raise DataError(f"There is no option {name!r} here. {suggest(str(name), known)}")
    return dict(options)


def _features(X: Any, problem: Problem) -> Any:
    """The caller's frame or array with only its feature columns, or None if X is of another type."""
    columns = problem.dataset.table.columns
    if isinstance(X, np.ndarray) and X.ndim == 2:
        return X if X.shape[1] == len(columns) else X[:, [(c.origin or (0,))[0] for c in columns]]
    if library_of(X) not in ("pandas", "polars") or not hasattr(X, "shape") or len(X.shape) != 2:
        return None
    labels = {str(label): label for label in X.columns}
    return X[[labels[c.name] for c in columns]] if all(c.name in labels for c in columns) else None


def _named(given: Any, what: str, name_of: Callable[[Any], str]) -> dict[str, Any]:
    if isinstance(given, Mapping):
        pairs = [(str(name), one) for name, one in given.items()]
    else:
        pairs = [(name_of(one), one) for one in (given if isinstance(given, list | tuple) else [given])]
    if not pairs:
        raise DataError(f"A comparison needs at least one {what}.")
    return named_once(pairs)


def named_once(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """A dict in which a repeated name gets a number."""
    named: dict[str, Any] = {}
    for name, one in pairs:
        distinct, number = name, 1
        while distinct in named:
            number += 1
            distinct = f"{name} ({number})"
        named[distinct] = one
    return named


def model_name(given: Any) -> str:
    if isinstance(given, str | os.PathLike):
        return short_name(given) if Path(given).suffix.lower() == ".toml" else str(given)
    if isinstance(given, tuple) and given:
        return model_name(given[0])
    if isinstance(given, Learner) and not isinstance(given, Recipe):
        return given.kind
    return (given.name or "recipe") if isinstance(given, Recipe) else type(given).__name__


def _data_name(given: Any) -> str:
    return short_name(given) if isinstance(given, str | os.PathLike) else "data"


def _model(given: Any) -> Model:
    learner, options = given if isinstance(given, tuple) and len(given) == 2 else (given, {})
    if isinstance(learner, str | os.PathLike | Recipe) or has_hooks(class_of(learner)):
        recipe = resolve_recipe(learner)
        return Model(recipe, recipe.task, checked_options(options, FIT_OPTIONS))
    if isinstance(learner, Learner) and hasattr(learner, "fit"):
        return Model(learner, task_of(learner), checked_options(options, FIT_OPTIONS))
    if isinstance(learner, type) or not all(hasattr(learner, name) for name in ("fit", "get_params")):
        raise DataTypeError(
            f"A contestant is a recipe, a forest, a rule set or a scikit-learn estimator, not {learner!r}."
        )
    from sklearn.base import is_regressor

    task = "regression" if is_regressor(learner) else "classification"
    return Model(learner, task, checked_options(options, ESTIMATOR_OPTIONS))
