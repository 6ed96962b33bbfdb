"""CSV and its kin. The csv module reads a file's head, and pyarrow the rest of a large, regular one."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import count, dropwhile, islice

import numpy as np

from dtcore import limits
from dtcore.data.phrases import count_text
from dtcore.data.values import Values, sorted_coded
from dtcore.errors import DataError
from dtcore.files.dialect import check_commas, find_quote, find_separator, records, sample_lines
from dtcore.files.grid import Grid, Row, in_blocks, tidy
from dtcore.files.header import find_start
from dtcore.files.options import SEPARATOR, SKIP, Options
from dtcore.files.source import File, lines

SMALL_BYTES = 2**18
"""A smaller file is read in less time than importing pyarrow takes."""


def read_delimited(file: File, options: Options, notes: list[str]) -> Grid:
    skip = options.skip or 0
    stated = re.fullmatch(r'"?sep=([^"\n])"?\W*', next(lines(file), ""), re.IGNORECASE)
    skip = max(skip, 1) if stated else skip
    sample, quote = sample_lines(file, skip), find_quote(file)
    separator = options.separator or (stated[1] if stated else "")
    separator = separator or find_separator(file, sample, quote, options, notes)

    def rows_from(line: int, width: int | None) -> Iterator[Row]:
        """An empty row of this width is kept. With one column, that is what a blank line is."""
        rows = dropwhile(lambda record: record[0] < line, records(lines(file), separator, quote, skip))
        return (record for record in rows if any(map(tidy, record[1])) or (len(record[1]) or 1) == width)

    head = [(line, list(map(tidy, row))) for line, row in islice(rows_from(0, None), len(sample))]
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

    def rows() -> Iterator[Row]:
        # Each row gets a prediction, even one whose values are all missing.
        found = rows_from(first_line if has_header or start else 0, len(first) if options.like else None)
        return _squared(islice(found, has_header, None), len(first), needed, first_line, separator)

    bulk = None
    if len(file.data) > SMALL_BYTES and (body := list(islice(rows(), len(body)))):
        from dtcore.files.bulk import read_bulk

        cells = [list(map(tidy, row)) for _, row in body]
        bulk = read_bulk(file, separator, quote, body[0][0] - 1, cells, options)
    columns, mark = bulk or (_gather(rows(), len(first)), None)
    header = first if has_header else None
    return Grid(header, columns, lambda row: f"Line {next(islice(rows(), row, None))[0]}", mark)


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


def _gather(rows: Iterator[Row], width: int) -> list[Values]:
    seen: list[dict[str, int]] = [defaultdict(count().__next__) for _ in range(width)]
    blocks = [np.empty((width, 0), np.int32)]
    for _, columns in in_blocks(rows, width):
        codes = [list(map(known.__getitem__, cells)) for known, cells in zip(seen, columns, strict=True)]
        blocks.append(np.array(codes, np.int32))
    texts = ([tidy(text) or None for text in known] for known in seen)
    return list(map(sorted_coded, np.hstack(blocks), texts))
