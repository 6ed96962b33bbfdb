"""With wL and wR the two branches' shares of the weight, and pL and pR the shares of the classes in each:

score = wL * wR / 4 * sum(abs(pL - pR)) ** 2
"""

import attrs
import numpy as np

from dtcore.plugin import Candidates, Component, Floats, hookimpl


@attrs.frozen
class Twoing(Component):
    """How far apart the two branches' class shares are (Breiman et al. 1984).

    Choose it for many classes: it parts them into two groups of like weight, where `gini` tends to peel off
    the largest.
    """

    traits = ("two_branches", "concave", "scale_free")

    @hookimpl
    def dtcore_score(self, candidates: Candidates) -> Floats:
        counts = candidates.counts
        left, right = counts[:, 0].T, (counts[:, 1] if counts.shape[1] == 2 else counts[:, 1:].sum(axis=1)).T
        n_left, n_right = left.sum(axis=0), right.sum(axis=0)
        gaps = left * n_right
        gaps -= right * n_left
        apart = np.abs(gaps, out=gaps).sum(axis=0) / (2 * (n_left + n_right))
        both = n_left * n_right
        return np.divide(apart * apart, both, out=np.zeros(len(both)), where=both > 0)  # type: ignore[no-any-return]
