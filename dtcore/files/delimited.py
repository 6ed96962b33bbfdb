"""CSV and its kin. The csv module reads a file's head, and polars the rest of a large, regular one."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

import numpy as np

from dtcore import limits
from dtcore.data.phrases import count_text
from dtcore.data.values import Coded, Values, sorted_coded
from dtcore.errors import DataError
from dtcore.files.dialect import check_commas, find_separator, records, sample_lines
from dtcore.files.grid import Grid, text_column, tidy
from dtcore.files.header import find_start
from dtcore.files.options import SEPARATOR, SKIP, Options
from dtcore.files.source import File, lines

Record = tuple[int, list[str]]

SMALL_BYTES = 2**18
"""A smaller file is read in less time than importing polars takes."""
_BLOCK_CELLS = 500_000
"""Rows become codes in blocks of this many cells, so that few are Python objects at any time."""


def read_delimited(file: File, options: Options, notes: list[str]) -> Grid:
    skip = options.skip or 0
    stated = re.fullmatch(r'"?sep=([^"\n])"?\W*', next(lines(file), ""), re.IGNORECASE)
    skip = max(skip, 1) if stated else skip
    sample = sample_lines(file, skip)
    separator = options.separator or (stated[1] if stated else find_separator(file, sample, options, notes))

    rest = (record for record in records(lines(file), separator, skip) if any(map(tidy, record[1])))
    head = [(line, list(map(tidy, row))) for line, row in islice(rest, len(sample))]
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
    header = first if has_header else None

    # Separators at the ends of rows make no cells, so a row may lack or add those.
    needed = max(_used_width(row) for row in (first, *(row for _, row in body)) if len(row) <= len(first))
    body = list(_squared(body, len(first), needed, first_line, separator))
    if len(file.data) > SMALL_BYTES and body:
        from dtcore.files.bulk import read_bulk

        if grid := read_bulk(file, separator, body[0][0] - 1, header, [row for _, row in body], options):
            return grid
    return _gather(chain(body, _squared(rest, len(first), needed, first_line, separator)), header, len(first))


def _used_width(row: list[str]) -> int:
    return next(width for width in range(len(row), 0, -1) if row[width - 1])


def _lacks_first_name(header: list[str], body: list[list[str]], separator: str) -> bool:
    """R's write.table gives its column of row names no name."""
    if len(body) < 2 or any(len(row) != len(header) + 1 for row in body) or not any(row[-1] for row in body):
        return False
    firsts = [row[0] for row in body]
    # With commas, a decimal comma in each row would look the same.
    return firsts == [str(row + 1) for row in range(len(body))] or (
        separator == "\t" and len(set(firsts)) == len(firsts)
    )


def _squared(
    rows: Iterable[Record], width: int, needed: int, first_line: int, separator: str
) -> Iterator[Record]:
    for line, row in rows:
        if len(row) != width:
            if len(row) < needed or any(map(tidy, row[width:])):
                check_commas(line, row, width, separator)
                cure = (
                    "Put quotes round a value that holds the separator" if len(row) > width else "Complete it"
                )
                raise DataError(
                    f"Line {line} has {count_text(len(row), 'cell')}, but line {first_line} "
                    f"has {width}. {cure}, or delete the line. If the file is laid out in another way, "
                    f"give {SEPARATOR} or {SKIP}."
                )
            row = (row + [""] * width)[:width]
        yield line, row


def _gather(rows: Iterator[Record], header: list[str] | None, width: int) -> Grid:
    numbers: list[int] = []
    blocks: list[list[Coded]] = []
    while block := list(islice(rows, max(_BLOCK_CELLS // width, 1000))):
        numbers += [line for line, _ in block]
        limits.check_limit(len(numbers), limits.MAX_ROWS, "rows or more")
        cells = list(chain.from_iterable(row for _, row in block))
        blocks.append([text_column(cells[position::width]) for position in range(width)])
    columns: list[Values] = [_joined([block[position] for block in blocks]) for position in range(width)]
    return Grid(header, columns, lambda row: f"Line {numbers[row]}")


def _joined(parts: list[Coded]) -> Coded:
    if len(parts) == 1:
        return parts[0]
    texts: list[str] = []
    codes = [np.empty(0, np.intp)]
    for part in parts:
        codes.append(np.where(part.codes < 0, -1, part.codes.astype(np.intp) + len(texts)))
        texts += part.categories
    return sorted_coded(np.concatenate(codes), texts)
