"""The criterion. The exact statistic of every cut is in `sweep.py`."""

import attrs
import numpy as np

from dtcore.plugin import Candidates, Component, Context, Floats, Ints, RecipeError, Rows, hookimpl
from dtcore.plugin.compiled import kernel
from dtcore_survival.sweep import Timed, two_sample_statistics
from dtcore_survival.target import Survival

NO_EVENTS = 1e-9
"""An expected number this small is the rounding of sums."""


@attrs.frozen
class LogRank(Component):
    """The log-rank chi-square of the branches, for each unit of their weight (Segal 1988).

    With more than two branches it is Peto's simpler form, the sum of (observed - expected)² / expected events.
    """

    traits = ("regression", "reads_rows")

    @hookimpl
    def dtcore_start(self, context: Context) -> None:
        if not isinstance(context.target, Survival):
            raise RecipeError(
                "log_rank needs censored times. Add time_to_event, or take the recipe survival."
            )

    @hookimpl
    def dtcore_scale(self) -> float:
        return 1.0

    @hookimpl
    def dtcore_statistics(self, rows: Rows, context: Context) -> Floats:
        """The events expected of each row, by its own node's cumulative hazard."""
        timed = _timed(rows, context)
        place, hazards = timed.rank + rows.spread(timed.first[:-1]), np.empty(timed.first[-1])
        _accumulate(
            timed.first,
            np.array([np.bincount(place, timed.weight * own) for own in (timed.seen, 1)]),
            hazards,
        )
        return hazards.take(place)  # type: ignore[no-any-return]

    @hookimpl
    def dtcore_score(self, candidates: Candidates, context: Context) -> Floats:
        weights, order = candidates.counts.sum(axis=2), candidates.in_order
        if order is None:
            return _peto(candidates) / weights.sum(axis=1)  # type: ignore[no-any-return]
        statistics = two_sample_statistics(order, candidates.node, _timed(candidates.nodes.rows, context))
        if weights.shape[1] > 2:
            statistics = np.where(np.count_nonzero(weights, axis=1) > 2, _peto(candidates), statistics)
        return statistics / weights.sum(axis=1)  # type: ignore[no-any-return]


def _timed(rows: Rows, context: Context) -> Timed:
    if LogRank not in rows.cache:
        assert isinstance(context.target, Survival)
        keys, place = np.unique(rows.node << 32 | context.target.rank[rows.index], return_inverse=True)
        first = (keys >> 32).searchsorted(np.arange(len(rows.nodes) + 1))
        rows.cache[LogRank] = Timed(
            place - rows.spread(first[:-1]), rows.label == 1, rows.weight.copy(), first
        )
    return rows.cache[LogRank]  # type: ignore[no-any-return]


@kernel
def _accumulate(first: Ints, weights: Floats, hazards: Floats) -> None:
    events, leaving = weights[0], weights[1]
    for node in range(len(first) - 1):
        at_risk, hazard = 0.0, 0.0
        for time in range(first[node], first[node + 1]):
            at_risk += leaving[time]
        for time in range(first[node], first[node + 1]):
            hazard += events[time] / at_risk
            hazards[time], at_risk = hazard, at_risk - leaving[time]


def _peto(candidates: Candidates) -> Floats:
    """The node's hazard also counts rows without a value, so it is scaled to the events of those with one."""
    observed, exposure = candidates.counts[:, :, 1], candidates.sums[:, :, 0]
    total = exposure.sum(axis=1, keepdims=True)
    expected = exposure * observed.sum(axis=1, keepdims=True) / np.where(total > 0, total, np.inf)
    return ((observed - expected) ** 2 / np.where(expected > NO_EVENTS, expected, np.inf)).sum(axis=1)  # type: ignore[no-any-return]
