"""The rows of a large text file, by polars. An irregular file is left to the csv module, which says where."""

import mmap
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dtcore import limits
from dtcore.data.libraries import read_values
from dtcore.data.values import Coded, Measures, Values
from dtcore.files import numbers
from dtcore.files.dates import ISO_DAY
from dtcore.files.dialect import records
from dtcore.files.grid import Grid, text_column
from dtcore.files.options import Options
from dtcore.files.source import File, lines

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
    free = sorted(set(range(len(cells))) - _labelled(header, len(cells), options))
    evidence = None
    if any("," in text for p in free for text in texts[p]):
        evidence = numbers.decimal_mark([list(map(numbers.read_number, texts[p])) for p in free])
    mark = options.decimal or evidence or "."

    direct = {p for p in free if mark == "." and texts[p] and all(map(numbers.is_plain, texts[p]))}
    whole = {p for p in direct if all(map(numbers.is_whole, texts[p]))}
    if whole and _has_leading_zeros(file, start, separator):
        direct -= whole
    # polars takes one missing text for each column. Another, further down, leads to a second attempt.
    seen = [text for text in missing if any(text in column for column in cells)]
    nulls = {str(p): next((text for text in seen if text in cells[p]), seen[0]) for p in direct if seen}
    as_text: dict[str, Any] = {str(p): pl.String for p in range(len(cells))}
    frame = _parse(file, separator, skip, as_text | {str(p): pl.Float64 for p in direct}, nulls)
    if frame is None and direct:
        frame, nulls = _parse(file, separator, skip, as_text, {}), {}
    if frame is None or (file.data.find(b'"', start) >= 0 and _has_padded_quotes(frame)):
        return None
    limits.check_limit(frame.height, limits.MAX_ROWS, "rows")

    kept = None
    if _blank(frame[:, -1:]).any():
        # polars fills a short row with nulls, and says nothing.
        empty = _blank(frame)
        lacking = frame.height * (frame.width - 1) - _count_separators(file, start, frame, separator)
        if lacking != empty.sum() * (frame.width - 1) and (lacking or nulls):
            return None
        if empty.any():
            frame, kept = frame.filter(~empty), np.flatnonzero(~empty.to_numpy())

    def place(row: int) -> str:
        index = row if kept is None else int(kept[row])
        return f"Line {next(islice(records(lines(file), separator, skip), index, None))[0]}"

    return Grid(header, _columns(frame, cells, set(free), mark, missing), place, evidence)


def _labelled(header: list[str] | None, width: int, options: Options) -> set[int]:
    """The columns whose texts must be kept, even if they are numbers. If in doubt, all of them."""
    labels_known = any(column.kind != "numeric" for column in options.like or ())
    if options.categorical is None and not labels_known:
        return set()
    if header is None or options.names or any(column.positional for column in options.like or ()):
        return set(range(width))
    models = options.models(header)
    by_model = {p for p, model in enumerate(models) if model and model.kind != "numeric"}
    with suppress(ValueError):
        if options.categorical is None or all(isinstance(key, str) for key in options.categorical):
            return by_model | options.typed_positions(header)
    return set(range(width))


def _start_of_rows(file: File, separator: str, skip: int) -> int | None:
    """The first row's offset. None where polars would split lines or cells otherwise than `records`."""
    data, start = file.data, 0
    for _ in range(skip):
        start = data.find(b"\n", start) + 1
    if not separator.isascii() or (skip and not start) or re.search(rb"\r[^\n]", data[: start + _SCAN_BYTES]):
        return None
    padding = (b"  ", b"\t", b"\n ", b" \n", b" \r") if separator == " " else ()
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


def _pieces(file: File, start: int, overlap: int = 0) -> Iterator[NDArray[np.uint8]]:
    octets = np.frombuffer(file.data, np.uint8)
    return (octets[at : at + _SCAN_BYTES + overlap] for at in range(start, len(octets), _SCAN_BYTES))


def _count_separators(file: File, start: int, frame: pl.DataFrame, separator: str) -> int:
    """Those between cells, not those inside quotes."""
    count = sum(int(np.count_nonzero(piece == ord(separator))) for piece in _pieces(file, start))
    if file.data.find(b'"', start) < 0:
        return count
    inside = frame.select(pl.col(pl.String).str.count_matches(separator, literal=True).sum())
    return count - (sum(inside.row(0)) if inside.width else 0)


def _has_leading_zeros(file: File, start: int, separator: str) -> bool:
    """Whether any cell may start like 007, which a parser of numbers would lose."""
    if re.match(numbers.PADDED_WITH_ZEROS.encode(), file.data[start : start + 2]):
        return True
    for piece in _pieces(file, start, 2):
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
    frame: pl.DataFrame, samples: list[set[str]], free: set[int], mark: str, missing: Sequence[str]
) -> list[Values]:
    columns: dict[int, Values] = {}
    likely = {}
    for position, series in enumerate(frame.get_columns()):
        if series.dtype == pl.Float64:
            columns[position] = Measures(series.to_numpy())
        elif position in free and (measures := _measures(series, samples[position], mark, missing)):
            columns[position] = measures
        else:
            likely[position] = tuple(sorted(samples[position] - {""}))
    # Looking cells up among the sample's values is much quicker than finding the distinct ones.
    coded = frame.select(
        pl.col(str(position)).cast(pl.Enum(values), strict=False) for position, values in likely.items()
    )
    for position, attempt in zip(likely, coded.get_columns(), strict=True):
        series = frame.to_series(position)
        # The sample is tidy, so a padded or quoted empty cell sends its column the longer way.
        if attempt.null_count() == series.null_count():
            columns[position] = Coded(read_values(attempt, "").coded().codes, likely[position])
        else:
            columns[position] = text_column(series)
    return [columns[position] for position in range(frame.width)]


def _measures(series: pl.Series, sample: set[str], mark: str, missing: Sequence[str]) -> Values | None:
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
