import io

import pytest

import dtcore


def test_a_row_whose_cells_are_each_blank_is_an_empty_row():
    """Joined, these cells are not blank: only their ends are trimmed."""
    blanks = ("\t\x1e" + "\0" * 7) * 2
    with pytest.raises(dtcore.DataError, match="empty"):
        dtcore.read_table(io.StringIO(blanks), encoding="utf-8")
