import attrs

from dtcore.plugin import Candidates, Component, Floats, hookimpl
from dtcore_plugins.criterion.spread import variance_between


@attrs.frozen
class Gini(Component):
    """The fall in Gini impurity (Breiman et al. 1984, "Classification and Regression Trees").

    Choose it for tests with two branches: it is the quickest, and seldom disagrees with entropy. Like
    `information_gain`, it favours columns with many values.
    """

    traits = ("concave", "additive", "scale_free")

    @hookimpl
    def dtcore_score(self, candidates: Candidates) -> Floats:
        return variance_between(candidates, 0, candidates.nodes.counts.shape[1])
