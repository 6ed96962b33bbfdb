"""The right answers for some rows, and what each row weighs."""

import numbers
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from dtcore.arrays import Floats
from dtcore.data import Dataset, encode_target
from dtcore.data.dataset import WeightKind
from dtcore.data.libraries import read_values
from dtcore.data.matching import NO_MATCH
from dtcore.data.sources import open_source
from dtcore.data.table import Column
from dtcore.data.targets import MAX_MAGNITUDE, read_several, read_vector
from dtcore.data.values import Coded, Values
from dtcore.data.weights import as_weights, kind_of
from dtcore.errors import DataError
from dtcore.tree import Model


@attrs.frozen(eq=False)
class Answers:
    truth: NDArray[Any]
    """[row]: a position in `classes`. For numbers, [target, row], with NaN where one of several is missing."""
    classes: tuple[Any, ...]
    """The model's, and then those that it never saw."""
    weights: Floats | None
    """[row], or None if each is 1. A row without a target weighs 0, and its truth is 0."""
    weights_are: WeightKind | None
    """None if they could be either."""

    @classmethod
    def read(
        cls, model: Model, X: Any, y: Any = None, sample_weight: Any = None, weights_are: Any = None
    ) -> "Answers":
        """`y` and `sample_weight` are values, or columns of X. Without `y`, X has the model's target."""
        targets = _target_values(model, X, y)
        if model.is_regression:
            names = target_names(model)
            truth = np.array([_numbers(*pair) for pair in zip(targets, names, strict=True)])
            lacking, classes = np.isnan(truth).all(axis=0), model.classes
        else:
            truth, classes = _positions(targets[0], model.target)
            lacking = truth < 0
        weights = None if sample_weight is None else read_weights(X, sample_weight, len(lacking))
        if isinstance(sample_weight, numbers.Real):  # as in a fit, one weight for all says nothing
            weights_are = weights_are or "relative"
        kind = kind_of(weights[weights > 0] if weights is not None and weights.any() else None, weights_are)
        if lacking.any():
            truth, weights = np.where(lacking, 0, truth), ~lacking * (1.0 if weights is None else weights)
        return cls(truth, classes, weights, kind)

    @classmethod
    def of(cls, model: Model, rows: Dataset) -> "Answers":
        """Those of a data set, whose classes need not be the model's."""
        if model.is_regression:
            return cls(rows.y.reshape(len(rows), -1).T, (), rows.weights, rows.weights_are)
        return cls(
            *_positions(Coded(rows.y, rows.target.categories), model.target), rows.weights, rows.weights_are
        )

    def __len__(self) -> int:
        return int(self.truth.shape[-1])

    def __getitem__(self, rows: slice) -> "Answers":
        weights = None if self.weights is None else self.weights[rows]
        return attrs.evolve(self, truth=self.truth[..., rows], weights=weights)

    @property
    def squares(self) -> Floats | None:
        """[row]: its squared weight. A count stands for that many rows, each of whose squares is 1."""
        return self.weights if self.weights is None or self.weights_are == "counts" else self.weights**2


def check_settled(weights_are: WeightKind | None) -> None:
    if weights_are is None:
        raise DataError(
            "The weights are large whole numbers, and the intervals depend on what they are. If each is a number "
            "of equal rows, give weights_are='counts' (--weights-are counts). If they only say how much each row "
            "matters, as a survey's do, give weights_are='relative'."
        )


def target_names(model: Model) -> tuple[str, ...]:
    """The columns of the table that the model was given as its target."""
    has_several = len(model.outputs) > 1 and model.target.name == ", ".join(model.outputs)
    return model.outputs if has_several else (model.target.name,)


def _target_values(model: Model, X: Any, y: Any) -> list[Values]:
    names = target_names(model)
    if y is None or isinstance(y, str | int | np.integer):
        given = _columns(X, names if y is None else [y])
    elif len(names) == 1:
        given = [read_vector(y, "y")]
    elif isinstance(y, list | tuple) and all(isinstance(name, str) for name in y):
        given = _columns(X, y)
    else:
        given = read_several(y) or [read_vector(y, "y")]
    if len(given) != len(names):
        raise DataError(f"The {model.kind} predicts {len(names)} targets, and y has {len(given)}.")
    by_name = {name: values for values, name in given}
    return [by_name[name] for name in names] if by_name.keys() == set(names) else [one for one, _ in given]


def _columns(X: Any, keys: Any) -> list[tuple[Values, str | None]]:
    source = open_source(X)
    names = source.names()
    return [(read_values(source.columns[at], names[at]), names[at]) for at in source.find(keys, names)]


def _numbers(values: Values, name: str) -> Floats:
    found: Floats = encode_target(values, Column(name, "numeric"))
    if (np.abs(found) > MAX_MAGNITUDE).any():
        raise DataError(
            f"The target {name!r} holds values that are infinite, or above {MAX_MAGNITUDE} in size."
        )
    return found


def _positions(values: Values, target: Column) -> tuple[NDArray[Any], tuple[Any, ...]]:
    """Each row's class, or -1, and the classes with any new ones at the end."""
    coded = values.coded()
    positions = np.array([*map(target.matcher.find, coded.categories), -1], np.intp)
    new = np.flatnonzero(positions[:-1] == NO_MATCH)
    positions[new] = len(target.categories) + np.arange(len(new))
    return positions.take(coded.codes), (*target.categories, *(coded.categories[at] for at in new))


def read_weights(X: Any, given: Any, n_rows: int) -> Floats:
    if isinstance(given, numbers.Real):
        given = np.full(n_rows, given)
    [(values, _)] = _columns(X, [given]) if isinstance(given, str) else [read_vector(given, "sample_weight")]
    if len(values) != n_rows:
        raise DataError(f"y has {n_rows:,} values, and sample_weight has {len(values):,}.")
    return as_weights(values) if n_rows else np.empty(0)
