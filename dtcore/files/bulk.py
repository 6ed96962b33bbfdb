"""The rows of a large text file, by pyarrow. An irregular file is left to the csv module, which says where."""

import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, cast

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
from dtcore.files.grid import Grid, Parsed, empty_rows, has_fractions, text_column
from dtcore.files.header import SAMPLE_ROWS
from dtcore.files.options import Options
from dtcore.files.source import File, blocks

_SCAN_BYTES = 2**18
"""Bytes are searched in pieces that stay in the processor's cache."""
_TEXTS = (pa.dictionary(pa.int32(), pa.string()), pa.string())
"""The types for a column with few distinct texts, and for one with many."""
_PADDING = (b"  ", b"\t", b"\n ", b" \n", b" \r", WIDE_SPACE.encode())
_is_iso = re.compile(ISO_DAY + r"([T ]\d\d:\d\d:\d\d(\.\d{1,6})?)?").fullmatch


class Bulk:
    """Reads rows that are like a sample of the first ones."""

    def __init__(self, separator: str, quote: str, sample: list[list[str]], options: Options) -> None:
        self.separator, self.quote, self.options = separator, quote, options
        self.missing = [padding + text for padding in ("", " ") for text in ("", *options.missing_texts)]
        columns = enumerate(zip(*sample, strict=True))
        self.texts = texts = {str(at): set(cells).difference(self.missing) for at, cells in columns}
        self.mark = options.decimal or numbers.shown_mark(list(texts.values())) or "."
        self.types = {name: _type(cells, self.mark) for name, cells in texts.items()}
        self.whole = {name for name, cells in texts.items() if cells and all(map(numbers.is_whole, cells))}
        floats = (
            name for name, kind in self.types.items() if kind == pa.float64() and name not in self.whole
        )
        self.telling = {
            name for name in floats if any(numbers.needs(text, self.mark) for text in texts[name])
        }
        """The columns whose sample can be read with no other decimal mark."""

    def read(self, file: File, start: int) -> Grid | None:
        """The rows from this byte on. None if they are irregular."""
        separator, quote, options, mark, types = (
            self.separator,
            self.quote,
            self.options,
            self.mark,
            {**self.types},
        )
        data = cast(bytes, file.data)
        # Spreadsheets often end with empty rows, which cost less to cut off than to find later.
        tail = b"" if options.like else data[-_SCAN_BYTES:]
        below = tail[len(tail.rstrip(b"\r\n" + separator.encode())) :].partition(b"\n")[2]
        rows = file.for_arrow()[start : len(data) - len(below)]
        octets, is_quoted = np.frombuffer(rows, np.uint8), data.find(quote.encode(), 0) >= 0
        is_padded = separator == " " and any(data.find(padding, 0) >= 0 for padding in _PADDING)
        if is_padded or not separator.isascii() or octets[-1] == 0x1A:
            return None
        if is_quoted and not _wraps_cells(octets, quote, separator):
            return None
        # A block must hold a whole row, and many small ones make a wide table slow.
        reading = csv.ReadOptions(column_names=list(types), block_size=2**21 + 2**11 * len(types))
        layout = csv.ParseOptions(
            delimiter=separator, quote_char=is_quoted and quote, newlines_in_values=is_quoted
        )
        layout.ignore_empty_lines = len(types) > 1 or not options.like

        def parse(types: dict[str, Any]) -> Any:
            conversion = csv.ConvertOptions(column_types=types, null_values=self.missing, decimal_point=mark)
            return csv.read_csv(rows, reading, layout, conversion)

        with ThreadPoolExecutor(1) as beside:
            has_zeros, frame = (
                beside.submit(lambda: self.whole and _has_leading_zeros(octets, separator)),
                None,
            )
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
        shown = mark if any(types[name] == pa.float64() for name in self.telling) else None
        usual = options.learned["decimal"] or ["."] if options.like else [shown or "."]
        is_open = not shown and data.find(b".", 0) >= 0

        def column(name: str) -> Values:
            values = text_column(frame[name]) if types[name] in _TEXTS else read_values(frame[name], name)
            if isinstance(values, Coded):
                return values
            # A parser of numbers loses the zeros of 007, and must not be what decides the meaning of 1.200.
            doubts = [numbers.PADDED_WITH_ZEROS] if name in self.whole and has_zeros.result() else []
            cells, time = values.floats(), values.time_kind()
            is_mixed = is_open and any(map(numbers.is_whole, self.texts[name])) and has_fractions(cells)
            doubts += [numbers.EITHER_WAY] if (usual != [mark] or is_mixed) and not options.decimal else []
            doubtful = f"^ *({'|'.join(doubts)}) *$"
            if doubts and pc.any(pc.match_substring_regex(as_written()[name], doubtful)).as_py():
                return text_column(as_written()[name])
            return Parsed(
                cells,
                time=time,
                shows_mark=name in self.telling,
                texts=lambda: text_column(as_written()[name]),
            )

        columns = list(map(column, types))
        if not options.like and len(empty := empty_rows(columns)):
            # A row that holds only texts for missing looks empty too, but must be kept.
            written = [text_column(cells.take(empty)) for cells in as_written().columns]
            kept = np.delete(np.arange(frame.num_rows), empty[empty_rows(written)])
            columns = [values.take(kept) for values in columns]
        return Grid(None, columns, mark=mark, decimal=shown)


def pieces(file: File, start: int, size: int, quote: str) -> Iterator[File]:
    """Whole rows, of about `size` bytes at a time. It stops at a quote that is not closed within as many."""
    while block := next(blocks(file.data, start, size), b""):
        end, is_open = len(block), quote.encode() in block and _count(block, quote) % 2
        while is_open:
            last = block.rfind(quote.encode(), 0, end)
            line = block.rfind(b"\n", 0, last) + 1
            end, is_open = line, block.count(quote.encode(), line, end) % 2 == 0
        if not end:
            return
        yield File(file.name, block[:end])
        start += end


def count_lines(piece: File) -> int:
    data = piece.data[:]
    return _count(data, "\n") + (_count(data, "\r") - data.count(b"\r\n") if b"\r" in data else 0)


def _count(data: bytes, character: str) -> int:
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord(character)))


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
