"""Permutation importance on rows that the user brings."""

import numbers
from collections.abc import Callable
from typing import Any

import attrs
import numpy as np

from dtcore.arrays import Floats
from dtcore.data import Column, encode, encode_target
from dtcore.data.targets import read_vector
from dtcore.data.weights import as_weights
from dtcore.errors import DataError
from dtcore.models.forest import scoring
from dtcore.tree import Model


def permutation_importances(
    model: Model,
    X: Any,
    y: Any,
    sample_weight: Any,
    n_repeats: int,
    score: Callable[[Floats], float] | None,
    seed: int,
    n_jobs: int | None,
) -> dict[str, float]:
    """See `Forest.permutation_importances`."""
    if not isinstance(n_repeats, numbers.Integral) or n_repeats < 1:
        raise DataError(f"n_repeats must be a whole number of at least 1; got {n_repeats!r}.")
    if not isinstance(seed, numbers.Integral):
        raise DataError(f"seed must be a whole number; got {seed!r}.")
    used, cells = model.columns_used, model.encode(X)
    judge = score or _usual_score(model, X, y, sample_weight, len(cells))
    return scoring.falls_when_shuffled(
        lambda own: judge(model.predict_encoded(own, n_jobs=n_jobs)),
        cells,
        model.columns,
        used,
        n_repeats,
        seed,
    )


def _usual_score(model: Model, X: Any, y: Any, sample_weight: Any, n_rows: int) -> Callable[[Floats], float]:
    if model.outputs and model.n_predicted < len(model.outputs):
        raise DataError(
            "This forest has a kind of target of its own, with no accuracy or R squared. Give score=."
        )
    if isinstance(y, str):
        answers = encode(X, [attrs.evolve(model.target, name=y, positional=False)]).cells
    elif model.n_predicted > 1:
        answers = encode(y, [Column(name, "numeric", positional=True) for name in model.outputs]).cells
    else:
        answers = encode_target(y, model.target)[:, None]
    if isinstance(sample_weight, str):
        sample_weight = encode(X, [Column(sample_weight, "numeric")]).cells[:, 0]
    weights = (
        np.ones(n_rows)
        if sample_weight is None
        else as_weights(read_vector(sample_weight, "sample_weight")[0])
    )
    if not len(answers) == len(weights) == n_rows:
        raise DataError(f"X has {n_rows:,} rows, y has {len(answers):,}, and the weights {len(weights):,}.")
    known = ((answers >= 0 if model.classes else answers == answers).all(axis=1) & (weights > 0)).nonzero()[0]
    if not len(known):
        raise DataError("No row has a weight, and a target that the training rows have.")
    if model.classes:
        return lambda outputs: scoring.accuracy(
            outputs[known], answers[known, 0], weights[known], model.costs
        )
    return lambda outputs: scoring.r_squared(outputs[known], answers[known], weights[known])
