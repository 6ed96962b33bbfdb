"""What differs between databases: literals, and how to read a number or a time exactly."""

import datetime as dt
import math
import re
from decimal import Decimal
from typing import Any

from sqlglot import Dialect, exp

from dtcore.arrays import Floats
from dtcore.data.precision import as_written, narrowed
from dtcore.data.table import Column
from dtcore.errors import ExportError, suggest
from dtcore.files.options import DEFAULT_MISSING

_EXACT_INTEGERS = 2**53
_EXACT_POWERS_OF_TEN = 15
_BITS_AT_ONCE = 62  # of a power of two that fits a 64-bit integer literal
_NAMED_PARAMETER = r"(?<![\w:]):(?=[\w$])|(?<=\\):|%(?=\()"
"""The signs in `:name`, `\\:` and `%(name)s`, which SQLAlchemy reads even inside quotes."""


class Writer:
    """Writes the small pieces of one statement, in standard SQL unless a subclass knows better."""

    dialect: str
    double = "DOUBLE PRECISION"
    infinity = "CAST('{0}Infinity' AS DOUBLE PRECISION)"
    least, greatest = "LEAST", "GREATEST"
    max_columns = 1_000_000
    """In one SELECT."""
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
    is_single = ""
    """Whether a column is of single precision, in a database that has such columns."""
    collation: str
    """One that tells all texts apart. A column's own may ignore case or accents."""
    character = "CHR({0})"
    parameter_sign = re.compile(f"({_NAMED_PARAMETER})")
    """Finds a character that a driver might take for the start of a parameter."""
    padding = "' ' || CHR(9) || CHR(10) || CHR(13) || CHR(160) || CHR(12288)"
    """Spaces, tabs and line breaks, and the no-break and ideographic spaces."""
    is_text: str
    """Whether a column's value is stored as text."""
    seconds_from: str
    """Reads a date or time as seconds since 1970, rounded as in `predict`: whole seconds plus a fraction."""

    def __init__(self) -> None:
        self._generator = Dialect.get_or_raise(self.dialect).generator()

    def name(self, name: str) -> str:
        if not name:
            raise ExportError("SQL cannot name a table or a column with empty text. Rename it.")
        return self._generator.generate(exp.to_identifier(_storable(name), quoted=True), copy=False)

    def name_key(self, name: str) -> bytes:
        """Equal for names that the database cannot tell apart."""
        return name.encode().lower()

    def text(self, text: str) -> str:
        """A literal, with each parameter's sign written by its code: `('a ' || CHR(58) || 'b')`."""
        pieces = [
            self.character.format(ord(piece))
            if at % 2
            else self._generator.generate(exp.Literal.string(piece), copy=False)
            for at, piece in enumerate(self.parameter_sign.split(_storable(text)))
        ]
        return pieces[0] if len(pieces) == 1 else f"({' || '.join(pieces)})"

    def exactly(self, text: str) -> str:
        """Text that equals only the same text."""
        return f"({text} COLLATE {self.collation})"

    def trim(self, text: str) -> str:
        return f"TRIM({text}, {self.padding})"

    def measure(self, cell: str, column: Column) -> str:
        """Reads a numeric column. As in `predict`, a value that is no number or date is an error."""
        return (self.seconds_from if column.time else self.number_from).format(cell)

    def lower_reading(self, cell: str) -> str:
        """Reads a column of numbers, and a single as the lower of its readings. See `dtcore.data.precision`."""
        stored, written = f"CAST({cell} AS {self.double})", f"CAST({cell} AS TEXT)"
        # A session may be set to write too few digits, and then the text is another number.
        return self.number_from.format(
            f"CASE WHEN NOT {self.is_single.format(cell)} THEN {stored}"
            f" WHEN CAST({written} AS REAL) <> CAST({cell} AS REAL) THEN {stored}"
            f" ELSE LEAST({stored}, CAST({written} AS {self.double})) END"
        )

    def reading_for_terms(self, cell: str, in_doubt: Floats) -> str:
        """Reads a column of numbers. A single is as stored, but as written if it is one of `in_doubt`."""
        stored = self.number_from.format(cell)
        pairs = zip(in_doubt.tolist(), as_written(narrowed(in_doubt, 32)).tolist(), strict=True)
        arms = " ".join(
            f"WHEN {self.number(old)} THEN {self.number(new)}" for old, new in dict(pairs).items()
        )
        single = f"CASE {stored} {arms} ELSE {stored} END"
        return f"CASE WHEN {self.is_single.format(cell)} THEN {single} ELSE {stored} END"

    def number(self, number: float) -> str:
        """A literal that the database reads as exactly this double."""
        if math.isinf(number):
            return self.infinity.format("-" * (number < 0))
        if number == int(number) and abs(number) < _EXACT_INTEGERS:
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

    def labels(self, classes: tuple[Any, ...]) -> list[str]:
        """Literals of one type: the classes' own, or text if they are of several or SQL lacks it."""
        kinds = set(map(type, classes))
        if kinds == {bool}:
            return [str(label).upper() for label in classes]
        if kinds <= {int, float, Decimal}:
            return [self.number(label) if type(label) is float else str(label) for label in classes]
        if kinds in ({dt.date}, {dt.datetime}):
            return list(map(self.moment, classes))
        return [self.text(str(label)) for label in classes]


def _storable(text: str) -> str:
    if "\0" in text or text.encode(errors="ignore").decode() != text:
        raise ExportError(f"SQL cannot hold the text {text!r}: it has a NUL, or is not valid Unicode.")
    return text


