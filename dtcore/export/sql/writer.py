"""The small pieces of a statement: names, literals, and how to read a number or a time exactly."""

import datetime as dt
import math
import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any, Literal

from sqlglot import Dialect, exp

from dtcore.arrays import Floats
from dtcore.data.precision import as_written, narrowed
from dtcore.data.table import Column
from dtcore.errors import ExportError
from dtcore.files.options import DEFAULT_MISSING

ROW = "dtcore_row"
"""The name of the cleaned row."""

EXACT_INTEGERS = 2**53
NAMED_PARAMETER = r"(?<![\w:]):(?=[\w$])|(?<=\\):|%(?=\()"
"""The signs in `:name`, `\\:` and `%(name)s`, which SQLAlchemy reads even inside quotes."""


class Writer:
    """Writes the small pieces of one statement, in standard SQL unless a subclass knows better."""

    dialect: str
    layout: Literal["subqueries", "carried", "lateral", "excluded"] = "subqueries"
    """How the statement keeps its own columns out of the result. See `layouts`."""
    exclude = "EXCLUDE"
    inner_case = "{0}"
    sharing: Literal["recursive", "nested"] | None = "recursive"
    """How it follows a row that missing values share among branches, if it can."""
    double = "DOUBLE PRECISION"
    infinity = "CAST('{0}Infinity' AS DOUBLE PRECISION)"
    """Empty in a database that has none."""
    least, greatest = "LEAST", "GREATEST"
    long_sum = ""
    """The sum of a long list of whole numbers, where a chain of + will not do."""
    max_columns = 1_000_000
    """In one SELECT."""
    max_name = 10**6
    """The most characters in a column's name."""
    dotted_name = r"\w+(\.\w+){1,2}"
    """A table's name that stands for its parts."""
    max_terms = 400
    """In one sum. SQLite takes an expression up to 1,000 deep, and counts one in a subquery twice."""
    not_nan = "NULLIF({0}, CAST('NaN' AS DOUBLE PRECISION))"
    """A double, with NULL for NaN."""
    number_from = not_nan.format("CAST({0} AS DOUBLE PRECISION)")
    """Reads a column as a double. NaN, which the database would rank above every number, is missing."""
    whole_from = "{0}"
    """Reads a column of whole numbers, which a double might round."""
    flag_from: str | None = None
    """Reads a column of zeros and ones as a double, where a boolean column would otherwise be refused."""
    failure = ""
    """Stops with the message {0} and the value {1}, in a database whose casts take bad text for 0 or NULL."""
    is_single = ""
    """Whether a column is of single precision, in a database that has such columns."""
    text_from = "CAST({0} AS TEXT)"
    exact = "{0}"
    """A text in a collation that tells all texts apart. A column's own may ignore case or accents."""
    subject = "{0}"
    """A text as it is compared with a `key`, where no collation heeds trailing spaces."""
    without_zeros = "RTRIM({0}, '0')"
    holds_codes = False
    """The cleaned row has each category's position, and not its literal."""
    character = "CHR({0})"
    parameter_sign = re.compile(f"({NAMED_PARAMETER})")
    """Finds a character that a driver might take for the start of a parameter."""
    padding = "' ' || CHR(9) || CHR(10) || CHR(13) || CHR(160) || CHR(12288)"
    """Spaces, tabs and line breaks, and the no-break and ideographic spaces."""
    is_text = ""
    """Whether a column's value is stored as text, in a database that can tell."""
    seconds_from: str
    """Reads a date or time as seconds since 1970, rounded as in `predict`: whole seconds plus a fraction."""

    def __init__(self) -> None:
        self._generator = Dialect.get_or_raise(self.dialect).generator()

    def name(self, name: str) -> str:
        if not name:
            raise ExportError("SQL cannot name a table or a column with empty text. Rename it.")
        if not self.can_name(name):
            raise ExportError(f"{self.dialect} does not allow the name {name!r}. Rename it.")
        return self._generator.generate(exp.to_identifier(storable(name), quoted=True), copy=False)

    def can_name(self, name: str) -> bool:
        return len(name) <= self.max_name

    def can_name_column(self, name: str) -> bool:
        return True

    def name_key(self, name: str) -> bytes:
        """Equal for names that the database cannot tell apart."""
        return name.encode().lower()

    def text(self, text: str) -> str:
        """A literal, with each parameter's sign written by its code: `('a ' || CHR(58) || 'b')`."""
        pieces = [
            self.character.format(ord(piece)) if at % 2 else self._literal(piece)
            for at, piece in enumerate(self.parameter_sign.split(storable(text)))
        ]
        return pieces[0] if len(pieces) == 1 else self._joined(pieces)

    def _literal(self, text: str) -> str:
        return self._generator.generate(exp.Literal.string(text), copy=False)

    def _joined(self, texts: Sequence[str]) -> str:
        return f"({' || '.join(texts)})"

    def key(self, text: str) -> str:
        """The literal that a `subject` equals if it is this text."""
        return self.text(text)

    def as_text(self, cell: str, *, is_flag: bool = False) -> str:
        """Reads a column as text that equals only the same text."""
        return self.exact.format(self.text_from.format(cell))

    def trim(self, text: str) -> str:
        return f"TRIM({text}, {self.padding})"

    def measure(self, cell: str, column: Column) -> str:
        """Reads a numeric column. As in `predict`, a value that is no number or date is an error.

        Where the casts do not see to that, text that a file would have for a gap, such as NA, is missing.
        """
        read = (self.seconds_from if column.time else self.number_from).format(cell)
        if not self.failure:
            return read
        wanted = "dates like 2024-01-31" if column.time else "numbers like 1234.5"
        fault = self.text(f"Column {column.name!r} must hold {wanted}, but it holds ")
        word = f"LOWER({self.trim(self.as_text(cell))})"
        gaps = ", ".join(map(self.text, dict.fromkeys(["", *map(str.lower, DEFAULT_MISSING)])))
        arms = [f"WHEN {cell} IS NULL OR {word} IN ({gaps}) THEN NULL"]
        for sign in ("", "-") if self.infinity and not column.time else ():
            arms.append(f"WHEN {word} IN ('{sign}inf', '{sign}infinity') THEN {self.infinity.format(sign)}")
        return f"COALESCE({read}, CASE {' '.join(arms)} ELSE {self.failure.format(fault, cell)} END)"

    def with_singles(self, cell: str, read: str, in_doubt: Floats) -> str:
        """`read`, but a single that is one of `in_doubt` is as written. See `dtcore.data.precision`."""
        pairs = zip(in_doubt.tolist(), as_written(narrowed(in_doubt, 32)).tolist(), strict=True)
        arms = " ".join(
            f"WHEN {self.number(old)} THEN {self.number(new)}" for old, new in dict(pairs).items()
        )
        stored = f"CAST({cell} AS {self.double})"
        single = self.not_nan.format(f"CASE {stored} {arms} ELSE {stored} END")
        return f"CASE WHEN {self.is_single.format(cell)} THEN {single} ELSE {read} END"

    def lower_reading(self, cell: str) -> str | None:
        """Reads a single as the lower of its readings, if the database writes it with the fewest digits."""
        return None

    def number(self, number: float) -> str:
        """A literal that the database reads as exactly this double."""
        if math.isinf(number):
            if not self.infinity:
                raise ExportError(f"The tree holds an infinite value, and {self.dialect} has none.")
            return self.infinity.format("-" * (number < 0))
        if number == int(number) and abs(number) < EXACT_INTEGERS:
            return str(int(number))
        return self._fraction(number)

    def operand(self, number: float) -> str:
        """`number`, safe to put beside an operator."""
        text = self.number(number)
        return f"({text})" if " " in text or number < 0 else text

    def _fraction(self, number: float) -> str:
        text = repr(float(number))
        return text if "e" in text else f"{text}e0"  # with no exponent it would be a decimal

    def moment(self, moment: dt.date) -> str:
        if not isinstance(moment, dt.datetime):
            return f"CAST('{moment}' AS DATE)"
        return f"CAST('{moment}' AS {'TIMESTAMP' if moment.utcoffset() is None else 'TIMESTAMPTZ'})"

    def boolean(self, value: bool) -> str:
        return str(value).upper()

    def lateral(self, alias: str, columns: Mapping[str, str]) -> str:
        """What follows a table in FROM to give each of its rows these columns, under `layout` "lateral"."""
        raise NotImplementedError

    def pick(self, position: str, numbers: Sequence[str]) -> str:
        """One of some whole numbers, by its position from 0, with `position` written just once."""
        raise NotImplementedError

    def labels(self, classes: tuple[Any, ...]) -> list[str]:
        """Literals of one type: the classes' own, or text if they are of several or SQL lacks it."""
        kinds = set(map(type, classes))
        if kinds == {bool}:
            return list(map(self.boolean, classes))
        if kinds <= {int, float, Decimal}:
            return [self.number(label) if type(label) is float else str(label) for label in classes]
        if kinds in ({dt.date}, {dt.datetime}):
            return list(map(self.moment, classes))
        return [self.text(str(label)) for label in classes]


def storable(text: str) -> str:
    if "\0" in text or text.encode(errors="ignore").decode() != text:
        raise ExportError(f"SQL cannot hold the text {text!r}: it has a NUL, or is not valid Unicode.")
    return text


def seconds_from_microseconds(microseconds: str, double: str, remainder: str = "MOD({0}, 1000000)") -> str:
    """A `seconds_from`, given how to read whole microseconds since 1970."""
    part = remainder.format(f"({remainder.format(microseconds)} + 1000000)")
    return f"CAST({microseconds} - {part} AS {double}) / 1000000 + CAST({part} AS {double}) / 1000000"


def in_utc(moment: dt.datetime) -> dt.datetime:
    return moment if moment.utcoffset() is None else moment.astimezone(dt.UTC).replace(tzinfo=None)
