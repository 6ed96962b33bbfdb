"""With H for entropy:

score = (H(branch) + H(class) - H(branch, class)) / H(branch, class)
"""

import attrs
import numpy as np

from dtcore.plugin import Candidates, Component, Floats, hookimpl, xlogx

NO_ENTROPY = 1e-12
"""Bits for each unit of weight that only rounding gives to a table with one cell."""


@attrs.frozen
class Mantaras(Component):
    """The gain over the joint entropy of branch and class (López de Mántaras 1991).

    Choose it in place of `gain_ratio` to allow for many values with no average filter. It is 1 less the
    normalised distance between the two partitions, so it lies between 0 and 1.
    """

    traits = ("scale_free",)

    @hookimpl
    def dtcore_scale(self) -> float:
        return 1.0

    @hookimpl
    def dtcore_score(self, candidates: Candidates) -> Floats:
        counts = candidates.counts
        of_class = counts.sum(axis=1)
        weight = of_class.sum(axis=1)
        whole = xlogx(weight)
        joint = whole - xlogx(counts).sum(axis=(1, 2))
        apart = 2 * whole - xlogx(of_class).sum(axis=1) - xlogx(counts.sum(axis=2)).sum(axis=1)
        gain = np.maximum(apart - joint, 0.0)
        return np.divide(gain, joint, out=np.zeros(len(gain)), where=joint > NO_ENTROPY * weight)  # type: ignore[no-any-return]
