"""The flat records that hold a tree's shape, shared by the kernels and the tree."""

import numpy as np

NONE = -1
"""No column, no branch, no child."""

MISSING = -2
"""The outcome of a test on a row that has no value for it."""

TEST = np.dtype(
    [
        ("threshold", np.float64),  # NaN on a categorical column; on an ordinal one, a category's position
        ("column", np.int32),  # NONE at a leaf
        ("below", np.int32),  # the branch for value <= threshold; NONE on a categorical column
        ("otherwise", np.int32),  # the branch for any other known value; NONE if there is none
        ("first_value", np.int32),  # its listed categories: rows of `groups`, in order of their codes
        ("n_values", np.int32),
    ],
    align=True,
)

LINK = np.dtype(
    [
        ("first_child", np.int32),  # children are consecutive, and come after their parent
        ("n_children", np.int32),
        ("first_surrogate", np.int32),  # tests to try in order when the node's own has no value
        ("n_surrogates", np.int32),
    ],
    align=True,
)

CODE, BRANCH = 0, 1
"""The two int32 columns of `groups`."""
