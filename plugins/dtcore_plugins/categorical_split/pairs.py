"""The search for the best way to put a column's values into two groups, at many nodes at once."""

import itertools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from dtcore.plugin import TIE_TOLERANCE, Bools, Candidates, Context, Floats, Ints, Trait, Values
from dtcore.plugin.compiled import by_branch, kernel

PREFIXES, SINGLES, MOVES, SUBSETS = range(4)
"""The families of groupings: the first values of an order against the rest; one value against the rest;
the best grouping so far with one value moved; and every grouping there is."""

TABLE_CELLS = 2**17
"""Numbers in the tables that are scored at once, so that they stay in cache."""


class PairSearch:
    """Keeps each candidate's best grouping so far. A later one must beat it by more than a tie."""

    def __init__(self, values: Values, context: Context) -> None:
        self._values, self._context = values, context
        self.tables = by_branch(values.statistics)
        self.order: Ints = np.empty((0, 0), np.int64)
        """`[candidate, rank]`: the order of values that `PREFIXES` follows."""
        self.grouping = np.zeros(values.statistics.shape[:2], np.int64)
        """`[candidate, value]`; all 0 until a grouping is allowed."""
        self.grouping[:, 1] = values.n_values == 2  # there is no other way, so these need no search
        self.score = np.full(len(values), -np.inf)
        self.met_refusal = np.zeros(len(values), np.bool_)
        self.reads_rows = context.recipe.has(Trait.READS_ROWS) and values.in_order is not None
        """Whether each grouping, or each order of the values, costs a pass over the node's rows."""
        self._margin = TIE_TOLERANCE * values.nodes.scale[values.node]

    def weigh(self, wanted: dict[int, Bools], score: Callable[[Candidates], Floats] | None = None) -> None:
        """Try each family on the candidates that want it. `score` stands in for `context.assess`."""
        values, n_statistics = self._values, self.tables.shape[1]
        family, candidate = np.array(list(wanted.values())).nonzero()
        if not len(candidate):
            return
        family, candidate, n_values = (
            np.array(list(wanted))[family],
            candidate.copy(),
            values.n_values[candidate],
        )
        sizes = np.where(family == SUBSETS, 1 << (n_values - 1), n_values + (family != PREFIXES)) - 1
        if self.reads_rows:
            plan = _Plan(family, candidate, n_values, sizes, self.order, self.grouping)
            scores = _score_rows(plan, values, score or self._context.assess)
            _keep_best(plan, scores, self._margin, self.score, self.met_refusal)
            return
        node, column = values.node[candidate], values.column[candidate]
        for part in _parts(sizes, TABLE_CELLS // (2 * n_statistics)):
            plan = _Plan(
                family[part], candidate[part], n_values[part], sizes[part], self.order, self.grouping
            )
            tables = np.empty((2, n_statistics, int(sizes[part].sum())))
            _tabulate(plan, self.tables, tables)
            trials = Candidates(
                values.nodes, tables.transpose(2, 0, 1), node[part], column[part], sizes[part]
            )
            scores = (score or self._context.assess)(trials)
            _keep_best(plan, scores, self._margin, self.score, self.met_refusal)

    def is_beaten_by(self, other: "PairSearch") -> Bools:
        """`[candidate]`: whether the other search found a clearly better grouping."""
        margin = np.maximum(self._margin, TIE_TOLERANCE * np.abs(other.score))
        return other.score - margin > self.score  # type: ignore[no-any-return]


class _Plan(NamedTuple):
    """Some families of groupings to try, each on one candidate."""

    families: Ints
    candidates: Ints
    n_values: Ints
    sizes: Ints
    """How many groupings each has."""
    order: Ints
    grouping: Ints


def _score_rows(plans: _Plan, values: Values, score: Callable[[Candidates], Floats]) -> Floats:
    """`[trial]`, from tests that have their rows. They come a round at a time, so memory stays linear."""
    scores, first, value = np.empty(plans.sizes.sum()), plans.sizes.cumsum() - plans.sizes, values.one_each
    is_ordered = (plans.families == PREFIXES)[:, None]
    line, trial = (is_ordered & (value < plans.sizes[:, None]))[is_ordered[:, 0]].nonzero()
    if len(line):
        origin = plans.candidates[is_ordered[:, 0]]
        tests = values.cut_along(origin, plans.order[origin, ::-1], line, len(value) - 1 - trial)
        scores[first[is_ordered[:, 0]][line] + trial] = score(tests)
    for turn in range(plans.sizes.max(initial=0, where=~is_ordered[:, 0])):
        own = np.flatnonzero(~is_ordered[:, 0] & (plans.sizes > turn))
        family, origin = plans.families[own, None], plans.candidates[own]
        moved = (value == turn) != ((family == MOVES) & (plans.grouping[origin] == 1))
        chosen = np.where(family == SUBSETS, (2 * (turn + 1) >> value) & 1, moved)
        order = chosen.argsort(axis=1, kind="stable")
        tests = values.cut_along(origin, order, np.arange(len(own)), len(value) - chosen.sum(axis=1))
        scores[first[own] + turn] = score(tests)
    return scores


def _parts(sizes: Ints, most: int) -> list[slice]:
    """Stretches whose sizes come to about `most`, unless one alone is larger."""
    ends = sizes.cumsum()
    if ends[-1] <= most:
        return [slice(None)]
    edges = np.diff(ends // max(most, 1)).nonzero()[0] + 1
    return list(itertools.starmap(slice, itertools.pairwise([0, *edges.tolist(), len(sizes)])))


@kernel
def _tabulate(plans: _Plan, values: Floats, tables: Floats) -> None:
    """Fill `tables[group, statistic, trial]`. Differences of weights are exact."""
    families, candidates, n_values, sizes, order, grouping = plans
    for statistic in range(values.shape[1]):
        start = 0
        for plan in range(len(families)):
            family, candidate, stop = families[plan], candidates[plan], start + sizes[plan]
            own, groups = values[: n_values[plan], statistic, candidate], grouping[candidate]
            rest, chosen = tables[0, statistic, start:stop], tables[1, statistic, start:stop]
            start, total, so_far = stop, 0.0, 0.0
            for value in range(len(own)):
                total += own[value]
                so_far += own[value] if family == MOVES and groups[value] else 0.0
            if family == PREFIXES:
                for trial in range(len(chosen)):
                    so_far += own[order[candidate, trial]]
                    chosen[trial] = so_far
            elif family == SUBSETS:  # trial t chooses value v if bit v - 1 of t + 1 is set
                for value in range(1, len(own)):
                    n_earlier, amount = (1 << (value - 1)) - 1, own[value]
                    chosen[n_earlier], later = amount, chosen[n_earlier + 1 :]
                    for trial in range(n_earlier):
                        later[trial] = chosen[trial] + amount
            else:
                for value in range(len(own)):
                    chosen[value] = so_far + (
                        -own[value] if family == MOVES and groups[value] else own[value]
                    )
            for trial in range(len(chosen)):
                rest[trial] = total - chosen[trial]


@kernel
def _keep_best(plans: _Plan, scores: Floats, margin: Floats, record: Floats, met_refusal: Bools) -> None:
    families, candidates, n_values, sizes, order, grouping = plans
    start = 0
    for plan in range(len(families)):
        family, candidate, own = families[plan], candidates[plan], scores[start : start + sizes[plan]]
        start, best, n_refused, needed = start + len(own), -1, 0, record[candidate]
        if needed > -np.inf:
            needed += max(margin[candidate], TIE_TOLERANCE * abs(needed))
        for trial in range(len(own)):
            n_refused += own[trial] == -np.inf
            if own[trial] > needed:
                best, needed = trial, own[trial] + max(margin[candidate], TIE_TOLERANCE * abs(own[trial]))
        met_refusal[candidate] |= n_refused > 0
        if best < 0:
            continue
        record[candidate], groups = own[best], grouping[candidate]
        for value in range(n_values[plan]):
            if family == PREFIXES:
                groups[order[candidate, value]] = value <= best
            elif family == SUBSETS:
                groups[value] = (2 * (best + 1) >> value) & 1
            else:
                groups[value] = (value == best) != (family == MOVES and groups[value] == 1)
