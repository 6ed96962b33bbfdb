import pyarrow as pa
import pytest

from dtcore.data import as_table


def chunk(codes, values):
    return pa.DictionaryArray.from_arrays(pa.array(codes, pa.int8()), pa.array(values, pa.string()))


@pytest.mark.parametrize(
    "chunks",
    [
        [chunk([0, 1, 2], ["b", None, "a"]), chunk([None, 0, 1, 2], [None, "c", "b"])],
        [chunk([*range(100), None], [f"{letter}{i}" for i in range(100)]) for letter in "xyxz"],
        [chunk([1], ["b", "a"]), chunk([], []), chunk([0, None], ["b", "a"])],
        [],
    ],
    ids=["nulls", "past int8", "one dictionary", "no chunk"],
)
def test_chunks_with_dictionaries_of_their_own(chunks):
    column = pa.chunked_array(chunks, pa.dictionary(pa.int8(), pa.string()))
    table = as_table(pa.table({"c": column}))
    assert table["c"] == column.to_pylist()
    declared = dict.fromkeys(value for each in chunks for value in each.dictionary.to_pylist() if value)
    assert table.column("c").categories == tuple(declared)
