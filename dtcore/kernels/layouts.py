"""The named groups of arrays that the kernels of growth take. docs/architecture.md has the glossary.

Kernels allocate nothing, so their callers make these, outputs too.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dtcore.arrays import Floats, Ints, Records

UNIT_WEIGHTS = np.empty(0)
"""Stands for weights that are all 1, which then need not be read or moved."""


class Entries(NamedTuple):
    """The rows at the nodes of a batch. An entry is one row at one node, and a node's entries are consecutive."""

    starts: Ints
    """[node + 1]: its first entry."""
    rows: NDArray[np.uint32]
    """[entry]: its row of the table."""
    labels: NDArray[np.uint16]
    """[entry]"""
    weights: Floats
    """[entry], or UNIT_WEIGHTS."""


class Tally(NamedTuple):
    """What is added up once for a batch. A statistic is a label's weight, or else one of the components' sums."""

    terms: Floats
    """[sum, entry]: what each entry adds to each sum, times its weight."""
    totals: Floats
    """[node, label]: the exact sums of the entries' weights."""
    missing: Floats
    """[node, statistic, slot] of the entries that lack a column."""
    missing_weight: Floats
    """[node, column]"""
    slots: Ints
    """[column]: its slot. All the columns that lack no value share the last."""


class SortedLists(NamedTuple):
    """Lists of items (see `packing`) in order of a column's values, and the entries that the items point to.

    A histogram takes this form too, so that one search serves both. Its entries are then its cells: the
    total of a node's rows that have one value and one label.
    """

    items: NDArray[np.uint32]
    """[list, place]"""
    labels: NDArray[np.uint16]
    """[entry]"""
    weights: Floats
    """[entry], or UNIT_WEIGHTS."""
    terms: Floats
    """[sum, entry]"""
    sources: NDArray[np.uint32]
    """[entry]: its row or, in a histogram, its value's code."""
    is_histogram: bool


NODE, COLUMN, LIST, START, STOP, SPAN = range(6)
"""The rows of `segments[field, segment]`. A segment is the stretch of a list with one node's known values.

SPAN is how many neighbouring codes each value of a histogram stands for. Its `sources` are the first of them.
"""

FIRST_RUN, FIRST_CUT, N_ALLOWED = range(3)
"""The rows of `Runs.extents`. N_ALLOWED also counts the cuts that a shortcut left out."""


class Fetched(NamedTuple):
    """The keys (see `packing`) of some pairs of node and column, in order of their nodes and then their columns."""

    nodes: Ints
    """[pair]"""
    columns: Ints
    """[pair]"""
    first: Ints
    """[pair + 1]: where its keys start."""
    keys: NDArray[np.uint16]
    """[place]: one for each of the node's entries."""
    coarse_bits: Ints
    """[column]: the lowest bits of its codes, which its keys lack."""


class Runs(NamedTuple):
    """Some segments, squeezed into runs: neighbouring entries of one label, with no cut to score between them."""

    extents: Ints
    """[field, segment + 1]"""
    ends: NDArray[np.uint32]
    """[run]: see `packing`."""
    labels: NDArray[np.uint16]
    """[run]"""
    upto: Floats
    """[1 + sum, run]: the weight, and then each sum, of its segment up to the end of the run."""
    known: Floats
    """[segment, label]: the weights of all its runs."""


class BestSplits(NamedTuple):
    """The best test of each column at each node. Each has a stretch of the last three arrays."""

    score: Floats
    """[node, column]; -inf where there is none."""
    first: Ints
    """[node, column]: where its stretch starts."""
    n_values: Ints
    """[node, column]: how many of `codes` it has; 0 for a test that a component proposed."""
    n_branches: Ints
    """[node, column]"""
    codes: Ints
    """[value]: the categories present, or the ranks on either side of a cut, which may be pending entries."""
    branches: Ints
    """[value]: each category's branch."""
    statistics: Floats
    """[branch, statistic] of the rows with a value."""


class Division(NamedTuple):
    """How the entries of a batch's split nodes are divided. A split's children are consecutive."""

    nodes: Ints
    """[split]: its node in the batch."""
    links: Records
    """LINK[split]"""
    shares: Floats
    """[child]: its part of each entry that has no branch."""
    branches: Ints
    """[entry]: its branch, or MISSING if it is shared out."""


class ChildSizes(NamedTuple):
    """The children of a division, counted before any entry is moved."""

    split: Ints
    """[child]: the split that it comes from."""
    n_entries: Ints
    """[child]"""
    n_own: Ints
    """[child]: its entries that are not shared out. They come first."""
    counts: Floats
    """[child, label] weights."""
    weight: Floats
    """[child]"""
    minority: Floats
    """[child]: the weight outside its heaviest label."""
