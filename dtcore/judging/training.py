"""What a model remembers of its training rows."""

import numpy as np

from dtcore.arrays import Floats
from dtcore.judging.answers import target_names
from dtcore.tree import Model, Tree


def base_prediction(model: Model) -> Floats | None:
    """[class or target]: the classes' shares of the training rows, before class weights, or the targets' means.

    None if a plugin's own target made the leaves, which are then no estimates of y itself.
    """
    names, trees = target_names(model), [model] if isinstance(model, Tree) else model.trees  # type: ignore[attr-defined]
    roots = ((tree.structure.counts[0].copy(), tree.structure.moments[0].copy()) for tree in trees)
    counts, moments = map(np.array, zip(*roots, strict=True))
    plain = (len(model.classes), 0) if model.classes else (1, 2 * len(names))
    if (counts.shape[1], moments.shape[1]) != plain or model.outputs not in ((), names):
        return None
    weights = counts.sum(axis=1)
    means = counts / weights[:, None] if model.classes else moments[:, ::2]
    return np.asarray((weights / weights.sum()) @ means)
