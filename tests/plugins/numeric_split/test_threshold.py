import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import dtcore


def thresholds(text, X, y):
    tree = dtcore.ID3.replace(numeric_split=text).fit(X, y)
    return [node.test.cut for node in tree.nodes() if node.test and node.test.cut is not None]


def test_a_midpoint_is_tidied():
    assert thresholds("threshold", [[0.36], [0.403]], [0, 1]) == [0.3815]


def test_snapping_takes_a_value_from_the_whole_table():
    X = [["a", 0], ["a", 10], ["b", 4], ["b", 6], ["b", -1], ["b", 11]]
    y = [0, 1, 2, 2, 2, 2]
    assert thresholds("threshold", X, y) == [5]
    assert thresholds("threshold(snap=True)", X, y) == [4]


@pytest.mark.parametrize(("high", "expected"), [(1.25, []), (1.5, [1.25])])
def test_neighbours_within_the_gap_are_never_cut(high, expected):
    assert thresholds("threshold(gap=0.25)", [[0.75], [1.0], [high]], [0, 0, 1]) == expected


@given(st.floats(allow_nan=False), st.floats(allow_nan=False), st.booleans())
def test_any_two_numbers_are_parted(one, other, snap):
    assume(one != other)
    [threshold] = thresholds(f"threshold(snap={snap})", [[one], [other]], [0, 1])
    assert min(one, other) <= threshold < max(one, other)
