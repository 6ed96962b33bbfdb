"""Dates and times in their usual spellings."""

import datetime as dt
import re
from contextlib import suppress
from typing import NamedTuple

from dtcore.data.scalars import to_number

ISO_DAY = r"[0-9]{4}-[0-9]{2}-[0-9]{2}"
_MONTH_NAMES = "january february march april may june july august september october november december"
MONTHS = {name[:end]: i for i, name in enumerate(_MONTH_NAMES.split(), 1) for end in (3, 4, None)}
_TIME = (
    r"(?:(?:T|,? +)(?P<hour>\d\d?):(?P<minute>\d\d)(?P<second>:\d\d(?:[.,]\d+)?)?"
    r"\s?(?P<half>[ap]m)? ?(?P<zone>Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)?)?"
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},? )?"
_SPELLINGS = [
    re.compile(day + _TIME, re.IGNORECASE).fullmatch
    for day in (
        r"(?P<year>\d{4})(?P<gap>[-/.])(?P<month>\d\d?)(?P=gap)(?P<day>\d\d?)",
        r"(?P<year>\d{4})[年년] ?(?P<month>\d\d?)[月월] ?(?P<day>\d\d?)[日일]",
        # With dots the day is always first. A short year needs padding, since 1.2.10 is a version.
        r"(?=\d\d\.\d\d\.|\d\d?\.\d\d?\.\d{4})(?P<day>\d\d?)\.(?P<month>\d\d?)\.(?P<year>\d{4}|\d\d)",
        r"(?=\d+/|\d\d-\d\d-|\d+-\d+-\d{4})(?P<one>\d\d?)(?P<gap>[-/])(?P<two>\d\d?)(?P=gap)(?P<year>\d{4}|\d\d)",
        _WEEKDAY
        + r"(?P<day>\d\d?)(?:st|nd|rd|th)?[- /]?(?P<month>[a-z]{3,9})\.?,?[- /]?(?P<year>\d{4}|\d\d)",
        _WEEKDAY + r"(?P<month>[a-z]{3,9})\.?[- ](?P<day>\d\d?)(?:st|nd|rd|th)?,?[- ](?P<year>\d{4})",
    )
]
_starts_as_iso = re.compile(ISO_DAY + "(?:$|[T ])").match
SECONDS_A_DAY = 86_400
_SERIAL_OF_1970 = 25_569
_FIRST_SHORT_YEAR = 1969
"""As in POSIX: 69 is 1969, and 68 is 2068."""


class Date(NamedTuple):
    """Seconds since 1970 with the day first, and with the month first. None where there is no such date."""

    day_first: float | None
    month_first: float | None


def read_date(text: str) -> Date | None:
    if _starts_as_iso(text):
        with suppress(ValueError):
            return Date(*[to_number(dt.datetime.fromisoformat(text))] * 2)
    for spelling in _SPELLINGS:
        if match := spelling(text):
            parts = match.groupdict()
            if "one" in parts:
                one, two = parts["one"], parts["two"]
                date = Date(_seconds(parts, one, two), _seconds(parts, two, one))
            else:
                date = Date(*[_seconds(parts, parts["day"], parts["month"])] * 2)
            return None if date == (None, None) else date
    return None


def read_date_or_serial(text: str) -> Date | None:
    """Once a date has lost its format, a spreadsheet shows the days since 1899: five digits, for 1927 to 2173."""
    if not re.fullmatch(r"[1-9][0-9]{4}([.,][0-9]+)?", text):
        return read_date(text)
    seconds = round((float(text.replace(",", ".")) - _SERIAL_OF_1970) * SECONDS_A_DAY)
    return Date(seconds, seconds)


def _seconds(parts: dict[str, str], day: str, month: str) -> float | None:
    year, hour = int(parts["year"]), int(parts["hour"] or 0)
    if len(parts["year"]) == 2:
        year = _FIRST_SHORT_YEAR + (year - _FIRST_SHORT_YEAR) % 100
    if parts["half"]:
        hour = hour % 12 + 12 * (parts["half"].lower() == "pm")
    zone = parts["zone"] if (parts["zone"] or "").startswith(("+", "-")) else ""
    try:
        date = dt.date(year, MONTHS.get(month.lower()) or int(month), int(day))
        time = dt.time.fromisoformat(f"{hour:02}:{parts['minute'] or '00'}{parts['second'] or ''}{zone}")
    except ValueError:
        return None
    return to_number(dt.datetime.combine(date, time))
