"""Times to an event, some of them censored, and the deviance by which a tree of them is pruned."""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np

from dtcore.plugin import Bools, Dataset, Floats, Recount, Summary, Target
from dtcore_survival.curves import curve_name, kaplan_meier

LEAST_RISK = 0.01
"""No leaf is charged as if its risk were lower. One that saw no event would make a held-out event cost infinity."""


class Baseline(NamedTuple):
    """The Nelson-Aalen cumulative hazard of all the training rows."""

    times: Floats
    """`[step]`: those of the events."""
    hazards: Floats
    """`[step + 1]`, from 0."""

    @classmethod
    def of(cls, time: Floats, seen: Bools, weights: Floats) -> Self:
        times, place = np.unique(time, return_inverse=True)
        events, at_risk = np.bincount(place, weights * seen), np.bincount(place, weights)[::-1].cumsum()[::-1]
        return cls(times[events > 0], np.append(0, (events / at_risk)[events > 0].cumsum()))

    def exposure(self, time: Floats, seen: Bools) -> Floats:
        """`[row]`: the events that are expected of it. A new row's event before the first known one counts as then."""
        return self.hazards[np.maximum(self.times.searchsorted(time, "right"), seen)]


class Survival(Target):
    """A row's label is whether its event was seen, and its quantity is that less the events expected of it.

    The loss is the deviance of a constant relative risk in each leaf (LeBlanc and Crowley 1992).
    """

    def __init__(
        self, dataset: Dataset, read: Callable[[Dataset], Bools], baseline: Baseline, grid: Floats
    ) -> None:
        self._read, self._baseline, self.grid = read, baseline, grid
        self.seen = read(dataset)
        self._exposure = baseline.exposure(dataset.y, self.seen)
        super().__init__(dataset, [self.seen - self._exposure], self.seen, 2)
        self.outputs = ("mean_time", "risk", "events", *map(curve_name, grid.tolist()))
        self.rank = np.unique(dataset.y, return_inverse=True)[1]
        """`[row]`: the place of its time among the distinct ones."""

    def of(self, dataset: Dataset) -> Self:
        return type(self)(dataset, self._read, self._baseline, self.grid)

    def is_mixed(self, nodes: Summary) -> Bools:
        return super().is_mixed(nodes) & (nodes.counts[:, 1] > 0)

    def estimate(self, rows: Recount) -> Floats:
        values, row = np.zeros((len(rows.weight), len(self.outputs))), rows.parts.row
        events, expected = rows.counts[:, 1], rows.sums(self._exposure[row])
        order = (2 * self.rank[row] + ~self.seen[row]).argsort()
        values[:, 0] = kaplan_meier(rows, order, self.dataset.y, self.seen, self.grid, values[:, 3:])
        values[:, 1] = np.divide(events, expected, out=np.ones(len(values)), where=expected > 0)
        np.divide(events, rows.weight, out=values[:, 2], where=rows.weight > 0)
        return values

    def loss(self, values: Floats, rows: Recount) -> Floats:
        risk, events = np.maximum(values[:, 1], LEAST_RISK), rows.counts[:, 1]
        exposure, seen = self._exposure[rows.parts.row], self.seen[rows.parts.row]
        surprise = rows.sums(-np.log(exposure, out=np.zeros(len(seen)), where=seen)) - events * np.log(risk)
        return 2 * (surprise - events + risk * rows.sums(exposure))