class SQLite(Writer):
    dialect = "sqlite"
    least, greatest = "MIN", "MAX"
    double = "REAL"
    infinity = "{0}9e999"
    is_text = "TYPEOF({0}) = 'text'"
    not_nan = "{0}"  # it has no NaN
    max_columns = 2000
    collation = "BINARY"
    character = "CHAR({0})"
    padding = "CHAR(32, 9, 10, 13, 160, 12288)"
    # A bare CAST would read blank or other text as 0.
    number_from = "CASE WHEN {0} = CAST({0} AS NUMERIC) THEN CAST({0} AS REAL) END"
    whole_from = "CASE WHEN {0} = CAST({0} AS NUMERIC) THEN CAST({0} AS NUMERIC) END"
    # SQLite's own functions would take a number for a Julian day. They also round to milliseconds, so the
    # fraction is cut out of the text and read apart.
    seconds_from = (
        "CASE WHEN {0} GLOB '[0-9][0-9][0-9][0-9]-*' THEN"
        " STRFTIME('%s', SUBSTR({0}, 1, 19) || LTRIM(SUBSTR({0}, 20), '.0123456789'))"
        " + ROUND(CAST('0' || SUBSTR({0}, 20, 7) AS REAL) * 1e6) / 1e6 END"
    )

    def measure(self, cell: str, column: Column) -> str:
        """Text that a file would have for a gap, such as NA, is missing. Other text must not pass for that.

        A SELECT has no RAISE, but the error for a bad JSON path quotes the path.
        """
        wanted = "dates like 2024-01-31" if column.time else "numbers like 1234.5"
        fault = self.text(f"Column {column.name!r} must hold {wanted}, but it holds ")
        word = f"LOWER({self.trim(cell)})"
        gaps = ", ".join(map(self.text, dict.fromkeys(["", *map(str.lower, DEFAULT_MISSING)])))
        arms = [f"WHEN {cell} IS NULL OR {word} IN ({gaps}) THEN NULL"]
        for sign in () if column.time else ("", "-"):
            arms.append(f"WHEN {word} IN ('{sign}inf', '{sign}infinity') THEN {self.infinity.format(sign)}")
        other_text = f"CASE {' '.join(arms)} ELSE JSON_EXTRACT('0', {fault} || {cell}) END"
        return f"COALESCE({super().measure(cell, column)}, {other_text})"

    def _fraction(self, number: float) -> str:
        """SQLite may misread a decimal by one bit, so it is given exact arithmetic instead."""
        decimal = Decimal(repr(number))
        places = -int(decimal.as_tuple().exponent)
        if (
            0 < places <= _EXACT_POWERS_OF_TEN
            and abs(digits := int(decimal.scaleb(places))) < _EXACT_INTEGERS
        ):
            is_exact = decimal == Decimal(number) and abs(digits) < 10**_EXACT_POWERS_OF_TEN
            return repr(number) if is_exact else f"{digits} / 1e{places}"
        mantissa, exponent = math.frexp(number)
        steps, rest = divmod(abs(exponent - 53), _BITS_AT_ONCE)
        factors = [f"CAST({int(mantissa * 2**53)} AS REAL)", *[str(2**_BITS_AT_ONCE)] * steps, str(2**rest)]
        return (" * " if exponent > 53 else " / ").join(factors)

    def moment(self, moment: dt.date) -> str:
        return f"'{moment}'"


class DuckDB(Writer):
    dialect = "duckdb"
    collation = '"binary"'
    is_text = "TYPEOF({0}) = 'VARCHAR'"
    is_single = "TYPEOF({0}) = 'FLOAT'"
    # DATE_TRUNC first rounds nanoseconds, which would carry 2.9999997 into the next second.
    seconds_from = "ROUND(EPOCH({0}) - MICROSECOND({0}) % 1000000 / 1e6) + MICROSECOND({0}) % 1000000 / 1e6"


class PostgreSQL(Writer):
    dialect = "postgres"
    max_columns = 1600
    collation = '"default"'  # which is always exact. Under "C", LOWER would change only ASCII
    parameter_sign = re.compile(f"({_NAMED_PARAMETER}|%)")  # psycopg reads every %
    # Text is the only type that both booleans and doubles can be cast to.
    flag_from = Writer.number_from.format(
        "CASE CAST({0} AS TEXT) WHEN 'true' THEN '1' WHEN 'false' THEN '0' ELSE CAST({0} AS TEXT) END"
    )
    is_text = "CAST(PG_TYPEOF({0}) AS TEXT) IN ('text', 'character varying', 'character', 'citext')"
    is_single = "PG_TYPEOF(COALESCE({0}, NULL)) = CAST('real' AS REGTYPE)"  # COALESCE sees through a domain
    seconds_from = (
        "CAST(FLOOR(EXTRACT(EPOCH FROM {0})) AS DOUBLE PRECISION)"
        " + CAST(EXTRACT(EPOCH FROM {0}) - FLOOR(EXTRACT(EPOCH FROM {0})) AS DOUBLE PRECISION)"
    )

    def name(self, name: str) -> str:
        """With each parameter's sign written by its code: U&"a \\003Ab"."""
        quoted = super().name(name)
        if not self.parameter_sign.search(quoted):
            return quoted
        return "U&" + re.sub(r"[\\:%]", lambda sign: f"\\{ord(sign[0]):04X}", quoted)

    def name_key(self, name: str) -> bytes:
        return name.encode()[:63]


_WRITERS = {"sqlite": SQLite, "duckdb": DuckDB, "postgres": PostgreSQL, "postgresql": PostgreSQL}


def writer_for(dialect: str) -> Writer:
    if str(dialect).lower() not in _WRITERS:
        raise ExportError(f"There is no SQL dialect {dialect!r}. {suggest(str(dialect), _WRITERS)}")
    return _WRITERS[dialect.lower()]()
