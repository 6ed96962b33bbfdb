"""A table of results, written some rows at a time. It appears whole or not at all."""

import contextlib
import gzip
import io
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import IO, Any

from dtcore.atomic import atomic_write
from dtcore.data.values import Coded, Measures
from dtcore.errors import DataError
from dtcore.files import write_csv

Write = Callable[[Sequence[tuple[str, Any]]], None]
"""Takes the next rows, as named columns."""

FORMS = ("csv", "parquet")
_HELD_IN_MEMORY = 2**24


def choose_form(form: str | None, path: str | None) -> str:
    form = form or ("parquet" if path and path.lower().endswith((".parquet", ".pq")) else "csv")
    if form == "parquet" and path is None and sys.stdout.isatty():
        raise DataError("A terminal cannot show Parquet. Give --output predictions.parquet.")
    return form


@contextlib.contextmanager
def writer(form: str, path: str | None) -> Iterator[Write]:
    """To a file, or with no path to standard output. A name that ends in .gz gets gzip."""
    with contextlib.ExitStack() as stack:
        is_file = path is not None and (
            Path(path).expanduser().is_file() or not Path(path).expanduser().exists()
        )
        stream: Any = stack.enter_context(atomic_write(path) if path and is_file else _held_back(form, path))
        if path and path.lower().endswith(".gz"):
            stream = stack.enter_context(gzip.GzipFile("", "wb", compresslevel=4, fileobj=stream, mtime=0))
        yield _parquet_writer(stream, stack) if form == "parquet" else _csv_writer(stream)


@contextlib.contextmanager
def _held_back(form: str, path: str | None) -> Iterator[IO[bytes]]:
    """What goes down a pipe cannot be taken back, so it waits in a temporary file until all is well."""
    with tempfile.SpooledTemporaryFile(_HELD_IN_MEMORY) as held:
        try:
            yield held
        except OSError as error:
            cure = "Give --output, or set TMPDIR to a folder with room."
            raise DataError(
                f"Cannot hold the result in a temporary file: {error.strerror}. {cure}"
            ) from error
        held.seek(0)
        if path is not None:
            with atomic_write(path) as pipe:
                shutil.copyfileobj(held, pipe)
        elif form == "parquet":
            shutil.copyfileobj(held, sys.stdout.buffer)
        else:
            with io.TextIOWrapper(held, "utf-8", newline="") as text:
                shutil.copyfileobj(text, sys.stdout)


def _csv_writer(stream: IO[bytes]) -> Write:
    is_first = True

    def write(columns: Sequence[tuple[str, Any]]) -> None:
        nonlocal is_first
        names, contents = zip(*columns, strict=True)
        write_csv(dict(enumerate(contents)), stream, names=names, header=is_first)
        is_first = False

    return write


def _parquet_writer(stream: IO[bytes], stack: contextlib.ExitStack) -> Write:
    import pyarrow as pa
    import pyarrow.parquet as pq

    file = None

    def write(columns: Sequence[tuple[str, Any]]) -> None:
        nonlocal file
        names, contents = zip(*columns, strict=True)
        table = pa.table(
            [pa.array(each, pa.string()) if isinstance(each, list) else each for each in contents], names
        )
        if file is None:
            [(name, count)] = Counter[str](names).most_common(1)
            if count > 1:
                raise DataError(f"Parquet cannot have two columns named {name!r}. Rename one, or write CSV.")
            file = stack.enter_context(pq.ParquetWriter(stream, table.schema))
        file.write_table(table)

    return write


def arrow_labels(labels: Any, classes: Sequence[Any]) -> Any:
    """With the type of the classes, or as text if they have several, or one that Parquet lacks."""
    import pyarrow as pa

    if len(set(map(type, classes))) == 1:
        with contextlib.suppress(pa.ArrowException, OverflowError):
            return pa.array(labels, pa.array(classes).type)
    return pa.array(map(str, labels), pa.string())


def arrow_categories(values: Coded, *, as_text: bool) -> Any:
    import pyarrow as pa

    distinct = (
        pa.array(map(str, values.categories), pa.string())
        if as_text
        else pa.array(values.categories, pa.int64())
    )
    return distinct.take(pa.array(values.codes, mask=values.missing()))


def arrow_measures(values: Measures) -> Any:
    import pyarrow as pa

    column = pa.array(values.user_values(), mask=values.missing())
    return column.cast(pa.int64(), safe=False) if values.untyped and not values.time else column
