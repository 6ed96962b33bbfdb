"""One of the table's columns as the query reads it: cleaned once, with NULL for missing or unknown."""

import contextlib
import datetime as dt
import math
from collections.abc import Sequence
from decimal import Decimal
from functools import cached_property
from typing import Any

import numpy as np

from dtcore.arrays import Floats
from dtcore.data.precision import as_written, narrowed, values_in_doubt
from dtcore.data.scalars import to_number
from dtcore.data.table import Column
from dtcore.export.markers import markers_of
from dtcore.export.spellings import spellings_of
from dtcore.export.sql.writer import ROW, Writer
from dtcore.export.wording import number_text

_CUTS_OF_A_FLAG = {0.0, 0.5, math.inf}
"""A column of zeros and ones is cut at the lower, or midway, or into known and missing."""


def lookup(subject: str, pairs: list[tuple[str, Any]], otherwise: str = "") -> str:
    """A CASE that maps literals to results, and anything else to `otherwise` or NULL."""
    whens = " ".join(f"WHEN {key} THEN {result}" for key, result in pairs)
    return f"CASE {subject} {whens}{otherwise and ' ELSE '}{otherwise} END" if pairs else otherwise


class Input:
    """A cleaned column holds a number, seconds since 1970, a level's position, or a category's literal."""

    def __init__(self, column: Column, thresholds: Floats, writer: Writer, *, in_terms: bool) -> None:
        self._in_terms = in_terms
        self.column, self._thresholds, self._writer = column, thresholds, writer
        self.name = writer.name(f"dtcore_{column.name}" if writer.layout == "excluded" else column.name)
        """In the cleaned row."""
        self.qualified = f"{ROW}.{self.name}"
        self.cell = self.qualified if writer.layout == "lateral" else self.name
        """As short as it can be outside a subquery."""
        kinds = set(map(type, column.categories))
        self._is_time = dt.datetime in kinds and kinds <= {dt.date, dt.datetime}
        self._is_text = not self._is_time and not kinds <= {int, float, Decimal}
        self._is_whole = kinds == {int}
        if column.kind == "numeric":
            is_cut_as_a_flag = set(thresholds.tolist()) <= _CUTS_OF_A_FLAG
            self._may_be_boolean = is_cut_as_a_flag and not column.time
        else:
            self._may_be_boolean = set(column.categories) <= {0, 1}

    @cached_property
    def _literals(self) -> list[str]:
        """[category]"""
        if self._is_text:
            return [self._writer.text(str(value)) for value in self.column.categories]
        if self._is_whole:
            return list(map(str, self.column.categories))
        return [self._writer.number(to_number(value)) for value in self.column.categories]

    @cached_property
    def _cleaned(self) -> list[str]:
        """[category]: what the cleaned column holds for it."""
        keeps_literals = self.column.kind == "categorical" and len(set(self._literals)) == len(self._literals)
        keeps_literals = keeps_literals and not self._writer.holds_codes
        return self._literals if keeps_literals else list(map(str, range(len(self._literals))))

    def read_from(self, table: str) -> str:
        """The expression that cleans it."""
        writer, markers = self._writer, markers_of(self.column)
        cell = f"{table}.{writer.name(self.column.name)}"
        read = self._read(cell)
        for number in markers.numbers:
            read = (
                f"NULLIF({read}, {writer.number(number)})"
                if writer.infinity or math.isfinite(number)
                else read
            )
        if markers.texts:
            text = writer.subject.format(writer.trim(writer.as_text(cell)))
            read = (
                f"CASE WHEN {text} IN ({', '.join(map(writer.key, markers.texts))}) THEN NULL ELSE {read} END"
            )
        return writer.exact.format(read) if self._is_text and self._cleaned is self._literals else read

    def _read(self, cell: str) -> str:
        writer = self._writer
        flag = writer.flag_from.format(cell) if writer.flag_from and self._may_be_boolean else None
        if self.column.kind == "numeric":
            return flag or self._read_number(cell)
        if self._is_text:
            return self._read_text(cell)
        if flag:
            cell = flag
        elif self._is_whole:
            cell = writer.whole_from.format(cell)
        else:
            cell = (writer.seconds_from if self._is_time else writer.number_from).format(cell)
        return lookup(cell, [*zip(self._literals, self._cleaned, strict=True), *self._other_readings()])

    def _read_number(self, cell: str) -> str:
        """A single is read twice only where some threshold lies between its readings."""
        writer = self._writer
        read, in_doubt = writer.measure(cell, self.column), values_in_doubt(self._thresholds, 32)
        if not writer.is_single or self.column.time or not len(in_doubt):
            return read
        # A term needs the very value that `predict` has. A test needs only the same side of each threshold.
        lower = None if self._in_terms else writer.lower_reading(cell)
        return lower or writer.with_singles(cell, read, in_doubt)

    def _other_readings(self) -> list[tuple[str, str]]:
        """As in `predict`, a category such as 0.1 also matches its single, stored or written."""
        fractions = [value for value in self.column.categories if type(value) in (float, Decimal)]
        singles, matcher = narrowed(np.array(fractions, np.float64), 32), self.column.matcher
        return [
            (self._writer.number(reading), self._cleaned[code])
            for reading in dict.fromkeys([*singles.tolist(), *as_written(singles).tolist()])
            if reading not in matcher.exact and (code := matcher.find(reading)) >= 0
        ]

    def _read_text(self, source: str) -> str:
        """As `predict` does: exactly, else without padding, else in any case, if just one category fits."""
        writer, subject = self._writer, self._writer.subject.format
        cell = writer.as_text(source, is_flag=self._may_be_boolean)
        exact, padded, folded = (
            [(writer.key(text), self._cleaned[code]) for text, code in table.items()]
            for table in spellings_of(self.column)
        )
        trimmed = writer.trim(cell)
        loosely = lookup(subject(f"LOWER({trimmed})"), folded, self._by_meaning(source, cell))
        return lookup(subject(cell), exact, lookup(subject(trimmed), padded, loosely))

    def _by_meaning(self, source: str, cell: str) -> str:
        """Matches a stored number or boolean, whose text is `cell`, with the category that spells it."""
        writer, subject = self._writer, self._writer.subject.format
        meanings = [(text, self._cleaned[code]) for text, code in self._meanings().items()]
        if not meanings or not writer.is_text:
            return ""
        # A DECIMAL column writes 2.5 as 2.50, and 1 as 1.00.
        stems = [
            (writer.key(text.rstrip("0")), to) for text, to in meanings if "." in text and "e" not in text
        ]
        by_stem = lookup(subject(writer.without_zeros.format(cell)), stems)
        found = lookup(subject(cell), [(writer.key(text), to) for text, to in meanings], by_stem)
        return f"CASE WHEN NOT {writer.is_text.format(source)} THEN {found} END"

    def _meanings(self) -> dict[str, int]:
        """The code for each way that a database prints a number or a boolean which some category spells."""
        numbers = {0.0: ["false"], 1.0: ["true"]}
        for value in self.column.categories:
            with contextlib.suppress(TypeError, ValueError, OverflowError):
                numbers.setdefault(float(value), [])
        return {
            text: code
            for number, words in numbers.items()
            if (code := self.column.matcher.find(number)) >= 0
            for text in (repr(number), number_text(number), *words)
        }

    def encoded(self) -> str:
        """The cleaned column as `Tree.encode` has it: a category becomes its code."""
        if self._cleaned is not self._literals:
            return self.qualified
        return lookup(self.qualified, [(cleaned, code) for code, cleaned in enumerate(self._cleaned)])

    def is_one_of(self, codes: Sequence[int], *, negated: bool = False, qualified: bool = False) -> str:
        """Whether it holds one of these categories; NULL if it is missing."""
        cell, literals = self.qualified if qualified else self.cell, [self._cleaned[code] for code in codes]
        if len(literals) == 1:
            return f"{cell} {'<>' if negated else '='} {literals[0]}"
        return f"{cell} {'NOT IN' if negated else 'IN'} ({', '.join(literals)})"
