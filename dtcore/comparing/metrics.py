"""How a fold's predictions are scored. The formulas are scikit-learn's."""

import contextlib
import functools
import inspect
import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import attrs
import numpy as np
from numpy.typing import NDArray

from dtcore.arrays import Floats
from dtcore.comparing.result import KEYS, SIZE_AND_TIME
from dtcore.data import label_array
from dtcore.data.scalars import sort_key
from dtcore.errors import DataError, DataTypeError, import_extra, suggest

_PROBABILITY_ARGUMENTS = ("y_score", "y_proba", "y_prob", "proba", "probabilities")
_ROUNDING = 1e-12
"""Two scores that are this near are the same, as a mean of signed errors is for any order of the rows."""


class Fold(NamedTuple):
    """The held-out rows. `truth` and `predicted` hold positions among `classes`, or numbers."""

    truth: NDArray[Any]
    predicted: NDArray[Any]
    probabilities: Floats
    weights: Floats | None
    classes: tuple[Any, ...]
    costs: Floats | None


@attrs.frozen
class Metric:
    """A `function(y_true, y_pred)` of your own, and how to use it."""

    function: Callable[..., float]
    higher_is_better: bool | None = None
    """If None, it is found by scoring right and wrong predictions."""
    probabilities: bool = False
    """If true, `y_pred` is [row, class] with the classes sorted. With two classes it is the second's column."""

    def score(self, fold: Fold) -> float:
        truth, answer = fold.truth, fold.predicted
        if fold.classes:
            labels, order = label_array(fold.classes), _sorted_positions(fold.classes)
            truth, answer = labels[truth], labels[answer]
            if self.probabilities:
                answer = fold.probabilities[:, order[1] if len(order) == 2 else order]
        if fold.weights is not None and "sample_weight" in _arguments(self.function):
            return float(self.function(truth, answer, sample_weight=fold.weights))
        return float(self.function(truth, answer))


class BuiltIn(NamedTuple):
    score: Callable[[Fold], float]
    task: str = "classification"
    higher_is_better: bool = True
    probabilities: bool = False


def _sklearn(name: str, truth: Any, answer: Any, fold: Fold, **options: Any) -> float:
    function = getattr(import_extra("sklearn.metrics", "sklearn"), name)
    return float(function(truth, answer, sample_weight=fold.weights, **options))


def _of_predictions(name: str) -> Callable[[Fold], float]:
    return lambda fold: _sklearn(name, fold.truth, fold.predicted, fold)


def _sorted_positions(classes: tuple[Any, ...]) -> list[int]:
    return sorted(range(len(classes)), key=lambda position: sort_key(classes[position]))


def _balanced_accuracy(fold: Fold) -> float:
    # The mean recall. `balanced_accuracy_score` gives the same, but warns of each class that a fold lacks.
    present = np.unique(fold.truth)
    return _sklearn("recall_score", fold.truth, fold.predicted, fold, labels=present, average="macro")


def _f1(fold: Fold, *, macro: bool) -> float:
    labels = None if macro or len(fold.classes) != 2 else _sorted_positions(fold.classes)[1:]
    options = {"labels": labels, "average": "macro", "zero_division": np.nan}
    return _sklearn("f1_score", fold.truth, fold.predicted, fold, **options)


def _auc(fold: Fold) -> float:
    present = np.unique(fold.truth)
    if len(present) < 2:
        return math.nan
    each = present[1:] if len(fold.classes) == 2 else present
    return float(
        np.mean([_sklearn("roc_auc_score", fold.truth == c, fold.probabilities[:, c], fold) for c in each])
    )


def _log_loss(fold: Fold) -> float:
    if len(fold.classes) < 2:
        return 0.0
    probabilities = fold.probabilities.clip(0, 1)  # a sum of shares may round to just above 1
    return _sklearn("log_loss", fold.truth, probabilities, fold, labels=np.arange(len(fold.classes)))


def _cost(fold: Fold) -> float:
    assert fold.costs is not None
    return float(np.average(fold.costs[fold.truth, fold.predicted], weights=fold.weights))


def _each_target(score: Callable[[Fold], float]) -> Callable[[Fold], float]:
    """With several targets, the mean of their scores, each on the rows that have a value for it."""

    def of_target(fold: Fold, at: int) -> float:
        known = ~np.isnan(fold.truth[:, at])
        weights = None if fold.weights is None else fold.weights[known]
        own = fold._replace(truth=fold.truth[known, at], predicted=fold.predicted[known, at], weights=weights)
        return score(own) if known.any() else math.nan

    def mean(fold: Fold) -> float:
        if fold.truth.ndim == 1:
            return score(fold)
        return float(np.mean([of_target(fold, at) for at in range(fold.truth.shape[1])]))

    return mean


