"""Which characters separate and quote a text file's cells, and its rows one by one, with their line numbers."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

from dtcore.errors import DataError
from dtcore.files.header import SAMPLE_ROWS
from dtcore.files.options import SEPARATOR, SKIP, Options
from dtcore.files.source import File, blocks, lines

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


def find_quote(file: File) -> str:
    """The single quote, if whole cells are in those and none is in double ones."""

    def wraps_a_cell(quote: str) -> bool:
        cell = rf"{quote}(?:(?<![^\r\n\t,;|\xbf].)|(?<=[,;|] .))[^{quote}\n]*{quote}(?![^\s,;|])"
        return any(quote.encode() in block and re.search(cell.encode(), block) for block in blocks(file.data))

    return "'" if wraps_a_cell("'") and not wraps_a_cell('"') else '"'


def records(text: Iterable[str], separator: str, quote: str, first: int) -> Iterator[tuple[int, list[str]]]:
    """Each row, with the line that it starts on, from `first`. A blank line is a row of no cells."""
    mark = re.escape(separator)
    padded = re.compile(rf"((?:^|{mark}) *{quote}(?:[^{quote}]|{quote * 2})*+{quote}?)(?: +(?={mark}|$))?")

    def unpadded(number: int, words: str) -> str:
        """The csv module refuses spaces after a closing quote. A row's later lines start inside quotes."""
        return padded.sub(r"\1", quote + words)[1:] if number > line else padded.sub(r"\1", words)

    line = first
    if separator == " ":
        text = (each.replace("\t", " ").replace(WIDE_SPACE, " ").strip(" \n") + "\n" for each in text)
    else:
        text = (unpadded(at, each) if quote + " " in each else each for at, each in enumerate(text, line))
    # Strict, since otherwise a quote that is never closed swallows the rows below it.
    reader = csv.reader(text, delimiter=separator, quotechar=quote, skipinitialspace=True, strict=True)
    try:
        for row in reader:
            yield line, row
            line = first + reader.line_num
    except csv.Error as error:
        raise DataError(
            f"Line {line}: a cell that starts with a quote must end with one, and hold at most "
            f"{csv.field_size_limit():,} characters ({error}). Inside quotes, write a quote as {quote * 2}."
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
    for line in islice(filter(str.strip, islice(lines(file), skip, None)), SAMPLE_ROWS):
        sample.append(line)
        if (size := size + len(line)) > _SAMPLE_CHARACTERS and len(sample) >= _FEWEST_LINES:
            break
    return sample


def find_separator(file: File, sample: list[str], quote: str, options: Options, notes: list[str]) -> str:
    fits = {separator: _fit(sample, separator, quote) for separator in _SEPARATORS}
    separator = max(fits, key=lambda candidate: fits[candidate][0])
    best = fits[separator][0]
    # Spaces also occur inside values, so they must fit better than that.
    share, width = _fit(sample, " ", quote)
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


def _fit(sample: list[str], separator: str, quote: str) -> tuple[float, int]:
    """The share of rows with the most common width, and that width. Zeros if most are not split at all."""
    widths: Counter[int] = Counter()
    broken = True
    with suppress(DataError):
        for _, row in records(sample, separator, quote, 1):
            widths[len(row)] += 1
        broken = False
    n_rows, unsplit = widths.total() + broken, widths.pop(1, 0)
    if not widths or (widths.total() < unsplit and len(sample[-1].split(separator)) == 1):
        return 0, 0
    [(width, count)] = widths.most_common(1)
    return count / n_rows, width
