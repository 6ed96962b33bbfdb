"""Turn segments into the tables that criteria score, and record each column's best test."""

from typing import Any

import numpy as np

from dtcore.arrays import Bools, Floats, Ints, lazy
from dtcore.kernels.best_cuts import record_cuts
from dtcore.kernels.choose import lay_out_best, pad_tables
from dtcore.kernels.cuts import PADDING, RunScratch, end_cuts, find_runs, rank_cuts, tabulate_cuts
from dtcore.kernels.layouts import COLUMN, FIRST_CUT, N_ALLOWED, NODE, BestSplits, Runs, Tally
from dtcore.kernels.values import tabulate_values
from dtcore.rows.node_rows import NodeRows
from dtcore.rows.segments import Segments


def no_splits_yet(rows: NodeRows, tally: Tally, tried: Bools) -> BestSplits:
    """Room for the best test of each tried `[node, column]`."""
    score = np.empty(tally.missing_weight.shape)
    places = np.empty((3, *score.shape), np.int64)
    room = lay_out_best(rows.entries.starts, rows.index.widths, tried, score, places)
    codes, branches = np.empty(room, np.int32), np.empty(room, np.int32)
    return BestSplits(
        score, places[0], places[1], places[2], codes, branches, np.empty((room, tally.missing.shape[1]))
    )


def padded_tables(statistics: Floats, first: Ints, n_branches: Ints, width: int) -> Floats:
    """`[test, branch, statistic]` from branches that lie end to end. Tests are neighbours in memory."""
    tables = np.empty((width, statistics.shape[1], len(first)))
    pad_tables(statistics, first, n_branches, tables)
    return tables.transpose(2, 0, 1)


def list_values(segments: Segments, codes: Ints, best: BestSplits) -> Ints:
    """Give each category a branch in `best`. Gives `[(NODE, COLUMN, FIRST, WIDTH), test]` for those with a choice."""
    tests = np.empty((4, segments.n_segments), np.int64)
    return tests[
        :, : tabulate_values(segments.fields, segments.n_segments, segments.lists, codes, best, tests)
    ]


class ListedCuts:
    """The cuts of some segments that are worth scoring. Their tables are made a few at a time, in order."""

    def __init__(self, segments: Segments, tally: Tally, least: Floats, may_skip: Bools) -> None:
        fields, size, lists, room, longest, self.has_lines = segments
        self._segments, self._carried, self._place = (
            segments,
            np.empty(tally.missing.shape[1]),
            np.zeros(2, np.int64),
        )
        self.runs = runs = Runs(
            np.empty((3, size + 1), np.int64),
            np.empty(room + 1, np.uint32),
            np.empty(room + 1, np.uint16),
            np.empty((1 + len(lists.terms), room + 1)),
            np.empty((size, tally.totals.shape[1])),
        )
        longest += 2 * PADDING
        running = np.empty(longest if len(lists.weights) or len(lists.terms) else 0)
        scratch = RunScratch(np.empty(longest, np.uint32), np.empty(longest, np.uint8), running)
        find_runs(fields, lists, tally, least, may_skip, runs, scratch)
        self.node, self.column = fields[NODE, :size], fields[COLUMN, :size]
        """[segment]"""
        self.first, self.n_allowed = runs.extents[FIRST_CUT], runs.extents[N_ALLOWED, :-1]
        """[segment + 1]: its first cut. [segment]: its cuts, whether they are listed or skipped."""
        self.n_cuts = int(self.first[-1])
        self._ranks: Ints | None = None

    @property
    def segment_reached(self) -> int:
        """That of the last cut which was tabulated."""
        return int(self._place[0])

    def tabulate(self, start: int, stop: int) -> Floats:
        """`[cut, side, statistic]`. Each call must start where the last one stopped."""
        tables = np.empty((2, len(self._carried), stop - start))
        tabulate_cuts(self.runs, start, self._place, self._carried, tables)
        return tables.transpose(2, 0, 1)

    def ranks(self, codes: Ints, start: int, stop: int) -> Ints:
        """`[side, cut]`: the ranks of the values just below and above these cuts."""
        if self._ranks is None:
            self._ranks = np.empty((2, self.n_cuts), np.int64)
            rank_cuts(self._segments.fields, self._segments.lists, self.runs, codes, self._ranks)
        return self._ranks[:, start:stop]

    @lazy
    def ends(self) -> Ints | None:
        """`[cut, side]`, as in `InOrder`. None for histograms, whose items are not rows."""
        if self._segments.lists.is_histogram:
            return None
        ends = np.empty((self.n_cuts, 2), np.int64)
        end_cuts(self._segments.fields, self.runs, ends)
        return ends

    def record(
        self, scores: Floats, choice: Any, lead: Floats, scale: Floats, best: BestSplits, in_doubt: Bools
    ) -> int:
        """See `kernels.best_cuts.record_cuts`."""
        return record_cuts(
            self._segments.fields,
            self._segments.lists,
            self.runs,
            scores,
            choice,
            lead,
            scale,
            best,
            in_doubt,
        )
