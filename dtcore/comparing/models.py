"""Fits one of dtcore's learners or a scikit-learn estimator on one fold, and predicts the held-out rows."""

import contextlib
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

import attrs
import numpy as np
from numba.core import event
from numpy.typing import NDArray

from dtcore.arrays import Floats, Ints
from dtcore.comparing.learners import Learner, n_leaves_of
from dtcore.comparing.problem import Problem
from dtcore.comparing.weighting import cost_matrix, weight_arguments
from dtcore.data import Folds, Sample, Table, encode, encode_target, label_array
from dtcore.errors import DataError, DtcoreError, RecipeError
from dtcore.tree.decision import decide


class Outcome(NamedTuple):
    """A fitted model's predictions for the held-out rows, with its size and the time that it took to fit."""

    predicted: NDArray[Any]
    probabilities: Floats
    """[row, class of the problem], or empty if no metric needs them."""
    leaves: float
    seconds: float
    fitted: Any = None


@attrs.frozen(eq=False)
class FoldedDataset:
    """A data set and its folds: all the data that a worker needs."""

    problem: Problem
    folds: list[Folds]
    """One for each repeat."""
    given: Any = None
    """The caller's own frame or array of features, for estimators. If None, they get `problem`'s table."""


@attrs.frozen(eq=False)
class Model:
    """A recipe, a forest, a rule set or an estimator that is being compared."""

    learner: Any
    task: str | None
    options: dict[str, Any]
    """Options of its fits, in place of the data set's."""

    def run(
        self, data: FoldedDataset, repeat: int, fold: int, *, probabilities: bool, keep: bool
    ) -> Outcome | str:
        """Fit and predict one fold. A failure gives its message in place of an outcome."""
        problem = data.problem
        run = self._run_own if isinstance(self.learner, Learner) else self._run_estimator
        try:
            if self.task and (self.task == "regression") != (problem.dataset.target.kind == "numeric"):
                raise RecipeError(f"It does {self.task}, and the other contestants do not.")
            outcome = run(data, *data.folds[repeat].split(fold), probabilities)
        except (Exception, SystemExit) as error:
            return describe(error)
        return outcome if keep else outcome._replace(fitted=None)

    def _run_own(self, data: FoldedDataset, train: Sample, test: Sample, with_probabilities: bool) -> Outcome:
        problem = data.problem
        with _stopwatch() as times:
            fitted = problem.fit(self.learner, train, **self.options)
        rows = problem.dataset.table.take(test.rows)
        probabilities = (
            _by_class(fitted.predict_proba(rows), fitted.classes, problem)
            if with_probabilities
            else np.empty(0)
        )
        return Outcome(
            problem.predict(fitted, rows), probabilities, n_leaves_of(fitted), max(sum(times), 0), fitted
        )

    def _run_estimator(
        self, data: FoldedDataset, train: Sample, test: Sample, with_probabilities: bool
    ) -> Outcome:
        from sklearn.base import clone

        problem, estimator = data.problem, clone(self.learner)
        unseeded = [
            name
            for name, seed in estimator.get_params().items()
            if name.endswith("random_state") and seed is None
        ]
        estimator.set_params(**dict.fromkeys(unseeded, problem.options["seed"] % 2**32))
        target, y = problem.dataset.target, problem.dataset.y[train.rows]
        X, rows = _inputs(data, estimator, train.rows, test.rows)
        options = problem.options | self.options
        weights = weight_arguments(estimator, problem, train, options)
        labels = label_array(target.categories)[y] if target.categories else y
        with _stopwatch() as times:
            estimator.fit(X, labels, **weights)
        costs = cost_matrix(estimator, problem, options)
        predicted, probabilities = encode_target(estimator.predict(rows), target), np.empty(0)
        if len(predicted) != len(test) or (predicted < 0 if target.categories else np.isnan(predicted)).any():
            raise DataError("It did not predict one of the target's values for each row.")
        if with_probabilities or costs is not None:
            probabilities = _by_class(estimator.predict_proba(rows), estimator.classes_, problem)
        if costs is not None:
            predicted = decide(probabilities, costs)
        return Outcome(predicted, probabilities, _leaves(estimator), max(sum(times), 0), estimator)


def describe(error: BaseException) -> str:
    """An error on one line."""
    message = " ".join(str(error).split())
    return message if isinstance(error, DtcoreError) else f"{type(error).__name__}: {message}"


@contextlib.contextmanager
def _stopwatch() -> Iterator[list[float]]:
    """Gives a list that adds up to the block's seconds, less those spent compiling or loading kernels."""
    times = [-time.perf_counter()]
    with event.install_timer("numba:compiler_lock", lambda seconds: times.append(-seconds)):
        yield times
    times.append(time.perf_counter())


def _by_class(probabilities: Floats, classes: Any, problem: Problem) -> Floats:
    """A column for each of the problem's classes, with 0 for those that the training rows lacked."""
    widened = np.zeros((len(probabilities), len(problem.classes)))
    widened[:, encode_target(list(classes), problem.dataset.target)] = probabilities
    return widened


def _leaves(estimator: Any) -> float:
    """The leaves of a tree, also one inside a pipeline or a search, or an ensemble's total. Otherwise NaN."""
    if hasattr(estimator, "get_n_leaves"):
        return float(estimator.get_n_leaves())
    if hasattr(estimator, "steps"):
        return _leaves(estimator.steps[-1][1])
    if hasattr(estimator, "best_estimator_"):
        return _leaves(estimator.best_estimator_)
    members = getattr(estimator, "estimators_", [])
    return sum(map(_leaves, getattr(members, "flat", members))) or np.nan


def _inputs(data: FoldedDataset, estimator: Any, train: Ints, test: Ints) -> tuple[Any, Any]:
    """The rows to learn from and the rows to predict, in a form that scikit-learn can index."""
    from sklearn.pipeline import Pipeline
    from sklearn.utils import _safe_indexing

    from dtcore.sklearn.base import TreeEstimator

    problem = data.problem
    if data.given is not None:
        X, rows = (_safe_indexing(data.given, problem.positions[part]) for part in (train, test))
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
