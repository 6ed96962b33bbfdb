import attrs
import numpy as np

from dtcore.plugin import Component, Ints, Values, hookimpl

FIRST_STREAM = 2**32
"""Each column has its own stream of random numbers, from this one on."""


@attrs.frozen
class RandomSubset(Component):
    """Two branches, with the values dealt to them at random (after Geurts, Ernst and Wehenkel 2006).

    Choose it in a forest beside `random_cuts`, whose cuts would otherwise lose to groups that were searched for.
    """

    @hookimpl
    def dtcore_group(self, values: Values) -> Ints:
        node, column, width = values.node, values.column, values.statistics.shape[1]
        keys = np.empty((len(values), width))
        for position in np.unique(column).tolist():
            own = column == position
            keys[own] = values.nodes.random(width, FIRST_STREAM + position)[node[own]]
        is_present = values.one_each < values.n_values[:, None]
        branch, tests = (keys >= 0.5).astype(np.int64), np.arange(len(values))
        # The two values at the ends always part, so that no branch is empty.
        branch[tests, np.where(is_present, keys, 1).argmin(axis=1)] = 0
        branch[tests, np.where(is_present, keys, -1).argmax(axis=1)] = 1
        return branch
