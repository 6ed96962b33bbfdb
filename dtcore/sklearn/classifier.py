"""`TreeClassifier`."""

import warnings
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin

from dtcore.arrays import Floats
from dtcore.data import Column, Table, encode_target, label_array
from dtcore.data.scalars import sort_key
from dtcore.data.targets import read_vector
from dtcore.errors import DataError
from dtcore.sklearn.base import TreeEstimator, as_target


class TreeClassifier(ClassifierMixin, TreeEstimator):  # type: ignore[misc]
    """A classification tree. Frames with text and missing values go straight in.

    recipe: a Recipe, its name, or a TOML file.
    criterion ... extras: a component or its text, in place of the recipe's. A list slot takes a list.
    add: components that join their slots' lists, such as "max_depth(3)".
    max_depth ... ordinal, n_jobs: as in `Recipe.fit`. Lists follow `classes_`.
    random_state: the seed of any folds or hold-out that the recipe deals. None is 0.

    After a fit, `tree_` is the dtcore.Tree, `recipe_` its Recipe, and `classes_` the classes of y, sorted.
    """

    _task = "classification"

    def __init__(
        self,
        recipe: Any = "auto",
        *,
        criterion: Any = None,
        numeric_split: Any = None,
        categorical_split: Any = None,
        missing: Any = None,
        stopping: Any = None,
        pruning: Any = None,
        leaf: Any = None,
        extras: Any = None,
        add: Any = None,
        max_depth: int | None = None,
        max_leaves: int | None = None,
        min_leaf: float | None = None,
        class_weight: Any = None,
        costs: Any = None,
        weights_are: str | None = None,
        categorical: Any = None,
        ordinal: Any = None,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self._keep(locals())

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        groups: Any = None,
        extra: Any = None,
        validation: Any = None,
    ) -> Self:
        """Learn `tree_`. The arguments are those of `Recipe.fit`."""
        y = as_target(y)
        values, name = read_vector(y, "y")
        coded = values.coded()
        # scikit-learn's scorers take the columns of probabilities for the sorted classes that y holds.
        classes = (
            sorted(coded.without_unused().categories, key=sort_key) if coded.declared else coded.categories
        )
        target = Column(name or "y", "categorical", coded.categories, coded.declared, None, name is None)
        steering = {name: _by_class(getattr(self, name), classes, name) for name in ("class_weight", "costs")}
        given = {"sample_weight": sample_weight, "groups": groups, "extra": extra, "validation": validation}
        steering = {name: _without_absent(value, target, name) for name, value in steering.items()}
        self._fit(X, Table((target,), (coded.codes,), len(coded)), **given, **steering)
        self.classes_ = np.array(classes, y.dtype) if _is_native(y) else label_array(classes)
        self.n_classes_ = len(classes)
        positions = dict(zip(classes, range(len(classes)), strict=True))
        is_alike = tuple(classes) == self._fitted().classes
        # For each class of the tree, its place in `classes_`, or -1 if it was only declared.
        self._places = None if is_alike else np.array([positions.get(c, -1) for c in self._fitted().classes])
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        predicted = self._fitted().predict(self._rows(X), n_jobs=self.n_jobs)
        return predicted.astype(self.classes_.dtype, copy=False)

    def predict_proba(self, X: Any) -> Floats:
        """[row, class], in the order of `classes_`."""
        return self._by_sorted_class(self._fitted().predict_proba(self._rows(X), n_jobs=self.n_jobs))

    def _by_sorted_class(self, probabilities: Floats) -> Floats:
        if self._places is None:
            return probabilities
        placed = np.zeros((len(probabilities), self.n_classes_ + 1))
        placed[:, self._places] = probabilities
        placed = placed[:, :-1]
        # Smoothing gives a little even to a class that y lacks.
        return placed / placed.sum(axis=1, keepdims=True) if -1 in self._places else placed.copy()

    def predict_log_proba(self, X: Any) -> Floats:
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))


def _is_native(y: Any) -> bool:
    return isinstance(y, np.ndarray) and y.dtype.kind in "biufU"


def _by_class(given: Any, classes: Any, option: str) -> Any:
    """A list or matrix in the order of `classes_` as a dict, since the tree's own order may differ."""
    if not isinstance(given, list | tuple | np.ndarray):
        return given
    if len(given) != len(classes):
        raise DataError(f"{option} has {len(given)} entries, but y has {len(classes)} classes.")
    return {label: _by_class(entry, classes, option) for label, entry in zip(classes, given, strict=True)}


def _without_absent(given: Any, target: Column, option: str) -> Any:
    """A dict by class, less the classes that y lacks. A fold or a bag often lacks a rare one."""
    if not isinstance(given, Mapping):
        return given
    kept = {}
    for key, value in given.items():
        labels = list(key) if isinstance(key, tuple) else [key]
        if (encode_target(labels, target) >= 0).all():
            kept[key] = _without_absent(value, target, option)
        elif len(given) <= len(target.categories):  # not every class is named, so this may be a slip
            warnings.warn(f"{option} names {key!r}, which y lacks. That entry is passed over.", stacklevel=3)
    return kept
