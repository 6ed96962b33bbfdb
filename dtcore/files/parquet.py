"""Parquet, by pyarrow. Its columns have types, so nothing is inferred."""

import pyarrow as pa
import pyarrow.parquet as pq

from dtcore import limits
from dtcore.data.libraries import read_values
from dtcore.data.values import Coded
from dtcore.errors import DataError
from dtcore.files.grid import Grid
from dtcore.files.source import File


def read_parquet(file: File) -> Grid:
    try:
        stored = pq.ParquetFile(file.for_arrow())
        n_rows, width = stored.metadata.num_rows, stored.metadata.num_columns
        limits.check_limit(n_rows, limits.MAX_ROWS, "rows")
        limits.check_limit(8 * n_rows * width, limits.MAX_FILE_BYTES, "bytes once it is unpacked")
        frame = stored.read()
    except (pa.ArrowException, OSError) as error:
        raise DataError(f"It is a damaged Parquet file: {str(error).splitlines()[0]}") from error
    # pandas stores its index last, where it would be taken for the target. In its CSV, it comes first.
    index = (frame.schema.pandas_metadata or {}).get("index_columns", [])
    names, columns = [], []
    for field, cells in sorted(
        zip(frame.schema, frame.columns, strict=True), key=lambda each: each[0].name not in index
    ):
        if not field.name.startswith("__index_level_"):
            names.append(field.name)
            columns.append(values := read_values(cells, field.name))
            if isinstance(values, Coded) and any(key.startswith(b"_PL_ENUM") for key in field.metadata or ()):
                values.ordered = False  # polars marks each Enum as ordered.
    return Grid(names, columns, is_typed=True)
