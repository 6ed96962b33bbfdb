"""MySQL and MariaDB. One statement serves both, whatever the session's `sql_mode` and collation."""

import datetime as dt
import re
from collections.abc import Mapping, Sequence

from dtcore.export.sql.writer import NAMED_PARAMETER, Writer, in_utc, storable

_IS_TEXT = "CHARSET({0}) <> 'binary'"
_TEXT = "(CONVERT({0} USING utf8mb4) COLLATE utf8mb4_bin)"
# A cast would read other text as 0, or as the number that it starts with.
_IS_NUMBER = f"NOT {_IS_TEXT} OR {_TEXT} REGEXP '^ *[+-]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][+-]?[0-9]+)? *$'"
_IS_TIME = f"{_TEXT} REGEXP '^[0-9]{{{{4}}}}-[0-9]+-[0-9]+([ T][0-9]+:[0-9]+(:[0-9.]+)?)?$'"
_TIME = "CAST({0} AS DATETIME(6))"
_LAST_OF_TWO_BYTES = "\uffff"


class MySQL(Writer):
    dialect = "mysql"
    layout, sharing = "lateral", "nested"
    double = "DOUBLE"
    infinity, not_nan = "", "{0}"
    max_columns, max_name = 1000, 64
    is_text = _IS_TEXT
    # A FLOAT is written with six digits, and any other type with all that it needs.
    is_single = f"NOT {_IS_TEXT} AND CAST(CONCAT({{0}}) AS DOUBLE) <> CAST({{0}} AS DOUBLE)"
    number_from = f"CASE WHEN {_IS_NUMBER} THEN CAST({{0}} AS DOUBLE) END"
    whole_from = f"CASE WHEN {_IS_NUMBER} THEN CAST({{0}} AS DECIMAL(65, 30)) END"
    seconds_from = (
        f"CASE WHEN {_IS_TIME} THEN"
        f" TIMESTAMPDIFF(SECOND, '1970-01-01', {_TIME} - INTERVAL MICROSECOND({_TIME}) MICROSECOND)"
        f" + MICROSECOND({_TIME}) / 1e6 END"
    )
    # A SELECT has no SIGNAL, but the error for an overflow quotes the expression.
    failure = "EXP(1000 + LENGTH(CONCAT({0}, HEX({1}))))"
    text_from = _TEXT
    subject = "CAST({0} AS BINARY)"
    without_zeros = "TRIM(TRAILING '0' FROM {0})"
    holds_codes = True
    parameter_sign = re.compile(rf"{NAMED_PARAMETER}|[%\\\x00-\x1f]")

    def can_name(self, name: str) -> bool:
        return super().can_name(name) and max(name) <= _LAST_OF_TWO_BYTES and name[-1] not in " \t\n\r\v\f"

    def name_key(self, name: str) -> bytes:
        return name.lower().encode()

    def text(self, text: str) -> str:
        """In hexadecimal if it has a backslash, whose meaning depends on `sql_mode`, or a parameter's sign."""
        if self.parameter_sign.search(storable(text)):
            return f"_utf8mb4 X'{text.encode().hex()}'"
        return "_utf8mb4" * (not text.isascii()) + "'" + text.replace("'", "''") + "'"

    def as_text(self, cell: str, *, is_flag: bool = False) -> str:
        """A BIT would be written as a control character."""
        return super().as_text(f"IF({_IS_TEXT.format(cell)}, {cell}, {cell} + 0)" if is_flag else cell)

    def trim(self, text: str) -> str:
        return f"REGEXP_REPLACE({text}, {self.text('^[[:space:]]+|[[:space:]]+$')}, '')"

    def moment(self, moment: dt.date) -> str:
        return (
            f"CAST('{in_utc(moment)}' AS DATETIME(6))"
            if isinstance(moment, dt.datetime)
            else f"DATE '{moment}'"
        )

    def lateral(self, alias: str, columns: Mapping[str, str]) -> str:
        """MariaDB has no LATERAL, but JSON_TABLE may read the row before it. JSON keeps all of a double's digits."""
        values = ",\n    ".join(columns.values())
        paths = ", ".join(f"{name} DOUBLE PATH '$[{at}]'" for at, name in enumerate(columns))
        return f"CROSS JOIN JSON_TABLE(JSON_ARRAY(\n    {values}\n  ), '$' COLUMNS ({paths})) AS {alias}"

    def pick(self, position: str, numbers: Sequence[str]) -> str:
        return f"ELT(1 + {position}, {', '.join(numbers)})"
