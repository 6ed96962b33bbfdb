"""The flat records that hold a tree's shape, shared by the kernels and the tree."""

from typing import NamedTuple

import numpy as np

from dtcore.arrays import Floats, Ints, Records

NONE = -1
"""No column, no branch, no child."""

MISSING = -2
"""The outcome of a test on a row that has no value for it."""

LEAF, CUT, INTERVALS, CATEGORIES, KNOWN, LINEAR = range(6)
"""The kinds of test. The set is closed, because a tree must predict without the plugins that grew it.

| Kind       | Lists, from `first_value` | A row with a value takes                                          |
| CUT        |                           | `below` if value <= threshold, else `otherwise`                   |
| INTERVALS  | rising `bounds`           | branch i for the first bound i >= value, else `otherwise`         |
| CATEGORIES | `groups`, by rising code  | its category's branch, else `otherwise`                           |
| KNOWN      |                           | `otherwise`, which is 0. Branch 1 has the whole share of the rest |
| LINEAR     | `terms`                   | as at a CUT, with the terms' sum as its value                     |
"""

TEST = np.dtype(
    [
        ("threshold", np.float64),  # of a CUT or LINEAR test, else NaN; on an ordinal column, a position
        ("kind", np.int32),
        ("column", np.int32),  # NONE at a leaf; the first term's in a LINEAR test
        ("below", np.int32),  # NONE without a threshold
        ("otherwise", np.int32),  # NONE if other values have no branch
        ("first_value", np.int32),
        ("n_values", np.int32),
    ],
    align=True,
)

NO_TEST = np.array([(np.nan, LEAF, NONE, NONE, NONE, 0, 0)], TEST)

LINK = np.dtype(
    [
        ("first_child", np.int32),  # children are consecutive, and come after their parent
        ("n_children", np.int32),
        ("first_surrogate", np.int32),  # tests to try in order when the node's own has no value
        ("n_surrogates", np.int32),
    ],
    align=True,
)

TERM = np.dtype(
    [
        ("weight", np.float64),
        ("centre", np.float64),
        ("column", np.int32),
        ("category", np.int32),  # NONE for the column's number; else 1 stands for this category, 0 for others
    ],
    align=True,
)
"""weight * (value - centre). Terms are added one by one, in order.

A LINEAR test's terms are on numeric columns, with a centre of 0, and a row that lacks one has no value for the
test. In a linear leaf, a term whose value is missing adds nothing.
"""

CODE, BRANCH = 0, 1
"""The two int32 columns of `groups`."""

NO_BOUNDS, NO_TERMS = np.empty(0), np.empty(0, TERM)


class Routes(NamedTuple):
    """All that a kernel needs to find a row's branch at some nodes."""

    tests: Records
    """TEST[node]"""
    links: Records
    """LINK[node]"""
    surrogates: Records
    """TEST[surrogate], each a CUT or CATEGORIES."""
    groups: Ints
    """int32[listed category, (CODE, BRANCH)]"""
    bounds: Floats
    """[bound] of the INTERVALS tests."""
    terms: Records
    """TERM[term] of the LINEAR tests."""
