"""Numbers as people write them: decimal commas, thousands marks, accountants' signs and units."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

PLAIN = r"[+-]?(?:(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?|(?i:inf|infinity|nan))"
"""What `float` and pyarrow both read, and to the same double."""
PADDED_WITH_ZEROS = r"0[0-9]+"
EITHER_WAY = r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}"
"""Its mark may be for decimals or for thousands."""

is_plain = re.compile(PLAIN).fullmatch
is_whole = re.compile(r"[+-]?[0-9]+").fullmatch
_is_padded = re.compile(PADDED_WITH_ZEROS).fullmatch
_has_fraction = re.compile(r"[+-]?[0-9]*[.,][0-9]+").fullmatch
_DRESSED = re.compile(
    r"(?P<open>\()?(?P<sign>[+-])?(?P<currency>(?:[A-Z]{1,2})?[$€£¥₹₩])? ?(?P<late_sign>-)?"
    r"(?P<digits>[.,]?[0-9]++(?:[.,' ][0-9]++)*+(?:[eE][+-]?[0-9]+)?)"
    r"(?P<end_sign>-)?(?P<unit> ?(?:[%$€£¥₹₩]|°?[^\W\d_]{1,10}(?:/[^\W\d_]{1,5})?[23]?|°))?(?(open)\))"
)
_BY_MARK = {
    mark: re.compile(
        # The groups of two are India's.
        rf"([0-9]*|[1-9][0-9]{{0,2}}(?:[{group}' ][0-9]{{3}})+|[1-9][0-9]?(?:,[0-9]{{2}})+,[0-9]{{3}})"
        rf"(?:[{mark}]([0-9]+))?([eE][+-]?[0-9]+)?"
    )
    for mark, group in (".,", ",.")
}
_CLOCK = re.compile(r"(-?)([0-9]{1,9}):([0-5][0-9])(?::([0-5][0-9](?:[.,][0-9]+)?))?(?: ?([AP]M))?", re.I)
_AS_MEANT = str.maketrans("−’。Ł", "-'.£")
"""What word processors and Chinese keyboards put for these marks, and a lone £ that was taken for Polish."""
_SYMBOLS = frozenset("%$€£¥₹₩")


class Number(NamedTuple):
    """What a text means with a decimal point, and with a decimal comma. None where it cannot be so read."""

    point: float | None
    comma: float | None
    unit: str = ""


def read_number(text: str) -> Number | None:
    if is_plain(text):
        number = float(text)
        return Number(number, _with_mark(text.lstrip("+-"), ",", number < 0) if "." in text else number)
    if clock := _CLOCK.fullmatch(text):
        return _seconds(*clock.groups(""))
    if not (match := _DRESSED.fullmatch(unicodedata.normalize("NFKC", text).translate(_AS_MEANT))):
        return None
    signs = [sign for sign in match.group("open", "sign", "late_sign", "end_sign") if sign]
    if len(signs) > 1:
        return None
    point, comma = (_with_mark(match["digits"], mark, signs not in ([], ["+"])) for mark in ".,")
    unit = (match["currency"] or "") + (match["unit"] or "")
    return None if point is None and comma is None else Number(point, comma, unit)


def _seconds(sign: str, hour: str, minute: str, second: str, half: str) -> Number:
    """A time of day or a duration. The units differ since beside 1:02:10, 59:30 has minutes first."""
    hours = int(hour) % 12 + 12 * (half.upper() == "PM") if half else int(hour)
    total = (-1 if sign else 1) * (3600 * hours + 60 * int(minute) + float(second.replace(",", ".") or 0))
    return Number(total, total, " seconds, from h:mm:ss" if second else " seconds, from h:mm")


def _with_mark(digits: str, mark: str, negative: bool) -> float | None:
    if not (match := _BY_MARK[mark].fullmatch(digits)):
        return None
    number = float(f"{re.sub('[^0-9]', '', match[1]) or 0}.{match[2] or 0}{match[3] or ''}")
    return -number if negative else number


def needs(text: str, mark: str) -> bool:
    """Whether this is a number with that decimal mark, and none with the other."""
    number = read_number(text) if mark in text else None
    return number is not None and (number.comma if mark == "." else number.point) is None


def shared_unit(units: Collection[tuple[str, bool]], expected: str | None) -> str | None:
    """A column's unit, from those of its numbers, each with whether it followed a fraction."""
    spellings = {unit for unit, _ in units}
    if len(names := {each.strip() for each in spellings} - {""}) != 1:
        return expected
    [name] = names
    # 3G and 4G are labels, while 3 kg and 3.5kg are measures.
    measured = spellings == {f" {name}"} or any(is_fraction for _, is_fraction in units)
    is_unit = not _SYMBOLS.isdisjoint(name) or (measured and "" not in spellings)
    return name if is_unit and (expected, name) != ("", "%") else None  # A workbook stores 5% as 0.05.


def are_codes(texts: Collection[str]) -> bool:
    """Whether these are labels of which some are written like 007, not measures with fractions."""
    return any(map(_is_padded, texts)) and not any(map(_has_fraction, texts))


def decimal_mark(columns: Iterable[Sequence[Number | None]]) -> str | None:
    """The mark that more of the numbers need, in the columns that are mostly numbers, if any do."""
    lead = sum(
        (number.comma is None) - (number.point is None)
        for numbers in columns
        if 2 * numbers.count(None) < len(numbers)
        for number in numbers
        if number
    )
    return None if not lead else "." if lead > 0 else ","


def shown_mark(columns: Sequence[Collection[str]]) -> str | None:
    """`decimal_mark` of these texts. With no comma among them, it stops at the first column that shows one."""
    readings = (list(map(read_number, texts)) for texts in columns if not all(map(is_whole, texts)))
    if any("," in text for texts in columns for text in texts):
        return decimal_mark(readings)
    return next(filter(None, (decimal_mark([numbers]) for numbers in readings)), None)
