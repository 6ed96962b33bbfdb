"""SQL Server, BigQuery and Snowflake, for trees that need only a CASE. sqlglot quotes their names and texts."""

import datetime as dt
import re
from collections.abc import Mapping, Sequence

from dtcore.export.sql.writer import NAMED_PARAMETER, Writer, seconds_from_microseconds


class SQLServer(Writer):
    dialect = "tsql"
    layout, sharing = "lateral", None
    double = "FLOAT"
    infinity, not_nan = "", "{0}"
    max_columns, max_name = 1024, 128
    # A cast would read blank text as 0.
    number_from = "CASE WHEN LEN({0}) > 0 THEN CAST({0} AS FLOAT) END"
    seconds_from = seconds_from_microseconds(
        "DATEDIFF_BIG(MICROSECOND, CAST('1970-01-01' AS DATETIMEOFFSET), CAST({0} AS DATETIMEOFFSET))",
        "FLOAT",
        "({0} % 1000000)",
    )
    text_from = "CAST({0} AS NVARCHAR(MAX))"
    exact = "({0} COLLATE Latin1_General_100_BIN2)"
    # Every collation ignores trailing spaces, so a sign follows both sides.
    subject = "({0} + N'|')"
    holds_codes = True
    character = "NCHAR({0})"
    # A backslash before a line break would join the lines, and sqlcmd replaces $(...).
    parameter_sign = re.compile(rf"({NAMED_PARAMETER}|\$(?=\()|[\x00-\x1f])")

    def key(self, text: str) -> str:
        return self.text(text + "|")

    def _literal(self, text: str) -> str:
        return "N" + super()._literal(text)

    def _joined(self, texts: Sequence[str]) -> str:
        return f"({' + '.join(texts)})"

    def trim(self, text: str) -> str:
        return f"TRIM({' + '.join(map(self.character.format, (32, 9, 10, 13, 160, 12288)))} FROM {text})"

    def boolean(self, value: bool) -> str:
        return f"CAST({value:d} AS BIT)"

    def moment(self, moment: dt.date) -> str:
        if not isinstance(moment, dt.datetime):
            return super().moment(moment)
        return f"CAST('{moment}' AS {'DATETIME2' if moment.utcoffset() is None else 'DATETIMEOFFSET'})"

    def lateral(self, alias: str, columns: Mapping[str, str]) -> str:
        named = ",\n    ".join(f"{value} AS {name}" for name, value in columns.items())
        return f"CROSS APPLY (SELECT\n    {named}\n  ) AS {alias}"


class BigQuery(Writer):
    dialect = "bigquery"
    layout, sharing = "excluded", None
    exclude = "EXCEPT"
    dotted_name = r"[\w-]+(\.[\w-]+){1,2}"  # A project's name has hyphens.
    double = "FLOAT64"
    infinity = "CAST('{0}inf' AS FLOAT64)"
    max_columns, max_name = 5000, 300
    not_nan = "IF(IS_NAN({0}), NULL, {0})"
    number_from = not_nan.format("CAST({0} AS FLOAT64)")
    # A BOOL cannot be cast to a FLOAT64. A FLOAT64's text has all its digits.
    flag_from = number_from.format(
        "CASE CAST({0} AS STRING) WHEN 'true' THEN '1' WHEN 'false' THEN '0' ELSE CAST({0} AS STRING) END"
    )
    seconds_from = seconds_from_microseconds("UNIX_MICROS(CAST({0} AS TIMESTAMP))", "FLOAT64")
    text_from = "COLLATE(CAST({0} AS STRING), '')"

    def can_name(self, name: str) -> bool:
        return super().can_name(name) and not re.search(r"[`\\\x00-\x1f]", name)

    def can_name_column(self, name: str) -> bool:
        return not re.search(r'[!"$()*,./;?@\[\]^{}~]', name)

    def moment(self, moment: dt.date) -> str:
        if not isinstance(moment, dt.datetime):
            return super().moment(moment)
        return f"CAST('{moment}' AS {'DATETIME' if moment.utcoffset() is None else 'TIMESTAMP'})"


class Snowflake(Writer):
    dialect = "snowflake"
    layout, sharing = "excluded", None
    double = "DOUBLE"
    infinity = "CAST('{0}inf' AS DOUBLE)"
    max_name = 255
    not_nan = "NULLIF({0}, CAST('NaN' AS DOUBLE))"
    number_from = not_nan.format("CAST({0} AS DOUBLE)")
    # A BOOLEAN cannot be cast to a DOUBLE, and a DOUBLE's text lacks digits. A VARIANT can hold either.
    flag_from = number_from.format(
        "CASE WHEN IS_BOOLEAN(TO_VARIANT({0})) THEN TO_VARIANT(IFF(AS_BOOLEAN(TO_VARIANT({0})), 1, 0))"
        " ELSE TO_VARIANT({0}) END"
    )
    seconds_from = seconds_from_microseconds("DATE_PART(EPOCH_MICROSECOND, {0})", "DOUBLE")
    text_from = "COLLATE(CAST({0} AS VARCHAR), '')"

    def name_key(self, name: str) -> bytes:
        return name.encode()

    def _fraction(self, number: float) -> str:
        """A bare literal is a NUMBER, of at most 38 digits."""
        return f"CAST('{float(number)!r}' AS DOUBLE)"

    def moment(self, moment: dt.date) -> str:
        if not isinstance(moment, dt.datetime):
            return super().moment(moment)
        return f"CAST('{moment}' AS {'TIMESTAMP_NTZ' if moment.utcoffset() is None else 'TIMESTAMP_TZ'})"
