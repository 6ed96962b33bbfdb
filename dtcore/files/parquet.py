"""Parquet, by pyarrow. Its columns have types, so nothing is inferred."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from dtcore import limits
from dtcore.data.libraries import read_values
from dtcore.data.values import Coded
from dtcore.errors import DataError
from dtcore.files.grid import Grid
from dtcore.files.source import File, Stored

PIECE_CELLS = 2**21
_FEWEST_ROWS = 200


def read_parquet(file: File) -> Iterator[Grid]:
    """One grid, or for a `Stored` file, one for each piece of it."""
    try:
        if isinstance(file.data, Stored):
            # With a buffer, it reads a page at a time, however large a row group is.
            stored = pq.ParquetFile(file.data.stream, buffer_size=2**16, pre_buffer=False)
            n_rows = max(PIECE_CELLS // max(stored.metadata.num_columns, 8), _FEWEST_ROWS)
            batches = stored.iter_batches(n_rows, use_threads=False)
            yield from map(
                as_grid, batches if stored.metadata.num_rows else [stored.schema_arrow.empty_table()]
            )
            return
        stored = pq.ParquetFile(file.for_arrow())
        n_rows, width = stored.metadata.num_rows, stored.metadata.num_columns
        limits.check_limit(n_rows, limits.MAX_ROWS, "rows")
        limits.check_limit(8 * n_rows * width, limits.MAX_FILE_BYTES, "bytes once it is unpacked")
        yield as_grid(stored.read())
    except (pa.ArrowException, OSError) as error:
        raise DataError(f"It is a damaged Parquet file: {str(error).splitlines()[0]}") from error


def as_grid(frame: Any) -> Grid:
    # pandas stores its index last, where it would be taken for the target. In its CSV, it comes first.
    index = (frame.schema.pandas_metadata or {}).get("index_columns", [])
    names, columns, stored = [], [], []
    for field, cells in sorted(
        zip(frame.schema, frame.columns, strict=True), key=lambda each: each[0].name not in index
    ):
        if not field.name.startswith("__index_level_"):
            names.append(field.name)
            stored.append(cells)
            columns.append(values := read_values(cells, field.name))
            if isinstance(values, Coded) and any(key.startswith(b"_PL_ENUM") for key in field.metadata or ()):
                values.ordered = False  # polars marks each Enum as ordered.
    return Grid(names, columns, is_typed=True, stored=stored)
