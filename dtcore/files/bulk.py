"""The rows of a large text file, by polars. An irregular file is left to the csv module, which says where."""

import mmap
import re
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from itertools import islice
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dtcore import limits
from dtcore.data.values import Coded, Measures, Values, code_type
from dtcore.errors import DataError
from dtcore.files import numbers
from dtcore.files.dates import ISO_DAY
from dtcore.files.dialect import WIDE_SPACE, records
from dtcore.files.grid import Grid, Parsed, text_column
from dtcore.files.options import Options
from dtcore.files.source import File, lines, text_start

_SCAN_BYTES = 2**18
"""Bytes are searched in pieces that stay in the processor's cache."""
_ISO_FORMATS = {
    ISO_DAY: "%Y-%m-%d",
    ISO_DAY + r" \d\d:\d\d:[0-5]\d(\.\d{1,6})?": "%Y-%m-%d %H:%M:%S%.f",
    ISO_DAY + r"T\d\d:\d\d:[0-5]\d(\.\d{1,6})?": "%Y-%m-%dT%H:%M:%S%.f",
}


def read_bulk(
    file: File, separator: str, skip: int, header: list[str] | None, sample: list[list[str]], options: Options
) -> Grid | None:
    """The rows below `skip` lines, of which `sample` are the first. None if they are irregular."""
    start = _start_of_rows(file, separator, skip)
    if start is None:
        return None
    missing = options.missing_texts
    cells = [set(column) for column in zip(*sample, strict=True)]
    texts = [column.difference(missing, [""]) for column in cells]
    evidence = None
    if any("," in text for column in texts for text in column):
        evidence = numbers.decimal_mark(list(map(numbers.read_number, column)) for column in texts)
    mark = options.decimal or evidence or "."

    direct = {
        p for p, column in enumerate(texts) if mark == "." and column and all(map(numbers.is_plain, column))
    }
    whole = {p for p in direct if all(map(numbers.is_whole, texts[p]))}
    if whole and _has_leading_zeros(file.data[start : start + _SCAN_BYTES], 0, separator):
        direct, whole = direct - whole, set()
    # polars takes one missing text for each column. Another, further down, leads to a second attempt.
    seen = [text for text in missing if any(text in column for column in cells)]
    nulls = {str(p): next((text for text in seen if text in cells[p]), seen[0]) for p in direct if seen}
    as_text: dict[str, Any] = {str(p): pl.String for p in range(len(cells))}
    with ThreadPoolExecutor(1) as beside:
        late_zeros = beside.submit(lambda: whole and _has_leading_zeros(file.data, start, separator))
        frame = _parse(file, separator, skip, as_text | {str(p): pl.Float64 for p in direct}, nulls)
    if direct and (frame is None or late_zeros.result()):
        frame, nulls = _parse(file, separator, skip, as_text, {}), {}
    if frame is None or (file.data.find(b'"', start) >= 0 and _has_padded_quotes(frame)):
        return None
    limits.check_limit(frame.height, limits.MAX_ROWS, "rows")

    kept = None
    if n_open_ended := _blank(frame[:, -1:]).sum():
        # polars fills a short row with nulls and says nothing, so count the separators that rows lack.
        empty = _blank(frame)
        lacking = frame.height * (frame.width - 1) - _count_separators(file, start, frame, separator)
        n_blank_lines = empty.sum() if empty.sum() == n_open_ended else _blank_lines_at_end(file)
        # A row that holds only texts for missing looks empty too, but must be kept.
        if lacking not in (0, n_blank_lines * (frame.width - 1)) or (
            nulls and (frame.width == 1 or lacking != empty.sum() * (frame.width - 1))
        ):
            return None
        if empty.any():
            frame, kept = frame.filter(~empty), np.flatnonzero(~empty.to_numpy())

    def place(row: int) -> str:
        index = row if kept is None else int(kept[row])
        return f"Line {next(islice(records(lines(file), separator, skip), index, None))[0]}"

    @cache
    def all_texts() -> pl.DataFrame:
        again = _parse(file, separator, skip, as_text, {})
        if again is None:
            raise DataError("It changed while it was being read.")
        return again if kept is None else again[kept]

    return Grid(header, _columns(frame, cells, mark, missing, all_texts), place, evidence)


def _start_of_rows(file: File, separator: str, skip: int) -> int | None:
    """The first row's offset. None where polars would split lines or cells otherwise than `records`."""
    data, start = file.data, text_start(file)
    for _ in range(skip):
        start = data.find(b"\n", start) + 1
    if not separator.isascii() or (skip and not start) or re.search(rb"\r[^\n]", data[: start + _SCAN_BYTES]):
        return None
    padding = (b"  ", b"\t", b"\n ", b" \n", b" \r", WIDE_SPACE.encode()) if separator == " " else ()
    return None if any(data.find(bad, 0) >= 0 for bad in padding) or data[-1:] == b"\x1a" else start


def _parse(
    file: File, separator: str, skip: int, schema: dict[str, Any], nulls: dict[str, str]
) -> pl.DataFrame | None:
    data = file.data
    try:
        return pl.read_csv(
            file.path.resolve() if isinstance(data, mmap.mmap) and file.path else data[:],
            has_header=False,
            separator=separator,
            skip_lines=skip,
            schema=schema,
            null_values=nulls or None,
            glob=False,
        )
    except (pl.exceptions.PolarsError, OSError):
        return None


