"""SQLite, DuckDB and PostgreSQL, which can follow a shared row with a recursive subquery."""

import datetime as dt
import math
import re
from decimal import Decimal

from dtcore.export.sql.writer import EXACT_INTEGERS, NAMED_PARAMETER, Writer

_EXACT_POWERS_OF_TEN = 15
_BITS_AT_ONCE = 62  # of a power of two that fits a 64-bit integer literal


class SQLite(Writer):
    dialect = "sqlite"
    least, greatest = "MIN", "MAX"
    double = "REAL"
    infinity = "{0}9e999"
    is_text = "TYPEOF({0}) = 'text'"
    not_nan = "{0}"  # it has no NaN
    max_columns = 2000
    exact = "({0} COLLATE BINARY)"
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
    # A SELECT has no RAISE, but the error for a bad JSON path quotes the path.
    failure = "JSON_EXTRACT('0', {0} || {1})"

    def _fraction(self, number: float) -> str:
        """SQLite may misread a decimal by one bit, so it is given exact arithmetic instead."""
        decimal = Decimal(repr(number))
        places = -int(decimal.as_tuple().exponent)
        if 0 < places <= _EXACT_POWERS_OF_TEN and abs(digits := int(decimal.scaleb(places))) < EXACT_INTEGERS:
            is_exact = decimal == Decimal(number) and abs(digits) < 10**_EXACT_POWERS_OF_TEN
            return repr(number) if is_exact else f"{digits} / 1e{places}"
        mantissa, exponent = math.frexp(number)
        steps, rest = divmod(abs(exponent - 53), _BITS_AT_ONCE)
        factors = [f"CAST({int(mantissa * 2**53)} AS REAL)", *[str(2**_BITS_AT_ONCE)] * steps, str(2**rest)]
        return (" * " if exponent > 53 else " / ").join(factors)

    def moment(self, moment: dt.date) -> str:
        return f"'{moment}'"


class _WritesSingles(Writer):
    def lower_reading(self, cell: str) -> str:
        stored, written = f"CAST({cell} AS {self.double})", f"CAST({cell} AS TEXT)"
        # A session may be set to write too few digits, and then the text is another number.
        return self.number_from.format(
            f"CASE WHEN NOT {self.is_single.format(cell)} THEN {stored}"
            f" WHEN CAST({written} AS REAL) <> CAST({cell} AS REAL) THEN {stored}"
            f" ELSE LEAST({stored}, CAST({written} AS {self.double})) END"
        )


class DuckDB(_WritesSingles):
    dialect = "duckdb"
    layout = "carried"
    exact = '({0} COLLATE "binary")'
    is_text = "TYPEOF({0}) = 'VARCHAR'"
    is_single = "TYPEOF({0}) = 'FLOAT'"
    # DATE_TRUNC first rounds nanoseconds, which would carry 2.9999997 into the next second.
    seconds_from = "ROUND(EPOCH({0}) - MICROSECOND({0}) % 1000000 / 1e6) + MICROSECOND({0}) % 1000000 / 1e6"


class PostgreSQL(_WritesSingles):
    dialect = "postgres"
    max_columns = 1600
    exact = '({0} COLLATE "default")'  # which is always exact. Under "C", LOWER would change only ASCII
    parameter_sign = re.compile(f"({NAMED_PARAMETER}|%)")  # psycopg reads every %
    is_text = "CAST(PG_TYPEOF({0}) AS TEXT) IN ('text', 'character varying', 'character', 'citext')"
    is_single = "PG_TYPEOF(COALESCE({0}, NULL)) = CAST('real' AS REGTYPE)"  # COALESCE sees through a domain
    # Text is the only type that both booleans and doubles can be cast to. A session may be set to write too few
    # digits, and then the cast of a message stops the query.
    flag_from = Writer.number_from.format(
        "CASE WHEN CAST({0} AS TEXT) IN ('true', '1') THEN 1 WHEN CAST({0} AS TEXT) IN ('false', '0') THEN 0"
        " WHEN CAST(CURRENT_SETTING('extra_float_digits') AS INTEGER) < 1 AND CAST({0} AS TEXT) <> 'NaN'"
        " THEN CAST('Set extra_float_digits to 1, to read ' || CAST({0} AS TEXT) AS DOUBLE PRECISION)"
        f" WHEN {is_single} THEN CAST(CAST({{0}} AS TEXT) AS REAL)"
        " ELSE CAST(CAST({0} AS TEXT) AS DOUBLE PRECISION) END"
    )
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
