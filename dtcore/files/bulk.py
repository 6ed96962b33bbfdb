"""The rows of a large text file, by pyarrow. An irregular file is left to the csv module, which says where."""

import re
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pyarrow import csv

from dtcore import limits
from dtcore.data.libraries import read_values
from dtcore.data.values import Coded, Values
from dtcore.files import numbers
from dtcore.files.dates import ISO_DAY
from dtcore.files.dialect import WIDE_SPACE
from dtcore.files.grid import Parsed, empty_rows, text_column
from dtcore.files.header import SAMPLE_ROWS
from dtcore.files.options import Options
from dtcore.files.source import File, text_start

_SCAN_BYTES = 2**18
"""Bytes are searched in pieces that stay in the processor's cache."""
_TEXTS = (pa.dictionary(pa.int32(), pa.string()), pa.string())
"""The types for a column with few distinct texts, and for one with many."""
_PADDING = (b"  ", b"\t", b"\n ", b" \n", b" \r", WIDE_SPACE.encode())
_is_iso = re.compile(ISO_DAY + r"([T ]\d\d:\d\d:\d\d(\.\d{1,6})?)?").fullmatch


def read_bulk(
    file: File, separator: str, quote: str, skip: int, sample: list[list[str]], options: Options
) -> tuple[list[Values], str | None] | None:
    """The columns below `skip` lines, and the decimal mark that their `sample` shows. None if irregular."""
    above = re.match(rb"(?:[^\r\n]*+(?:\r\n?|\n)){%d}" % skip, file.data)
    # Spreadsheets often end with empty rows, which cost less to cut off than to find later.
    tail = b"" if options.like else file.data[-_SCAN_BYTES:]
    below = tail[len(tail.rstrip(b"\r\n" + separator.encode())) :].partition(b"\n")[2]
    rows = file.for_arrow()[max(above.end() if above else 0, text_start(file)) : len(file.data) - len(below)]
    octets, is_quoted = np.frombuffer(rows, np.uint8), file.data.find(quote.encode(), 0) >= 0
    is_padded = separator == " " and any(file.data.find(padding, 0) >= 0 for padding in _PADDING)
    if is_padded or not separator.isascii() or octets[-1] == 0x1A:
        return None
    if is_quoted and not _wraps_cells(octets, quote, separator):
        return None
    missing = [padding + text for padding in ("", " ") for text in ("", *options.missing_texts)]
    texts = {str(at): set(cells).difference(missing) for at, cells in enumerate(zip(*sample, strict=True))}
    mark = options.decimal or numbers.shown_mark(list(texts.values())) or "."
    types = {name: _type(cells, mark) for name, cells in texts.items()}
    whole = {name for name, cells in texts.items() if cells and all(map(numbers.is_whole, cells))}
    # A block must hold a whole row, and many small ones make a wide table slow.
    reading = csv.ReadOptions(column_names=list(types), block_size=2**21 + 2**11 * len(types))
    layout = csv.ParseOptions(
        delimiter=separator, quote_char=is_quoted and quote, newlines_in_values=is_quoted
    )
    layout.ignore_empty_lines = len(types) > 1 or not options.like

    def parse(types: dict[str, Any]) -> Any:
        conversion = csv.ConvertOptions(column_types=types, null_values=missing, decimal_point=mark)
        return csv.read_csv(rows, reading, layout, conversion)

    with ThreadPoolExecutor(1) as beside:
        has_zeros, frame = beside.submit(lambda: whole and _has_leading_zeros(octets, separator)), None
        while frame is None:
            try:
                frame = parse(types)
            except pa.ArrowInvalid as error:
                failed = re.match(r"In CSV column #(\d+)", str(error))
                if not failed or types[failed[1]] in _TEXTS:
                    return None
                types[failed[1]] = pa.string()  # It is not all like its sample.
    limits.check_limit(frame.num_rows, limits.MAX_ROWS, "rows")
    as_written = cache(lambda: parse(dict.fromkeys(types, pa.string())))
    shown = numbers.shown_mark([texts[name] for name in types if types[name] == pa.float64()])
    is_foreign = (options.learned["decimal"] or ["."]) != [mark] if options.like else mark != (shown or ".")
    is_open = not shown and file.data.find(b".", 0) >= 0

    def column(name: str) -> Values:
        values = text_column(frame[name]) if types[name] in _TEXTS else read_values(frame[name], name)
        if isinstance(values, Coded):
            return values
        # A parser of numbers loses the zeros of 007, and must not be what decides the meaning of 1.200.
        doubts = [numbers.PADDED_WITH_ZEROS] if name in whole and has_zeros.result() else []
        cells, time = values.floats(), values.time_kind()
        is_mixed = is_open and any(map(numbers.is_whole, texts[name])) and (cells > np.floor(cells)).any()
        doubts += [numbers.EITHER_WAY] if (is_foreign or is_mixed) and not options.decimal else []
        doubtful = f"^ *({'|'.join(doubts)}) *$"
        if doubts and pc.any(pc.match_substring_regex(as_written()[name], doubtful)).as_py():
            return text_column(as_written()[name])
        return Parsed(cells, time=time, texts=lambda: text_column(as_written()[name]))

    columns = list(map(column, types))
    if not options.like and len(empty := empty_rows(columns)):
        # A row that holds only texts for missing looks empty too, but must be kept.
        written = [text_column(cells.take(empty)) for cells in as_written().columns]
        kept = np.delete(np.arange(frame.num_rows), empty[empty_rows(written)])
        columns = [values.take(kept) for values in columns]
    return columns, shown


def _type(sample: set[str], mark: str) -> Any:
    is_number = re.compile(numbers.PLAIN.replace(r"\.", re.escape(mark))).fullmatch
    if sample and all(map(is_number, sample)) and not numbers.are_codes(sample):
        return pa.float64()
    return (
        pa.timestamp("us") if sample and all(map(_is_iso, sample)) else _TEXTS[2 * len(sample) > SAMPLE_ROWS]
    )


def _wraps_cells(octets: NDArray[np.uint8], quote: str, separator: str) -> bool:
    """Whether quotes come in pairs, at the edges of cells. pyarrow would read on past a stray one."""
    n_quotes, edges = 0, f"{separator}{quote}\r\n".encode()
    for start in range(0, len(octets), _SCAN_BYTES):
        at = start + np.flatnonzero(octets[start : start + _SCAN_BYTES] == ord(quote))
        at[n_quotes % 2 :: 2] -= 2  # Look before each that opens, and after each that closes.
        if octets.take(at + 1, mode="clip").tobytes().translate(None, edges):
            return False
        n_quotes += len(at)
    return n_quotes % 2 == 0


def _has_leading_zeros(octets: NDArray[np.uint8], separator: str) -> bool:
    """Whether any cell but the first may start like 007."""
    for start in range(0, len(octets), _SCAN_BYTES):
        piece = octets[start : start + _SCAN_BYTES + 2]
        # Line ends, spaces and quotes all come before the comma in ASCII.
        found = piece[:-2] <= ord(",")
        if separator > ",":
            found |= piece[:-2] == ord(separator)
        found &= piece[1:-1] == ord("0")
        found &= piece[2:] >= ord("0")
        if found.any() and (piece[2:][found] <= ord("9")).any():
            return True
    return False
