import attrs
import numpy as np

from dtcore.plugin import TIE_TOLERANCE, Component, Context, Floats, Ints, Rows, Values, hookimpl
from dtcore_uplift.criteria import centred_by_arm
from dtcore_uplift.target import ratio, require_effects


@attrs.frozen
class ByEffect(Component):
    """Two branches: the values are put in order of their effects, and the best cut of that order is taken.

    With several treatments, each one's order is tried. `subset` would order many values by their outcomes.
    """

    traits = ("regression",)

    @hookimpl
    def dtcore_start(self, context: Context) -> None:
        require_effects("by_effect", context)

    @hookimpl
    def dtcore_statistics(self, rows: Rows) -> Floats:
        return centred_by_arm(rows)

    @hookimpl
    def dtcore_group(self, values: Values, context: Context) -> Ints:
        (size, width, n_arms), scale = values.counts.shape, values.nodes.scale[values.node, None]
        # A value that lacks an arm is taken to have the mean of all the values there.
        overall = ratio(values.sums.sum(axis=1), values.counts.sum(axis=1))[:, None]
        means = np.where(values.counts > 0, ratio(values.sums, values.counts), overall)
        is_present = values.one_each < values.n_values[:, None]
        test, last = is_present[:, 1:].nonzero()
        scores, ranks = (
            np.full((size, n_arms - 1, width), -np.inf),
            np.empty((size, n_arms - 1, width), np.int64),
        )
        for treatment in range(n_arms - 1):
            # Rounded, so that equal effects keep the order of their categories.
            effects = np.rint(
                ratio(means[:, :, treatment + 1] - means[:, :, 0], TIE_TOLERANCE * np.sqrt(scale))
            )
            order = np.where(is_present, effects, np.inf).argsort(axis=1, kind="stable")
            ranks[:, treatment] = order.argsort(axis=1)
            scores[test, treatment, last] = context.assess(
                values.cut_along(np.arange(size), order, test, last + 1)
            )
        scores = scores.reshape(size, -1)
        best = scores.max(axis=1, keepdims=True)
        treatment, last = np.divmod((scores >= best - TIE_TOLERANCE * scale).argmax(axis=1), width)
        return (ranks[np.arange(size), treatment] > last[:, None]) & is_present & (best > -np.inf)  # type: ignore[no-any-return]