def _r2(fold: Fold) -> float:
    return _sklearn("r2_score", fold.truth, fold.predicted, fold) if len(fold.truth) > 1 else math.nan


BUILT_IN = {
    "accuracy": BuiltIn(_of_predictions("accuracy_score")),
    "balanced_accuracy": BuiltIn(_balanced_accuracy),
    "auc": BuiltIn(_auc, probabilities=True),
    "f1": BuiltIn(functools.partial(_f1, macro=False)),
    "f1_macro": BuiltIn(functools.partial(_f1, macro=True)),
    "log_loss": BuiltIn(_log_loss, higher_is_better=False, probabilities=True),
    "cost": BuiltIn(_cost, higher_is_better=False),
    "rmse": BuiltIn(
        _each_target(_of_predictions("root_mean_squared_error")), "regression", higher_is_better=False
    ),
    "mae": BuiltIn(
        _each_target(_of_predictions("mean_absolute_error")), "regression", higher_is_better=False
    ),
    "r2": BuiltIn(_each_target(_r2), "regression"),
}
_ALIASES = {"roc_auc": "auc", "logloss": "log_loss"}


def choose_metrics(given: Any, task: str) -> dict[str, Metric | BuiltIn]:
    """The metrics by name. `given` is a name, a function, a list or dict of those, or None for the default."""
    if given is None:
        given = "rmse" if task == "regression" else "accuracy"
    if isinstance(given, Mapping):
        named = [(str(name), metric) for name, metric in given.items()]
    else:
        several = given if isinstance(given, list | tuple) else [given]
        named = [(_name(metric), metric) for metric in several]
    taken = {*KEYS, *SIZE_AND_TIME, "error"}
    for name, _ in named:
        if name in taken:
            raise DataError(f"The result already has a column {name!r}. Name each metric: {{name: metric}}.")
        taken.add(name)
    if not named:
        raise DataError("A comparison needs at least one metric.")
    return {name: _metric(metric, task) for name, metric in named}


def is_higher_better(metric: Metric | BuiltIn, right: Fold) -> bool:
    """As declared, or else whether it scores `right`, whose predictions are the truth, above wrong ones."""
    if metric.higher_is_better is not None:
        return metric.higher_is_better
    if n_classes := len(right.classes):
        # Not quite certain, so that a logarithm stays finite.
        likely = 0.9 * np.eye(n_classes) + 0.1 / n_classes
        shifted = (right.truth + 1) % n_classes
        pair = [right._replace(predicted=one, probabilities=likely[one]) for one in (right.truth, shifted)]
    else:
        opposite = np.sort(right.truth)[::-1][np.argsort(np.argsort(right.truth))]
        pair = [right, right._replace(predicted=opposite)]
    with contextlib.suppress(Exception):  # it will be reported if it fails on the real folds too
        good, bad = map(metric.score, pair)
        if abs(good - bad) > 0 and not math.isclose(good, bad, abs_tol=_ROUNDING):
            return good > bad
    return not _name(metric).endswith(("loss", "error", "deviance"))  # the naming rule of sklearn.metrics


def check_takes_weights(metrics: dict[str, Metric | BuiltIn]) -> None:
    """Refuse a function that would silently count weighted rows alike."""
    for name, metric in metrics.items():
        if isinstance(metric, Metric) and "sample_weight" not in _arguments(metric.function):
            raise DataError(f"The rows have weights, so the metric {name} needs an argument sample_weight.")


def _name(metric: Any) -> str:
    if isinstance(metric, str):
        name = metric.strip().lower().replace(" ", "_").replace("-", "_")
        return _ALIASES.get(name, name)
    if isinstance(metric, Metric | functools.partial):
        return _name(metric.function if isinstance(metric, Metric) else metric.func)
    return str(getattr(metric, "__name__", type(metric).__name__))


def _metric(given: Any, task: str) -> Metric | BuiltIn:
    name = _name(given)
    if isinstance(given, str):
        if name not in BUILT_IN:
            raise DataError(f"There is no metric {given!r}. {suggest(name, BUILT_IN)}")
        if BUILT_IN[name].task != task:
            raise DataError(f"{name} is a metric for {BUILT_IN[name].task}, and the contestants do {task}.")
        return BUILT_IN[name]
    if isinstance(given, Metric):
        return given
    if not callable(given) or _arguments(given)[:1] == ["estimator"]:
        raise DataTypeError(f"A metric is a name or a function(y_true, y_pred), not {given!r}.")
    wants_probabilities = name == "log_loss" or any(a in _PROBABILITY_ARGUMENTS for a in _arguments(given))
    return Metric(given, None, wants_probabilities and task == "classification")


def _arguments(function: Callable[..., float]) -> list[str]:
    return list(inspect.signature(function).parameters)
