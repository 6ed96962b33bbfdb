"""What the user says about a file, in place of a guess."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import attrs

from dtcore.data.matching import NO_MATCH, Matcher
from dtcore.data.table import Column, as_keys, find_columns
from dtcore.errors import DataError

FORMATS = ("csv", "arff", "c45", "excel", "parquet")
DEFAULT_MISSING = ("?", "？", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "#N/A", "<NA>")
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";", "pipe": "|"}

# How messages name each option: for Python, then for the command line.
HEADER = "header=True (--header)"
NO_HEADER = "header=False (--no-header)"
NAMES = "names= (--names)"
SEPARATOR = "separator= (--separator)"
SKIP = "skip= (--skip)"
ENCODING = "encoding= (--encoding)"
DECIMAL = "decimal= (--decimal)"
MISSING = "missing= (--missing-values)"
KEEP_ROW_NUMBERS = "row_numbers=False (--keep-row-numbers)"
DAY_FIRST = "day_first=True (--day-first)"
MONTH_FIRST = "day_first=False (--month-first)"
SHEET = "sheet= (--sheet)"
CATEGORICAL = "categorical= (--categorical)"
NUMERIC = "numeric= (--numeric)"
FORMAT = "format='csv' (--format csv)"
WEIGHT = "weight= (--weight)"


def _texts(given: Any) -> tuple[str, ...] | None:
    return None if given is None else tuple(str(text).strip() for text in as_keys(given))


def _separator(given: str | None) -> str | None:
    if given is None:
        return None
    separator = _SEPARATOR_NAMES.get(str(given).lower(), str(given))
    if len(separator) != 1 or separator in '"\r\n':
        raise DataError(f"The separator must be one character, 'tab' or 'space', not {given!r}.")
    return separator


def _one_of(*choices: Any) -> Any:
    def check(_: Any, option: Any, given: Any) -> None:
        if given is not None and given not in choices:
            raise DataError(f"{option.name} must be {' or '.join(map(repr, choices))}, not {given!r}.")

    return attrs.field(default=None, validator=check)


@attrs.frozen(kw_only=True)
class Options:
    """The arguments of `read_table`. None leaves a choice to the reader."""

    header: bool | None = _one_of(True, False)
    names: tuple[str, ...] | None = attrs.field(default=None, converter=_texts)
    separator: str | None = attrs.field(default=None, converter=_separator)
    skip: int | None = attrs.field(default=None)
    encoding: str | None = None
    decimal: str | None = _one_of(".", ",")
    missing: tuple[str, ...] | None = attrs.field(default=None, converter=_texts)
    row_numbers: bool | None = _one_of(True, False)
    day_first: bool | None = _one_of(True, False)
    sheet: str | int | None = None
    categorical: Any = None
    numeric: Any = None
    weight: str | None = None
    format: str | None = _one_of(*FORMATS)
    like: Sequence[Column] | None = None
    unused: Sequence[str] = ()
    """The columns that a command ignores or only copies. They are kept as typed, and may hold anything."""

    @skip.validator
    def _check_skip(self, _: Any, given: Any) -> None:
        if given is not None and (type(given) is not int or given < 0):
            raise DataError(f"skip must be a number of lines, not {given!r}.")

    @cached_property
    def given_missing(self) -> tuple[str, ...] | None:
        """The texts for no value that were given now, or when the columns of `like` were read."""
        given = {self.missing, *(column.notation.missing for column in self.like or ())} - {None}
        return tuple(sorted({text for texts in given for text in texts or ()})) if given else None

    @property
    def missing_texts(self) -> tuple[str, ...]:
        return DEFAULT_MISSING if self.given_missing is None else self.given_missing

    @cached_property
    def learned(self) -> dict[str, list[Any]]:
        """For "decimal" and "day_first", how the columns of `like` were read: the commonest way first."""
        notations = [column.notation for column in self.like or ()]
        ways = {key: Counter(getattr(each, key) for each in notations) for key in ("decimal", "day_first")}
        return {key: [way for way, _ in ways[key].most_common() if way is not None] for key in ways}

    def positions(self, names: Sequence[str]) -> tuple[set[int], set[int]]:
        """The columns that are asked for as labels, and those that are asked for as numbers."""
        numeric = set(find_columns(as_keys(self.numeric), names))
        if isinstance(self.categorical, str) and self.categorical == "all":
            return set(range(len(names))) - numeric, numeric
        categorical = set(find_columns(as_keys(self.categorical), names))
        for position in categorical & numeric:
            raise DataError(f"Column {names[position]!r} cannot be both categorical and numeric.")
        return categorical, numeric

    def models(self, names: Sequence[str]) -> list[Column | None]:
        """For each name, the column of `like` that it stands for."""
        like = self.like or ()
        found = map(Matcher([column.name for column in like]).find, names)
        return [None if position == NO_MATCH else like[position] for position in found]
