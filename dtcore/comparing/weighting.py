"""Gives a scikit-learn estimator the weights and costs that the recipes get, so that the comparison is fair."""

import inspect
from typing import Any

import numpy as np

from dtcore.arrays import Floats
from dtcore.comparing.problem import Problem
from dtcore.data import Sample
from dtcore.errors import DataError
from dtcore.targets.weighting import weigh_classes

ESTIMATOR_OPTIONS = ("class_weight", "costs")


def weight_arguments(
    estimator: Any, problem: Problem, train: Sample, options: dict[str, Any]
) -> dict[str, Floats]:
    """The arguments of its `fit`: each row's weight times its class's, or nothing if all count alike."""
    weights = train.weights
    class_weight = _unless_it_has_its_own(estimator, "class_weight", options)
    name, can_be_weighted = _weight_argument(estimator)
    if class_weight is not None:
        if not can_be_weighted:
            raise DataError(_cannot_take("class_weight", "its fit has no sample_weight"))
        y, plain = problem.dataset.y[train.rows], np.ones(len(train)) if weights is None else weights
        if isinstance(class_weight, str):  # balanced, by the training rows alone
            weights = plain / np.bincount(y, plain)[y]
        else:
            priors = weigh_classes(problem.dataset, class_weight, None).priors
            weights = plain if priors is None else plain * priors[y]
        weights = weights * (plain.sum() / weights.sum())
    if weights is None:
        return {}
    if class_weight is None:  # a dtcore estimator is told what the weights are, as a recipe is
        unsaid = [
            key for key, kind in estimator.get_params().items() if key.endswith("weights_are") and not kind
        ]
        estimator.set_params(**dict.fromkeys(unsaid, problem.dataset.weights_are))
    return {name: weights}


def cost_matrix(estimator: Any, problem: Problem, options: dict[str, Any]) -> Floats | None:
    """[true class, predicted class]: the costs by which a class is to be chosen from its probabilities."""
    costs = _unless_it_has_its_own(estimator, "costs", options)
    if costs is not None and not hasattr(estimator, "predict_proba"):
        raise DataError(_cannot_take("costs", "it has no predict_proba"))
    return weigh_classes(problem.dataset, None, costs).costs


def _unless_it_has_its_own(estimator: Any, option: str, options: dict[str, Any]) -> Any:
    own = (value for name, value in estimator.get_params().items() if name.rpartition("__")[2] == option)
    return None if any(value is not None for value in own) else options.get(option)


def _weight_argument(estimator: Any) -> tuple[str, bool]:
    """The name under which `fit` takes weights, and whether it does. A pipeline wants its last step named."""
    import sklearn

    if hasattr(estimator, "steps"):
        step, last = estimator.steps[-1]
        name, found = _weight_argument(last)
        return name if sklearn.get_config()["enable_metadata_routing"] else f"{step}__{name}", found
    parameters = inspect.signature(estimator.fit).parameters.values()
    if any(parameter.name == "sample_weight" for parameter in parameters):
        return "sample_weight", True
    passes_on = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters)
    if passes_on and getattr(estimator, "estimator", None) is not None:  # such as a search
        return _weight_argument(estimator.estimator)
    return "sample_weight", passes_on


def _cannot_take(option: str, reason: str) -> str:
    return f"It cannot take {option}, as {reason}. To compare it without, give (estimator, {{{option!r}: None}})."
