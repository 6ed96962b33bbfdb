"""A table that is kept in several files, as parts that a worker each can read."""

import functools
import glob
from collections.abc import Callable
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from dtcore.data import Table
from dtcore.errors import DataError
from dtcore.files.assembly import assemble
from dtcore.files.options import Options
from dtcore.files.parquet import as_grid
from dtcore.files.reading import read_file
from dtcore.files.survey import Survey


def list_parts(pattern: str, most_bytes: int) -> dict[str, Callable[[Options], Table]]:
    """What reads each part, by its name. A Parquet file has a part for each row group, and any other file is one.

    `pattern` is a file, a folder, or a path with wildcards. `most_bytes` is the size of a part that a worker can read.
    """
    paths = sorted(Path(pattern).glob("[!._]*")) if Path(pattern).is_dir() else [Path(pattern)]
    if not Path(pattern).exists():
        paths = sorted(map(Path, glob.glob(pattern, recursive=True)))  # noqa: PTH207
    if not paths:
        raise DataError(f"No file matches {pattern}.")
    parts: dict[str, Callable[[Options], Table]] = {}
    for path in paths:
        if path.is_dir():
            raise DataError(
                f"{path} is a folder. Name the files with wildcards, such as '{pattern}/*/*.parquet'."
            )
        if path.suffix.lower() in (".parquet", ".pq"):
            parts |= _row_groups(path, most_bytes)
        elif size := path.stat().st_size:
            _check_size(str(path), size, most_bytes, "Cut it into several files, each with the header")
            parts[str(path)] = functools.partial(read_file, path.absolute())
    return parts


def _row_groups(path: Path, most_bytes: int) -> dict[str, Callable[[Options], Table]]:
    try:
        stored = pq.read_metadata(path)
    except pa.ArrowException as error:
        raise DataError(f"{path}: It is a damaged Parquet file: {str(error).splitlines()[0]}") from error
    parts: dict[str, Callable[[Options], Table]] = {}
    for group in range(stored.num_row_groups):
        name = str(path) + f" (row group {group})" * (stored.num_row_groups > 1)
        size = 8 * stored.row_group(group).num_rows * stored.num_columns
        _check_size(name, size, most_bytes, "Write smaller row groups")
        parts[name] = functools.partial(_read_group, path.absolute(), group)
    return parts


def _check_size(name: str, size: int, most_bytes: int, advice: str) -> None:
    if size > most_bytes:
        raise DataError(
            f"{name} has {size / 1e6:,.0f} MB, and a worker can read {most_bytes / 1e6:,.0f} MB at once. "
            f"{advice}, or give the workers more memory."
        )


def _read_group(path: Path, group: int, options: Options) -> Table:
    return assemble(
        as_grid(pq.ParquetFile(path).read_row_group(group, use_threads=False)), options, [], Survey()
    )
