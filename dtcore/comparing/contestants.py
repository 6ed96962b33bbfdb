"""One contestant's turn on one fold: a recipe's, or a scikit-learn estimator's."""

import contextlib
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

import attrs
import numpy as np
from numba.core import event
from numpy.typing import NDArray

from dtcore.arrays import Floats, Ints
from dtcore.comparing.problem import Problem, split
from dtcore.data import Table, encode, encode_target, label_array
from dtcore.errors import DataError, DtcoreError, RecipeError
from dtcore.recipes.recipe import Recipe


class Outcome(NamedTuple):
    """What a fitted contestant said of the held-out rows."""

    predicted: NDArray[Any]
    probabilities: Floats
    """[row, class of the problem], or empty if no metric needs them."""
    leaves: float
    seconds: float
    fitted: Any = None


@attrs.frozen(eq=False)
class Arena:
    """All that a worker needs of a data set."""

    problem: Problem
    folds: Ints
    """[repeat, row]"""
    given: Any = None
    """X as the caller gave it, where an estimator takes part and can read it."""


@attrs.frozen(eq=False)
class Contestant:
    learner: Any
    task: str
    options: dict[str, Any]
    """Options of a recipe's fit, in place of the data set's."""

    def play(self, arena: Arena, repeat: int, fold: int, *, probabilities: bool, keep: bool) -> Outcome | str:
        """The outcome, or why there is none."""
        problem = arena.problem
        play = self._play_recipe if isinstance(self.learner, Recipe) else self._play_estimator
        try:
            if (self.task == "regression") != (problem.dataset.target.kind == "numeric"):
                raise RecipeError(f"It does {self.task}, and the other contestants do not.")
            outcome = play(arena, *split(arena.folds[repeat], fold), probabilities)
        except (Exception, SystemExit) as error:
            return describe(error)
        return outcome if keep else outcome._replace(fitted=None)

    def _play_recipe(self, arena: Arena, train: Ints, test: Ints, wanted: bool) -> Outcome:
        problem = arena.problem
        with _stopwatch() as times:
            tree = problem.fit(self.learner, train, **self.options)
        rows = problem.dataset.table.take(test)
        probabilities = _by_class(tree.predict_proba(rows), tree.classes, problem) if wanted else np.empty(0)
        return Outcome(problem.predict(tree, rows), probabilities, tree.n_leaves, max(sum(times), 0), tree)

    def _play_estimator(self, arena: Arena, train: Ints, test: Ints, wanted: bool) -> Outcome:
        from sklearn.base import clone

        problem, estimator = arena.problem, clone(self.learner)
        unseeded = [
            name
            for name, seed in estimator.get_params().items()
            if name.endswith("random_state") and seed is None
        ]
        estimator.set_params(**dict.fromkeys(unseeded, problem.options["seed"] % 2**32))
        target, y = problem.dataset.target, problem.dataset.y[train]
        X, rows = _inputs(arena, estimator, train, test)
        options = {} if problem.weights is None else {"sample_weight": problem.weights[train]}
        labels = label_array(target.categories)[y] if target.categories else y
        with _stopwatch() as times:
            estimator.fit(X, labels, **options)
        predicted, probabilities = encode_target(estimator.predict(rows), target), np.empty(0)
        if len(predicted) != len(test) or (predicted < 0 if target.categories else np.isnan(predicted)).any():
            raise DataError("It did not predict one of the target's values for each row.")
        if wanted:
            probabilities = _by_class(estimator.predict_proba(rows), estimator.classes_, problem)
        return Outcome(predicted, probabilities, _leaves(estimator), max(sum(times), 0), estimator)


def describe(error: BaseException) -> str:
    """An error on one line."""
    message = " ".join(str(error).split())
    return message if isinstance(error, DtcoreError) else f"{type(error).__name__}: {message}"


@contextlib.contextmanager
def _stopwatch() -> Iterator[list[float]]:
    """Times whose sum leaves out compiling and loading kernels, which whoever goes first would pay."""
    times = [-time.perf_counter()]
    with event.install_timer("numba:compiler_lock", lambda seconds: times.append(-seconds)):
        yield times
    times.append(time.perf_counter())


def _by_class(probabilities: Floats, classes: Any, problem: Problem) -> Floats:
    spread = np.zeros((len(probabilities), len(problem.classes)))
    spread[:, encode_target(list(classes), problem.dataset.target)] = probabilities
    return spread


def _leaves(estimator: Any) -> float:
    """Of a tree, also inside a pipeline or a search, or of all the trees of an ensemble. Otherwise NaN."""
    if hasattr(estimator, "get_n_leaves"):
        return float(estimator.get_n_leaves())
    if hasattr(estimator, "steps"):
        return _leaves(estimator.steps[-1][1])
    if hasattr(estimator, "best_estimator_"):
        return _leaves(estimator.best_estimator_)
    members = getattr(estimator, "estimators_", [])
    return sum(map(_leaves, getattr(members, "flat", members))) or np.nan


def _inputs(arena: Arena, estimator: Any, train: Ints, test: Ints) -> tuple[Any, Any]:
    """The rows to learn from and the rows to predict, in a form that scikit-learn can index."""
    from sklearn.pipeline import Pipeline
    from sklearn.utils import _safe_indexing

    from dtcore.sklearn.base import TreeEstimator

    problem = arena.problem
    if arena.given is not None:
        X, rows = (_safe_indexing(arena.given, problem.positions[part]) for part in (train, test))
        return X, rows
    learned, held_out = problem.dataset.table.take(train), problem.dataset.table.take(test)
    parts = (estimator, *estimator.get_params().values())
    form = _frame if any(isinstance(part, Pipeline | TreeEstimator) for part in parts) else _one_hot
    return form(learned, learned), form(held_out, learned)


def _frame(table: Table, learned: Table) -> Any:
    import polars as pl

    series = []
    for column, cells in zip(learned.columns, encode(table, learned.columns).cells.T, strict=True):
        values = pl.Series(column.name, cells, nan_to_null=True)
        if column.kind == "categorical":
            texts = list(map(str, column.categories))
            values = pl.Series(column.name, texts, pl.Enum(texts)).gather(values.cast(pl.UInt32))
        series.append(values)
    return pl.DataFrame(series)


def _one_hot(table: Table, learned: Table) -> Floats:
    blocks = [
        cells[:, None] == np.arange(len(column.categories))
        if column.kind == "categorical"
        else cells[:, None]
        for column, cells in zip(learned.columns, encode(table, learned.columns).cells.T, strict=True)
    ]
    return np.hstack(blocks, dtype=np.float64)
