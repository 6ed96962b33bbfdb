"""Parquet, by polars. Its columns have types, so nothing is inferred."""

import attrs
import polars as pl

from dtcore import limits
from dtcore.data import Table, as_table
from dtcore.errors import DataError
from dtcore.files import naming
from dtcore.files.numbers import is_plain
from dtcore.files.options import Options
from dtcore.files.source import File


def read_parquet(file: File, options: Options, notes: list[str]) -> Table:
    try:
        scan = pl.scan_parquet(file.data[:])
        n_rows = scan.select(pl.len()).collect().item()
        limits.check_limit(n_rows, limits.MAX_ROWS, "rows")
        limits.check_limit(
            8 * n_rows * len(scan.collect_schema()), limits.MAX_FILE_BYTES, "bytes once it is unpacked"
        )
        # pandas stores its index as a last column, which would be taken for the target.
        frame = scan.select(pl.exclude(r"^__index_level_\d+__$")).collect()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise DataError(f"It is a damaged Parquet file: {str(error).splitlines()[0]}") from error
    if options.missing:
        numbers = [float(text) for text in options.missing if is_plain(text)]
        text, number = pl.selectors.string(include_categorical=True), pl.selectors.numeric()
        frame = frame.with_columns(
            pl.when(~text.as_expr().cast(pl.String).is_in(list(options.missing))).then(text),
            pl.when(
                ~number.as_expr().cast(pl.Float64).is_in(pl.Series(numbers, dtype=pl.Float64).implode())
            ).then(number),
        )
    table = as_table(frame)
    columns = [table.values(position) for position in range(frame.width)]
    if columns and options.row_numbers is None and naming.numbers_the_rows(table.names[0], columns, options):
        naming.note_row_numbers(table.names[0], options, notes)
        return attrs.evolve(table.drop(0), left_out=table.names[0])
    return table
