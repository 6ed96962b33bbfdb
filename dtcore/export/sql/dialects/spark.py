"""Spark SQL, with or without ANSI mode, and in any time zone."""

import datetime as dt
import re
from collections.abc import Mapping, Sequence

from dtcore.export.sql.writer import NAMED_PARAMETER, Writer, seconds_from_microseconds

_NOT_NAN = "NANVL({0}, NULL)"
# A cast reads a date, or a time without a zone, in the session's zone. They are in UTC.
_INSTANT = (
    "CASE WHEN TYPEOF({0}) = 'timestamp' OR CAST({0} AS STRING) RLIKE ':[0-9.]+ ?[A-Z+-]'"
    " THEN TRY_CAST({0} AS TIMESTAMP)"
    " ELSE CAST(CAST(TRY_CAST(CAST({0} AS STRING) AS TIMESTAMP_NTZ) AS STRING) || 'Z' AS TIMESTAMP) END"
)


class Spark(Writer):
    dialect = "spark"
    layout, sharing = "lateral", "nested"
    inner_case = "({0})"  # After THEN, its parser would look far ahead to rule out a column named CASE.
    # It would flatten a chain of + whatever the brackets, and run out of stack or memory compiling that.
    long_sum = "AGGREGATE(ARRAY({0}), 0, (total, points) -> total + points)"
    double = "DOUBLE"
    infinity = "CAST('{0}Infinity' AS DOUBLE)"
    not_nan = _NOT_NAN
    is_text = "TYPEOF({0}) RLIKE '^(string|char|varchar)'"
    is_single = "TYPEOF({0}) = 'float'"
    number_from = _NOT_NAN.format("TRY_CAST({0} AS DOUBLE)")
    whole_from = "TRY_CAST({0} AS DECIMAL(38, 18))"
    seconds_from = seconds_from_microseconds(f"UNIX_MICROS({_INSTANT})", "DOUBLE")
    failure = "RAISE_ERROR({0} || CAST(CAST(CAST({1} AS STRING) AS BINARY) AS STRING))"
    # By way of bytes, it drops the column's collation, and also suits versions that have no COLLATE.
    text_from = "CAST(CAST(CAST({0} AS STRING) AS BINARY) AS STRING)"
    without_zeros = "TRIM(TRAILING '0' FROM {0})"
    # What an escape means depends on a setting, and ${...} is replaced even inside quotes.
    parameter_sign = re.compile(rf"({NAMED_PARAMETER}|[\\'{{}}\x00-\x1f])")

    def can_name(self, name: str) -> bool:
        return "${" not in name

    def name_key(self, name: str) -> bytes:
        return name.lower().encode()

    def number(self, number: float) -> str:
        """Always a DOUBLE, so that no type needs converting."""
        text = super().number(number)
        return f"{text}e0" if text.lstrip("-").isdigit() else text

    def trim(self, text: str) -> str:
        return f"BTRIM({text}, CAST(X'20090A0DC2A0E38080' AS STRING))"

    def moment(self, moment: dt.date) -> str:
        if not isinstance(moment, dt.datetime):
            return f"DATE '{moment}'"
        return f"{'TIMESTAMP_NTZ' if moment.utcoffset() is None else 'TIMESTAMP'} '{moment}'"

    def lateral(self, alias: str, columns: Mapping[str, str]) -> str:
        values = ",\n    ".join(columns.values())
        return f"LATERAL VIEW INLINE(ARRAY(STRUCT(\n    {values}\n  ))) {alias} AS {', '.join(columns)}"

    def pick(self, position: str, numbers: Sequence[str]) -> str:
        return f"ARRAY({', '.join(numbers)})[{position}]"
