"""Class weights and misclassification costs, as one factor on each class's weight."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from dtcore.arrays import Floats, frozen, sum_by
from dtcore.data import Column, Dataset, encode_target
from dtcore.errors import DataError, suggest


class ClassWeighting(NamedTuple):
    """Each array is None where it would change nothing."""

    priors: Floats | None = None
    """[class]: from `class_weight`. They change the predicted probabilities."""
    factors: Floats | None = None
    """[class]: from both. They steer growth and pruning."""
    costs: Floats | None = None
    """[true class, predicted class]"""


def weigh_classes(dataset: Dataset, class_weight: Any, costs: Any) -> ClassWeighting:
    """Read the options `class_weight` and `costs`. Both keep the total weight."""
    if class_weight is None and costs is None:
        return ClassWeighting()
    if not dataset.target.categories:
        raise DataError("class_weight and costs are for classification, and this recipe is for regression.")
    counts = np.sum(dataset.by_block(_class_counts), axis=0)
    priors = (
        None
        if class_weight is None
        else _keeping_total(_class_weights(class_weight, dataset.target, counts), counts)
    )
    if costs is None:
        return ClassWeighting(frozen(priors), frozen(priors))
    matrix = _cost_matrix(costs, dataset.target)
    # CART's altered priors: a class weighs as much as it costs to get it wrong.
    regret = (matrix - matrix.diagonal()[:, None]).sum(axis=1) if len(matrix) > 1 else np.ones(1)
    for position in (regret <= 0).nonzero()[0]:
        label = dataset.target.categories[position]
        raise DataError(f"By these costs, getting {label!r} wrong costs no more than getting it right.")
    factors = _keeping_total(regret if priors is None else regret * priors, counts)
    return ClassWeighting(frozen(priors), frozen(factors), frozen(matrix))


def _class_counts(dataset: Dataset) -> Floats:
    return sum_by(dataset.y, dataset.weights, len(dataset.target.categories))


def _keeping_total(factors: Floats, counts: Floats) -> Floats:
    if not counts @ (factors > 0):
        raise DataError("Every class that has rows has a weight of 0, so nothing is left to learn from.")
    factors = factors / factors.max()
    return factors * (counts.sum() / (counts @ factors))  # type: ignore[no-any-return]


def _present(pairs: Iterable[tuple[Any, Any]], target: Column, option: str) -> list[tuple[int, Any]]:
    """Each pair with its class's position.

    A part of the rows may lack a rare class. So a class that is absent is passed over, unless another is not
    named, which suggests a slip. That is scikit-learn's rule too.
    """
    found = [(int(encode_target([label], target)[0]), label, value) for label, value in pairs]
    is_complete = len({position for position, _, _ in found} - {-1}) == len(target.categories)
    for position, label, _ in found:
        if position < 0 and not is_complete:
            choices = suggest(str(label), map(str, target.categories))
            raise DataError(f"{option} names the class {label!r}, which the target lacks. {choices}")
    return [(position, value) for position, _, value in found if position >= 0]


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
        for position, weight in _present(given.items(), target, "class_weight"):
            weights[position] = _numbers(weight, (), "A class's weight", target)
    else:
        weights = _numbers(given, counts.shape, "class_weight", target)
    return weights


def _cost_matrix(given: Any, target: Column) -> Floats:
    """From a matrix, {(true, predicted): cost}, {true: {predicted: cost}} or {true: cost}. Other errors cost 1."""
    n_classes = len(target.categories)
    if hasattr(given, "columns") and hasattr(given, "iterrows"):  # a pandas frame is read by its labels
        given = {true: dict(row) for true, row in given.iterrows()}
    if not isinstance(given, Mapping):
        return _numbers(given, (n_classes, n_classes), "costs", target)
    matrix = 1 - np.eye(n_classes)
    pairs = (
        (key[0], {key[1]: value}) if isinstance(key, tuple) and len(key) == 2 else (key, value)
        for key, value in given.items()
    )
    for row, value in _present(pairs, target, "costs"):
        if isinstance(value, Mapping):
            for column, cost in _present(value.items(), target, "costs"):
                matrix[row, column] = _numbers(cost, (), "A cost", target)
        else:
            matrix[row, np.arange(n_classes) != row] = _numbers(value, (), "A cost", target)
    return matrix
