"""Class weights and misclassification costs, as one factor on each class's weight."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import attrs
import numpy as np

from dtcore.arrays import Floats, frozen
from dtcore.data import Column, Dataset, encode_target
from dtcore.errors import DataError, suggest
from dtcore.tree import Structure


class Steering(NamedTuple):
    """Each array is None where it would change nothing."""

    priors: Floats | None = None
    """[class]: from `class_weight`. They change the predicted probabilities."""
    factors: Floats | None = None
    """[class]: from both. They steer growth and pruning."""
    costs: Floats | None = None
    """[true class, predicted class]"""


def steering(dataset: Dataset, class_weight: Any, costs: Any) -> Steering:
    if class_weight is None and costs is None:
        return Steering()
    if dataset.target.kind == "numeric":
        raise DataError("class_weight and costs are for classification, and this recipe is for regression.")
    counts = np.bincount(dataset.y, dataset.weights, len(dataset.target.categories)).astype(np.float64)
    priors = (
        None
        if class_weight is None
        else _keeping_total(_class_weights(class_weight, dataset.target, counts), counts)
    )
    if costs is None:
        return Steering(frozen(priors), frozen(priors))
    matrix = _cost_matrix(costs, dataset.target)
    # CART's altered priors: a class weighs as much as it costs to get it wrong.
    regret = (matrix - matrix.diagonal()[:, None]).sum(axis=1) if len(matrix) > 1 else np.ones(1)
    for position in (regret <= 0).nonzero()[0]:
        label = dataset.target.categories[position]
        raise DataError(f"By these costs, getting {label!r} wrong costs no more than getting it right.")
    factors = _keeping_total(regret if priors is None else regret * priors, counts)
    return Steering(frozen(priors), frozen(factors), frozen(matrix))


def with_frequency_shares(structure: Structure, priors: Floats | None) -> Structure:
    """Proportional shares without the costs in them, which the choice of a label would count a second time."""
    weight = (structure.counts if priors is None else structure.counts * priors).sum(axis=1)[1:]
    parents = structure.parents[1:]
    return attrs.evolve(structure, shares=np.append(1.0, weight / np.bincount(parents, weight)[parents]))


def _keeping_total(factors: Floats, counts: Floats) -> Floats:
    factors = factors / factors.max()
    return factors * (counts.sum() / (counts @ factors))  # type: ignore[no-any-return]


def _position(label: Any, target: Column, option: str) -> int:
    position = int(encode_target([label], target)[0])
    if position < 0:
        choices = suggest(str(label), map(str, target.categories))
        raise DataError(f"{option} names the class {label!r}, which the target lacks. {choices}")
    return position


def _numbers(given: Any, shape: tuple[int, ...], option: str, target: Column) -> Floats:
    try:
        numbers = np.array(given, np.float64)
    except (TypeError, ValueError):
        raise DataError(f"{option} must hold numbers; got {given!r}.") from None
    if numbers.shape != shape:
        classes = ", ".join(map(repr, target.categories[:10]))
        raise DataError(f"{option} must have the shape {shape}, in the order {classes}; got {numbers.shape}.")
    if not (np.isfinite(numbers) & (numbers >= 0)).all():
        raise DataError(f"{option} must be finite and not negative; got {given!r}.")
    return numbers


def _class_weights(given: Any, target: Column, counts: Floats) -> Floats:
    if isinstance(given, str):
        if given != "balanced":
            raise DataError(f"class_weight is 'balanced', or a weight for each class; got {given!r}.")
        return 1 / np.where(counts > 0, counts, counts.max())
    if hasattr(given, "items"):
        weights = np.ones(len(counts))
        for label, weight in given.items():
            weights[_position(label, target, "class_weight")] = _numbers(
                weight, (), "A class's weight", target
            )
    else:
        weights = _numbers(given, counts.shape, "class_weight", target)
    if not weights.all():
        raise DataError(
            "A class's weight must be above 0. To leave a class out, give its rows a weight of 0."
        )
    return weights


def _cost_matrix(given: Any, target: Column) -> Floats:
    """From a matrix, {(true, predicted): cost}, {true: {predicted: cost}} or {true: cost}. Other errors cost 1."""
    n_classes = len(target.categories)
    if hasattr(given, "columns") and hasattr(given, "iterrows"):  # a pandas frame is read by its labels
        given = {true: dict(row) for true, row in given.iterrows()}
    if not isinstance(given, Mapping):
        return _numbers(given, (n_classes, n_classes), "costs", target)
    matrix = 1 - np.eye(n_classes)
    for key, value in given.items():
        true, value = (key[0], {key[1]: value}) if isinstance(key, tuple) and len(key) == 2 else (key, value)
        row = _position(true, target, "costs")
        if isinstance(value, Mapping):
            for predicted, cost in value.items():
                matrix[row, _position(predicted, target, "costs")] = _numbers(cost, (), "A cost", target)
        else:
            matrix[row, np.arange(n_classes) != row] = _numbers(value, (), "A cost", target)
    return matrix
