"""CSV and its kin. The csv module reads a file's head, and pyarrow the rest of a large, regular one."""

import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, count, islice

import attrs
import numpy as np

from dtcore import limits
from dtcore.data.phrases import count_text
from dtcore.data.values import sorted_coded
from dtcore.errors import DataError
from dtcore.files.dialect import check_commas, find_quote, find_separator, records, sample_lines
from dtcore.files.grid import Grid, Row, in_blocks, tidy
from dtcore.files.header import SAMPLE_ROWS, find_start
from dtcore.files.options import SEPARATOR, SKIP, Options
from dtcore.files.source import File, Stored, line_start, lines

SMALL_BYTES = 2**18
"""A smaller file is read in less time than importing pyarrow takes."""
PIECE_BYTES = 2**24
"""A `Stored` file is read in pieces of this size, and a wide one in up to 8 times that."""
_PIECE_ROWS = 250_000
"""Short rows make smaller pieces, since an id takes far more memory than its text does."""


def read_delimited(file: File, options: Options, notes: list[str]) -> Iterator[Grid]:
    """One grid, or for a `Stored` file, one for each piece of it."""
    skip = options.skip or 0
    stated = re.fullmatch(r'"?sep=([^"\n])"?\W*', next(lines(file), ""), re.IGNORECASE)
    skip = max(skip, 1) if stated else skip
    sample, quote = sample_lines(file, skip), find_quote(file)
    separator = options.separator or (stated[1] if stated else "")
    separator = separator or find_separator(file, sample, quote, options, notes)

    def rows_from(offset: int, line: int, width: int | None) -> Iterator[Row]:
        """An empty row of this width is kept. With one column, that is what a blank line is."""
        rows = records(lines(file, offset), separator, quote, line)
        return (record for record in rows if any(map(tidy, record[1])) or (len(record[1]) or 1) == width)

    top = rows_from(line_start(file, skip + 1), skip + 1, None)
    head = [(line, list(map(tidy, row))) for line, row in islice(top, len(sample))]
    if not head:
        raise DataError("It is empty." if not options.skip else f"Nothing is left below the lines of {SKIP}.")
    [(usual_width, _)] = Counter(len(row) for _, row in head).most_common(1)
    for line, row in head:
        # Before a header with a slip is taken for a title. One cell of two could be a title with a comma.
        if usual_width > 2:
            check_commas(line, row, usual_width, separator)
    start, has_header = find_start([row for _, row in head], options, notes)
    first_line, first = head[start]
    body = head[start + has_header :]
    if has_header and _lacks_first_name(first, [row for _, row in body], separator):
        first = ["", *first]
    limits.check_limit(len(first), limits.MAX_COLUMNS, "columns")

    # Separators at the ends of rows make no cells, so a row may lack or add those.
    needed = max(_used_width(row) for row in (first, *(row for _, row in body)) if len(row) <= len(first))

    width, header = len(first), first if has_header else None

    def rows(offset: int, line: int, n_headers: int = 0) -> Iterator[Row]:
        # Each row gets a prediction, even one whose values are all missing.
        found = islice(rows_from(offset, line, width if options.like else None), n_headers, None)
        return _squared(found, width, needed, first_line, separator)

    def placer(offset: int, line: int) -> Callable[[int], str]:
        return lambda row: f"Line {next(islice(rows(offset, line), row, None))[0]}"

    line = first_line if has_header or start else skip + 1
    rest = rows(line_start(file, line), line, has_header)
    size = int(PIECE_BYTES * min(max(width / 500, 1), 8)) if isinstance(file.data, Stored) else None
    if len(file.data) > SMALL_BYTES and (body := list(islice(rest, len(body)))):
        from dtcore.files.bulk import Bulk, count_lines, pieces

        bulk = Bulk(separator, quote, [list(map(tidy, row)) for _, row in body], options)
        line = body[0][0]
        offset = line_start(file, line)
        least = line_start(file, body[-1][0] + 1) - offset
        begin = 0 if size else offset
        size = size and min(size, least * _PIECE_ROWS // len(body))
        for piece in pieces(file, offset, max(size, least + 1), quote) if size else [file]:
            if not (grid := bulk.read(piece, begin)):
                break
            yield attrs.evolve(grid, header=header, place=placer(offset, line))
            if (offset := offset + len(piece.data) - begin) == len(file.data):
                return
            line += count_lines(piece)
        rest = rows(offset, line)
    n_rows = size and max(min(size // (8 * width), _PIECE_ROWS), SAMPLE_ROWS)
    yield _gather(header, islice(rest, n_rows), width)
    for record in rest:
        yield _gather(header, chain([record], islice(rest, n_rows)), width)


def _used_width(row: list[str]) -> int:
    return next(width for width in range(len(row), 0, -1) if row[width - 1])


def _lacks_first_name(header: list[str], body: list[list[str]], separator: str) -> bool:
    """R's write.table gives its column of row names no name."""
    if len(body) < 2 or any(len(row) != len(header) + 1 for row in body) or not any(row[-1] for row in body):
        return False
    firsts = [row[0] for row in body]
    # With commas, a decimal comma in each row would look the same.
    is_counted = firsts == [str(row + 1) for row in range(len(body))]
    return is_counted or (separator == "\t" and len(set(firsts)) == len(firsts))


def _squared(rows: Iterable[Row], width: int, needed: int, first_line: int, separator: str) -> Iterator[Row]:
    for line, row in rows:
        if len(row) != width:
            if 0 < len(row) < needed or any(map(tidy, row[width:])):
                check_commas(line, row, width, separator)
                cure = "Put quotes round a value with the separator" if len(row) > width else "Complete it"
                raise DataError(
                    f"Line {line} has {count_text(len(row), 'cell')}, but line {first_line} "
                    f"has {width}. {cure}, or delete the line. If the file is laid out in another way, "
                    f"give {SEPARATOR} or {SKIP}."
                )
            row = (row + [""] * width)[:width]
        yield line, row


def _gather(header: list[str] | None, rows: Iterator[Row], width: int) -> Grid:
    seen: list[dict[str, int]] = [defaultdict(count().__next__) for _ in range(width)]
    blocks, places = [np.empty((width, 0), np.int32)], array("q")
    for numbers, columns in in_blocks(rows, width):
        codes = [list(map(known.__getitem__, cells)) for known, cells in zip(seen, columns, strict=True)]
        blocks.append(np.array(codes, np.int32))
        places.extend(numbers)
    texts = ([tidy(text) or None for text in known] for known in seen)
    return Grid(header, list(map(sorted_coded, np.hstack(blocks), texts)), lambda row: f"Line {places[row]}")
