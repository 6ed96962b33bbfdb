"""Tests on ranks. While a tree grows, a cut lies between two ranks, and its threshold is placed at the end."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from dtcore.arrays import Floats, Ints, Records, join_records
from dtcore.index.columns import ColumnIndex, by_column
from dtcore.kernels.records import CATEGORIES, CUT, INTERVALS, LINEAR, NO_BOUNDS, NO_TERMS, NONE, Routes
from dtcore.kernels.route import Codes
from dtcore.tree.structure import spans

NO_GROUPS = np.empty((0, 2), np.int32)


class RankedTests(NamedTuple):
    """Some tests that route the codes of a column index."""

    records: Records
    """TEST[test]. A cut's threshold is the rank of the last value below it."""
    above: Ints
    """int32[test]: the rank of the first value above a cut that a search found, and otherwise NONE."""
    groups: Ints = NO_GROUPS
    given: Floats | None = None
    """[test]: the real threshold of a cut that came with one. None if no cut did."""
    bounds: Floats = NO_BOUNDS
    """Ranks, like thresholds."""
    given_bounds: Floats = NO_BOUNDS
    """The real bounds."""
    terms: Records = NO_TERMS

    def take(self, tests: Ints) -> "RankedTests":
        given = None if self.given is None else self.given[tests]
        return self._replace(records=self.records.take(tests), above=self.above[tests], given=given)

    def routes(self, links: Records) -> Routes:
        """The first tests belong to these links, and any others are their surrogates."""
        own, surrogates = self.records[: len(links)], self.records[len(links) :]
        return Routes(own, links, surrogates, self.groups, self.bounds, self.terms)

    def codes_of(self, index: ColumnIndex) -> Codes:
        return index.with_values if len(self.terms) else index.ranks_only

    def placed(self, place: Callable[[list[tuple[int, Ints, Ints]]], list[Floats]]) -> Records:
        """The records with real thresholds. `place` gets each column with the ranks below and above its cuts."""
        records = join_records([self.records])
        threshold, cuts = records["threshold"], (self.above != NONE).nonzero()[0]
        if self.given is not None:
            threshold[:] = np.where(np.isnan(self.given), threshold, self.given)
        columns = [(column, cuts[at]) for column, at in by_column(records["column"][cuts])]
        asked = [(column, threshold[at].astype(np.int64), self.above[at]) for column, at in columns]
        for (_, at), thresholds in zip(columns, place(asked), strict=True):
            threshold[at] = thresholds
        return records


def rank_tests(
    records: Records, groups: Ints, bounds: Floats, terms: Records, index: ColumnIndex
) -> RankedTests:
    """Tests that route the index's codes as these, with real thresholds, route its values."""
    ranked, bound_ranks = join_records([records]), bounds.copy()
    cuts = (records["kind"] == CUT).nonzero()[0]
    ranked["threshold"][cuts] = index.ranks_at(records["column"][cuts], records["threshold"][cuts])
    if len(bounds):
        sizes = records["n_values"] * (records["kind"] == INTERVALS)
        used = spans(records["first_value"], sizes)
        bound_ranks[used] = index.ranks_at(records["column"].repeat(sizes), bounds[used])
    above = np.full(len(records), NONE, np.int32)
    return RankedTests(ranked, above, groups.copy(), records["threshold"], bound_ranks, bounds, terms.copy())


def join_tests(parts: Sequence[RankedTests]) -> RankedTests:
    """Several lists of tests, end to end."""
    records = join_records([part.records for part in parts])
    sizes, given = [len(part.records) for part in parts], None
    lists: dict[str, Any] = {}
    for kind, name in ((CATEGORIES, "groups"), (INTERVALS, "bounds"), (LINEAR, "terms")):
        pieces = [getattr(part, name) for part in parts]
        if any(lengths := list(map(len, pieces))):
            records["first_value"] += np.cumsum([0, *lengths[:-1]]).repeat(sizes) * (records["kind"] == kind)
            lists[name] = np.concatenate(pieces, dtype=pieces[0].dtype)
    if "bounds" in lists:
        lists["given_bounds"] = np.concatenate([part.given_bounds for part in parts])
    if any(part.given is not None for part in parts):
        given = np.concatenate(
            [np.full(len(part.above), np.nan) if part.given is None else part.given for part in parts]
        )
    return RankedTests(records, np.concatenate([part.above for part in parts]), given=given, **lists)
