"""One table in each form that users hold it in."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa


def _chunked(columns):
    table = pa.table(columns)
    return pa.concat_tables([table[:1], table[1:]])


FORMS = {
    "columns": dict,
    "dict rows": lambda columns: [
        dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)
    ],
    "pandas": pd.DataFrame,
    "pandas objects": lambda columns: pd.DataFrame(columns, dtype=object),
    "pandas nullable": lambda columns: pd.DataFrame(columns).convert_dtypes(),
    "pandas on arrow": lambda columns: pa.table(columns).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": pl.DataFrame,
    "polars lazy": pl.LazyFrame,
    "arrow": pa.table,
    "arrow chunks": _chunked,
    "arrow batch": pa.record_batch,
    "arrow stream": lambda columns: pa.table(columns).to_reader(),
}


def assert_same_table(one, other):
    assert one.columns == other.columns
    assert one.n_rows == other.n_rows
    for cells, other_cells in zip(one.cells, other.cells, strict=True):
        np.testing.assert_array_equal(cells, other_cells)
