"""Which character separates a text file's cells, and its rows one by one, with their line numbers."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

from dtcore.errors import DataError
from dtcore.files.header import SAMPLE_ROWS
from dtcore.files.options import SEPARATOR, SKIP, Options
from dtcore.files.source import File, lines

_SEPARATORS = {
    "\t": "tabs",
    ";": "semicolons",
    "|": "bars",
    ",": "commas",
    "，": "full-width commas",
    "、": "list commas (、)",
}
"""Where two fit equally the earlier wins: commas also occur inside numbers and text."""
WIDE_SPACE = "\N{IDEOGRAPHIC SPACE}"
_OTHER_COMMA = {",": "，", "，": ","}
_SAMPLE_CHARACTERS = 2**18
_FEWEST_LINES = 12


def records(text: Iterable[str], separator: str, skip: int) -> Iterator[tuple[int, list[str]]]:
    """Each row below `skip` lines, with the line that it starts on. A blank line is a row of no cells."""
    text = islice(text, skip, None)
    if separator == " ":
        text = (line.replace("\t", " ").replace(WIDE_SPACE, " ").strip(" \n") + "\n" for line in text)
    else:
        padding = re.compile(rf'" +(?={re.escape(separator)}|$)')
        text = (padding.sub('"', line) if '" ' in line else line for line in text)
    # Strict, since otherwise a quote that is never closed swallows the rows below it.
    reader = csv.reader(text, delimiter=separator, skipinitialspace=True, strict=True)
    line = skip + 1
    try:
        for row in reader:
            yield line, row
            line = skip + reader.line_num + 1
    except csv.Error as error:
        raise DataError(
            f"Line {line}: a cell that starts with a quote must end with one, and hold at most "
            f'{csv.field_size_limit():,} characters ({error}). Inside quotes, write a quote as "".'
        ) from None


def check_commas(line: int, row: list[str], width: int, separator: str) -> None:
    """Refuse a short row that both commas together would split into `width` cells: a keyboard's slip."""
    other = _OTHER_COMMA.get(separator)
    if other and 0 < width - len(row) == sum(cell.count(other) for cell in row):
        raise DataError(
            f"Line {line} has the comma {other!r} where other lines have {separator!r}. "
            f"One is full-width: use the same throughout. If that line is a title, give {SKIP}."
        )


def sample_lines(file: File, skip: int) -> list[str]:
    """The first lines: fewer where they are long."""
    sample, size = [], 0
    for line in islice(lines(file), skip, None):
        if line.strip():
            sample.append(line)
            size += len(line)
        if len(sample) >= (_FEWEST_LINES if size > _SAMPLE_CHARACTERS else SAMPLE_ROWS):
            break
    return sample


def find_separator(file: File, sample: list[str], options: Options, notes: list[str]) -> str:
    if options.separator:
        return options.separator
    fits = {separator: _fit(sample, separator) for separator in _SEPARATORS}
    separator = max(fits, key=lambda candidate: fits[candidate][0])
    best = fits[separator][0]
    # Spaces also occur inside values, so they must fit better than that.
    share, width = _fit(sample, " ")
    one_column = len(options.like or options.names or ()) == 1
    if not best and one_column and (share < 1 or file.suffix == ".csv"):
        return ","
    if (share == 1 and best < 1) or (not best and width > 2 and file.suffix not in (".csv", ".tsv")):
        separator = " "
    elif not best:
        # No row could be split. A stray quote may be why, and reading on will say so.
        return next((mark for mark in _SEPARATORS if sample and mark in sample[0]), ",")
    if separator != ("\t" if file.suffix == ".tsv" else ","):
        notes.append(f"Split the rows at {_SEPARATORS.get(separator, 'spaces')}; {SEPARATOR} overrides that.")
    return separator


def _fit(sample: list[str], separator: str) -> tuple[float, int]:
    """The share of rows with the most common width, and that width. Zeros if most are not split at all."""
    widths: Counter[int] = Counter()
    broken = True
    with suppress(DataError):
        for _, row in records(sample, separator, 0):
            widths[len(row)] += 1
        broken = False
    n_rows, unsplit = widths.total() + broken, widths.pop(1, 0)
    if not widths or (widths.total() < unsplit and len(sample[-1].split(separator)) == 1):
        return 0, 0
    [(width, count)] = widths.most_common(1)
    return count / n_rows, width