def _has_padded_quotes(frame: pl.DataFrame) -> bool:
    """After padding, polars takes a quote for text."""
    texts = frame.select(pl.col(pl.String).str.contains('^ +"').any())
    return bool(texts.width) and any(texts.row(0))


def _blank(frame: pl.DataFrame) -> pl.Series:
    """Which rows have nothing in any column."""
    tests = (
        pl.col(name).str.strip_chars().fill_null("") == "" if dtype == pl.String else pl.col(name).is_null()
        for name, dtype in frame.schema.items()
    )
    return frame.select(pl.all_horizontal(tests)).to_series()


def _blank_lines_at_end(file: File) -> int:
    tail = file.data[-_SCAN_BYTES:]
    return max(tail.count(b"\n", len(tail.rstrip(b"\r\n"))) - 1, 0)


def _pieces(data: bytes | mmap.mmap, start: int, overlap: int = 0) -> Iterator[NDArray[np.uint8]]:
    octets = np.frombuffer(data, np.uint8)
    return (octets[at : at + _SCAN_BYTES + overlap] for at in range(start, len(octets), _SCAN_BYTES))


def _count_separators(file: File, start: int, frame: pl.DataFrame, separator: str) -> int:
    """Those between cells, not those inside quotes."""
    count = sum(int(np.count_nonzero(piece == ord(separator))) for piece in _pieces(file.data, start))
    if file.data.find(b'"', start) < 0:
        return count
    inside = frame.select(pl.col(pl.String).str.count_matches(separator, literal=True).sum())
    return count - (sum(inside.row(0)) if inside.width else 0)


def _has_leading_zeros(data: bytes | mmap.mmap, start: int, separator: str) -> bool:
    """Whether any cell may start like 007, which a parser of numbers would lose."""
    if re.match(numbers.PADDED_WITH_ZEROS.encode(), data[start : start + 2]):
        return True
    for piece in _pieces(data, start, 2):
        # Line ends, spaces and quotes all come before the comma in ASCII.
        found = piece[:-2] <= ord(",")
        if separator > ",":
            found |= piece[:-2] == ord(separator)
        found &= piece[1:-1] == ord("0")
        found &= piece[2:] >= ord("0")
        if found.any() and (piece[2:][found] <= ord("9")).any():
            return True
    return False


def _columns(
    frame: pl.DataFrame,
    samples: list[set[str]],
    mark: str,
    missing: Sequence[str],
    all_texts: Callable[[], pl.DataFrame],
) -> list[Values]:
    columns: dict[int, Values] = {}
    likely = {}
    floats = frame.select(pl.col(pl.Float64).fill_null(np.nan)).rechunk()  # NumPy can then share them

    def as_texts(position: int) -> Coded:
        return text_column(all_texts().to_series(position))

    for position, series in enumerate(frame.get_columns()):
        if series.dtype == pl.Float64:
            columns[position] = Parsed(floats[series.name].to_numpy(), texts=partial(as_texts, position))
        elif measures := _measures(series, samples[position], mark, missing):
            columns[position] = Parsed(measures.array, time=measures.time, texts=partial(text_column, series))
        else:
            likely[position] = tuple(sorted(samples[position] - {""}))
    # Looking cells up among the sample's values is much quicker than finding the distinct ones.
    coded = frame.select(
        pl.col(str(position))
        .cast(pl.Enum(values), strict=False)
        .to_physical()
        .cast(pl.Int8 if len(values) < 128 else pl.Int32)
        .fill_null(-1)
        for position, values in likely.items()
    ).rechunk()
    for position, attempt in zip(likely, coded.get_columns(), strict=True):
        series, codes = (
            frame.to_series(position),
            np.asarray(attempt.to_numpy(), code_type(len(likely[position]))),
        )
        # The sample is tidy, so a padded or quoted empty cell sends its column the longer way.
        if np.count_nonzero(codes < 0) == series.null_count():
            columns[position] = Coded(codes, likely[position])
        else:
            columns[position] = text_column(series)
    return [columns[position] for position in range(frame.width)]


def _measures(series: pl.Series, sample: set[str], mark: str, missing: Sequence[str]) -> Measures | None:
    """Texts as numbers or times, if each is in a spelling that needs no guess."""
    number = numbers.PLAIN if mark == "." else r"[+-]?[0-9]+(,[0-9]+)?([eE][+-]?[0-9]+)?"
    texts = sample.difference(missing, [""])
    for spelling in (number, *_ISO_FORMATS):
        if texts and all(re.fullmatch(spelling, text) for text in texts):
            break
    else:
        return None
    series = series.str.strip_chars()
    series = series.set(series.is_in(["", *missing]).fill_null(False), None)
    if not series.str.contains(f"^(?:{spelling})$").all():
        return None
    if spelling == number:
        if series.str.contains(f"^{numbers.PADDED_WITH_ZEROS}$").any():
            return None
        return Measures(series.str.replace(",", ".", literal=True).cast(pl.Float64).to_numpy())
    times = series.str.to_datetime(_ISO_FORMATS[spelling], time_unit="us", strict=False)
    if times.null_count() > series.null_count():
        return None
    return Measures(Measures(times.to_numpy()).floats(), time="datetime")
