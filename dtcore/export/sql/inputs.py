"""One of the table's columns as the query reads it: cleaned once, with NULL for missing or unknown."""

import contextlib
import datetime as dt
import math
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from functools import cached_property
from typing import Any

import numpy as np

from dtcore.arrays import Floats
from dtcore.data.precision import as_written, narrowed, values_in_doubt
from dtcore.data.scalars import to_number
from dtcore.data.table import Column
from dtcore.export.sql.dialects import Writer
from dtcore.export.wording import number_text

_TRUTH_SPELLINGS = {False: ("0", "0.0"), True: ("1", "1.0")}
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
        self.name = writer.name(column.name)
        kinds = set(map(type, column.categories))
        self._is_time = dt.datetime in kinds and kinds <= {dt.date, dt.datetime}
        self._is_text = not self._is_time and not kinds <= {int, float, Decimal}
        self._is_whole = kinds == {int}
        if column.kind == "numeric":
            is_cut_as_a_flag = set(thresholds.tolist()) <= _CUTS_OF_A_FLAG
            self._may_be_boolean = is_cut_as_a_flag and not column.time and not in_terms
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
        return self._literals if keeps_literals else list(map(str, range(len(self._literals))))

    def read_from(self, table: str) -> str:
        """The expression that cleans it."""
        cell, writer = f"{table}.{self.name}", self._writer
        flag = writer.flag_from.format(cell) if writer.flag_from and self._may_be_boolean else None
        if self.column.kind == "numeric":
            return flag or self._read_number(cell)
        if self._is_text:
            text = self._read_text(cell)
            return writer.exactly(text) if self._cleaned is self._literals else text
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
        if (
            writer.is_single
            and not self.column.time
            and len(in_doubt := values_in_doubt(self._thresholds, 32))
        ):
            return writer.reading_for_terms(cell, in_doubt) if self._in_terms else writer.lower_reading(cell)
        return writer.measure(cell, self.column)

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
        write, categories = self._writer.text, self.column.categories
        cell = self._writer.exactly(f"CAST({source} AS TEXT)")
        bare = [str(value).strip() for value in categories]
        n_bare, n_folded = Counter(bare), Counter(map(str.casefold, bare))
        padded, folded = [], []
        for value, text, cleaned in zip(categories, bare, self._cleaned, strict=True):
            if n_folded[text.casefold()] == 1:
                others = _TRUTH_SPELLINGS[value] if type(value) is bool else ()
                folded += [(write(spelling), cleaned) for spelling in (text.lower(), *others)]
                if not text.isascii():  # SQLite's LOWER changes only ASCII, so the usual cases are listed
                    cases = dict.fromkeys([text, text.upper(), text.title(), text.capitalize()])
                    padded += [(write(case), cleaned) for case in cases if case.casefold() == text.casefold()]
            elif n_bare[text] == 1:
                padded.append((write(text), cleaned))
        trimmed = self._writer.trim(cell)
        meanings = [(text, self._cleaned[code]) for text, code in self._meanings().items()]
        # A DECIMAL column writes 2.5 as 2.50, and 1 as 1.00.
        stems = [(write(text.rstrip("0")), to) for text, to in meanings if "." in text and "e" not in text]
        by_meaning = lookup(
            cell, [(write(text), to) for text, to in meanings], lookup(f"RTRIM({cell}, '0')", stems)
        )
        by_meaning = (
            by_meaning and f"CASE WHEN NOT {self._writer.is_text.format(source)} THEN {by_meaning} END"
        )
        loosely = lookup(trimmed, padded, lookup(f"LOWER({trimmed})", folded, by_meaning))
        return lookup(cell, list(zip(self._literals, self._cleaned, strict=True)), loosely)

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

    def number_from(self, row: str) -> str:
        """The cleaned column as `Tree.encode` has it: a category becomes its code."""
        cell = f"{row}.{self.name}"
        if self.column.kind != "categorical":
            return cell
        return lookup(cell, [(cleaned, code) for code, cleaned in enumerate(self._cleaned)])

    def is_one_of(self, codes: Sequence[int], *, negated: bool = False, row: str = "") -> str:
        """Whether it holds one of these categories; NULL if it is missing. `row` qualifies its name."""
        cell, literals = f"{row}{row and '.'}{self.name}", [self._cleaned[code] for code in codes]
        if len(literals) == 1:
            return f"{cell} {'<>' if negated else '='} {literals[0]}"
        return f"{cell} {'NOT IN' if negated else 'IN'} ({', '.join(literals)})"
