"""Trees for two classes of which one is rare."""

import numpy as np

import dtcore
from dtcore.plugin import Floats


@dtcore.criterion(traits=["two_classes", "scale_free"])
def hellinger(counts: Floats) -> Floats:
    """The distance between the two classes' spreads over the branches, whatever the classes' sizes.

    Cieslak and Chawla 2008, "Learning decision trees for unbalanced data".
    """
    totals = counts.sum(axis=1, keepdims=True)
    roots = np.sqrt(counts / np.where(totals > 0, totals, 1))
    distance = np.sqrt(((roots[:, :, 0] - roots[:, :, -1]) ** 2).sum(axis=1))
    # The rows with a value may all be of one class, and then the test tells nothing.
    return np.where((totals > 0).all(axis=(1, 2)), distance, 0.0)


@dtcore.hookimpl
def dtcore_components() -> list[object]:
    return [hellinger]


@dtcore.hookimpl
def dtcore_recipes() -> list[dtcore.Recipe]:
    # Pruning by errors would remove the rare class's small leaves, so they are kept and smoothed.
    return [dtcore.C45.replace(name="imbalanced", criterion=hellinger, pruning=[], leaf="laplace")]
