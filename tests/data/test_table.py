import pickle

import attrs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dtcore.data import as_table, prepare
from dtcore.errors import DataError
from tests.data.forms import assert_same_table

COLUMNS = {"n": [1.0, None, 3.0, 4.0], "t": ["c", "a", None, "b"], "o": ["lo", "hi", "lo", None]}
LEVELS = {"o": ["lo", "mid", "hi"]}
TABLE = as_table(COLUMNS, ordinal=LEVELS)


def test_a_table_describes_itself():
    assert (TABLE.names, len(TABLE), TABLE.shape) == (("n", "t", "o"), 4, (4, 3))
    assert "t" in TABLE
    assert TABLE["t"] == TABLE[1] == COLUMNS["t"]
    assert TABLE.missing_counts() == {"n": 1, "t": 1, "o": 1}
    assert repr(TABLE) == "<Table of 4 rows x 3 columns: n (numeric), t (categorical), o (ordinal)>"


def test_select_and_drop():
    assert TABLE.select("o", "n").names == TABLE.select(["o", 0]).names == ("o", "n")
    assert TABLE.drop("t").to_rows()[0] == [1.0, "lo"]
    with pytest.raises(DataError, match="no column 'z'"):
        TABLE.drop("z")


def test_notes_stay_with_the_table():
    noted = attrs.evolve(TABLE, notes=("a guess",))
    assert as_table(noted.drop("n").take([0]), ignore="t").notes == ("a guess",)
    assert as_table(noted) is noted


@given(st.lists(st.integers(0, 3), min_size=1))
def test_taking_rows_equals_reading_only_them(rows):
    raw = {name: [values[row] for row in rows] for name, values in COLUMNS.items()}
    assert_same_table(TABLE.take(rows), as_table(raw, ordinal=LEVELS, categorical="t"))


def test_rows_are_positions_a_slice_or_a_mask():
    for rows in ([1, -1], slice(1, None, 2), np.array([False, True, False, True])):
        assert TABLE.take(rows)["t"] == ["a", "b"]
    assert len(TABLE.take([])) == 0
    for rows in ([4], [True], [0.5], 1):
        with pytest.raises(DataError, match="positions below 4"):
            TABLE.take(rows)


def test_a_subset_of_a_dataset_keeps_its_codes_and_weights():
    weights, extra = [0.5, 9, 1, 1], {"g": [5, 6, 7, 8]}
    dataset = prepare(
        TABLE, list("zyxw"), task="classification", sample_weight=weights, weights_are="counts", extra=extra
    )
    part = dataset.take([0])
    assert (part.table.columns, part.target) == (dataset.table.columns, dataset.target)
    assert (part.table.cells[1][0], part.y[0], part.weights[0], part.extra["g"][0]) == (2, 3, 0.5, 5)


def test_a_column_pickles_without_its_lookup_tables():
    column = as_table(COLUMNS).columns[1]
    before = pickle.dumps(column)
    assert column.matcher.find("B") == 1
    assert pickle.dumps(column) == before
    assert pickle.loads(before).matcher.find("B") == 1


def test_slicing_a_table_points_to_take():
    with pytest.raises(DataError, match="take"):
        as_table({"a": [1, 2]})[:1]
