"""`read_table`: from any supported file to a Table."""

from typing import Any

from dtcore.data import Table, as_table
from dtcore.files.options import Options
from dtcore.files.source import as_utf8, load


def read_table(source: Any, **given: Any) -> Table:
    options = Options(**given)
    file = load(source)
    data = as_utf8(file, options.encoding, [])
    if file.suffix == ".arff":
        from dtcore.files.arff import read_arff

        table = read_arff(data.decode(), options)
    else:
        import polars as pl

        separator = options.separator or ("\t" if b"\t" in data[:1000] else ",")
        has_header = options.header is not False
        table = as_table(
            pl.read_csv(data, separator=separator, has_header=has_header, infer_schema_length=None)
        )
    return as_table(table, categorical=options.categorical, feature_names=options.names)
