"""Where a table starts below any title, and whether its first row is names or data."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from dtcore.data.matching import NO_MATCH
from dtcore.errors import DataError
from dtcore.files.dates import read_date
from dtcore.files.numbers import read_number
from dtcore.files.options import HEADER, NO_HEADER, SKIP, Options

Rows = Sequence[Sequence[str]]

SAMPLE_ROWS = 200
"""The guesses about a file's layout rest on this many of its first rows."""
_MAX_TITLE_ROWS = 50
_MAX_COLUMNS_ASKED = 100
_RARELY_NEW = 0.25
"""In a column where a smaller share of rows have a value of their own, a new value suggests a name."""
_ENOUGH_TO_DOUBT = 8
"""Among fewer rows, it is no surprise that a value occurs in the first alone."""
_REMARK = ("#", "|")
"""How a comment starts. The second is C4.5's way."""
_YEARS = range(1900, 2101)


def find_start(rows: Rows, options: Options, notes: list[str]) -> tuple[int, bool]:
    """Among tidy rows that are not empty: how many are a title, and whether the next is a header."""
    start = 0 if options.skip is not None or options.header is False else _title_length(rows, options)
    if start:
        title = " ".join(filter(None, rows[0]))[:40]
        above = f"{start} rows" if start > 1 else "a row"
        notes.append(f"Skipped {above} above the table ({title!r}); {SKIP} overrides that.")
    if options.header is not None:
        return start, options.header
    header = _is_header(rows[start:], options) is not False
    if header:
        notes.append(f"Took the first row for the columns' names; {NO_HEADER} overrides that.")
    else:
        notes.append(f"Took the first row for data, since it looks like the rest; {HEADER} overrides that.")
    return start, header


def _title_length(rows: Rows, options: Options) -> int:
    """Rows are a title if a fuller header follows, or much fuller data that they are not like."""
    for index, row in enumerate(rows[:_MAX_TITLE_ROWS] if options.like else ()):
        words = [cell for cell in row if not _is_measure(cell)]
        if sum(map(bool, options.models(words))) > 1 and _by_known_columns(row, options):
            return index
    filled = [sum(map(bool, row)) for row in rows[:_MAX_TITLE_ROWS]]
    start = 0
    for index, count in enumerate(filled):
        above, fullest = rows[index - 1], max(filled[:index], default=0)
        remark = [row[0].startswith(_REMARK) for row in (rows[0], above, rows[index])] == [True, True, False]
        if index and (count > fullest or remark) and _is_as_wide(rows[index], rows[index + 1 :]):
            verdict = _is_header(rows[index:], options)
            if verdict is None:
                verdict = 2 * fullest <= count
            elif verdict and 2 * fullest > count and len(rows[start]) == len(rows[index]):
                # Both rows could be the header, so a mere rare value is not enough.
                pairs = (pair for row in rows[index + 1 :] for pair in zip(rows[index], row, strict=False))
                verdict = not any(map(_is_measure, rows[index])) and not any(a == b != "" for a, b in pairs)
            elif not verdict and not start and (remark or 2 * fullest < count):
                # A row to predict may have just one value, but then it has its separators.
                if (options.like or remark) and len(above) >= len(rows[index]):
                    continue
                like_data = {"", *(row[0] for row in rows[index:])}
                verdict = not any(row[0] in like_data or _is_measure(row[0]) for row in rows[:index])
            if verdict:
                start = index
    return start


def _is_as_wide(row: Sequence[str], below: Rows) -> bool:
    fitting = sum(not any(other[len(row) + 1 :]) and len(other) >= len(row) - 1 for other in below)
    return 2 * fitting > len(below)


def _is_measure(text: str) -> bool:
    return bool(read_number(text) or read_date(text))


def _is_header(rows: Rows, options: Options) -> bool | None:
    """Whether the first row is names. None if nothing tells."""
    first, body = rows[0], rows[1:]
    if (known := _by_known_columns(first, options)) is not None:
        return known
    if not body:
        return not (options.like or options.names or any(map(_is_measure, first)))
    if len(first) > 2 and body[0] != first:
        body = [row for row in body if row != first]  # Files that were joined repeat their header.
    # R leaves out the name of its first column.
    shift = int(all(len(row) == len(first) + 1 and row[-1] for row in body))
    missing = {"", *options.missing_texts}
    for_names = recurring = 0
    numbers = []
    for at, cell in list(enumerate(first, shift))[-_MAX_COLUMNS_ASKED:]:
        counts = Counter(row[at] for row in body if at < len(row) and row[at] not in missing)
        if cell in missing or not counts:
            continue
        measures = sum(count for text, count in counts.items() if _is_measure(text))
        if _is_measure(cell) and measures:
            numbers.append(cell)
        elif cell in counts:
            recurring += 1
        elif 2 * measures > counts.total():
            return True
        elif list(counts.values()).count(1) < _RARELY_NEW * counts.total():
            for_names += 1
    if not recurring and _count_columns(numbers, first, body, bool(for_names)):
        return True
    for_data = recurring + len(numbers)
    is_open = options.header is None and not options.like and len(body) >= _ENOUGH_TO_DOUBT
    if is_open and not recurring and 0 < for_names <= 2 * for_data:
        raise DataError(
            f"Its first row ({', '.join(first)[:60]}) has numbers, as data does, and a word that no other row "
            f"has, as names do. Give {HEADER} or {NO_HEADER}."
        )
    return for_names > 2 * for_data if for_names or for_data else None


def _count_columns(numbers: list[str], first: Sequence[str], body: Rows, beside_name: bool) -> bool:
    """Whether numbers in the first row are names: years, a scale, or the 0, 1, 2 that pandas writes."""
    if len(numbers) < 2 or not all(text.isdecimal() and len(text) < 10 for text in numbers):
        return False
    steps = {int(later) - int(earlier) for earlier, later in pairwise(numbers)}
    if steps != {1} or (beside_name and len(numbers) > 2):
        return len(steps) == 1 and steps != {0} and len(numbers) > (2 if beside_name else 5)
    below = [cell for row in body for name, cell in zip(first, row, strict=False) if name in numbers and cell]
    if int(numbers[0]) in _YEARS:
        return not any(cell in numbers for cell in below)
    is_unlike_data = len(numbers) > 5 or (len(numbers) > 2 and not all(map(str.isdecimal, below)))
    return "0" in first[:2] and is_unlike_data


def _by_known_columns(first: Sequence[str], options: Options) -> bool | None:
    if options.names and [name.casefold() for name in options.names] == [cell.casefold() for cell in first]:
        return True
    if not options.like:
        return None
    named = sum(model is not None for model in options.models(first))
    labelled = [column for column in options.like if column.categories][:_MAX_COLUMNS_ASKED]
    known = sum(
        any(column.matcher.find(cell) != NO_MATCH for column in labelled)
        for cell in first[:_MAX_COLUMNS_ASKED]
        if not _is_measure(cell)
    )
    if named >= len(options.like) - 1 and named > known:
        return True
    if any(map(_is_measure, first)) and not known:
        return None
    return named > known if named or known else None
