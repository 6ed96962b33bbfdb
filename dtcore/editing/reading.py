"""From a test in words, as a tree prints its branches, to one that the engine can make. Nothing is evaluated."""

import functools
import math
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from dtcore.data import Column, Dataset, encode_target
from dtcore.data.matching import NO_MATCH, Matcher
from dtcore.data.precision import DOUBLE, clear_of_both_readings, for_stored_values, narrowed
from dtcore.errors import DataError, suggest
from dtcore.export.wording import value_text
from dtcore.tree.conditions import Condition
from dtcore.tree.terms import Term

EXAMPLES = "'age <= 40', '20 < age <= 40', 'colour in {red, blue}', 'age is missing' or '2 * age - debt <= 5'"

_SIGN = re.compile(
    r"(?i)<=|>=|!=|==|[<>=≤≥≠]|\b(?:not\s+)?in(?=\s*[{\[(])|\bis(?=\s+(?:not\s+)?(?:missing|known)\s*$)"
)
_SPELLINGS = {"≤": "<=", "≥": ">=", "≠": "!=", "==": "="}
_REVERSED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_OR_MISSING = re.compile(r"(?i)\s*(?:\(or missing\)|\bor missing)$")
_SECOND_BOUND = re.compile(r"(?i)(.+?)\s+and\s+(<=|<|≤)(.+)")
_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?"
EACH_VALUE = "*"


class Branch(NamedTuple):
    """One branch of a typed test. With an empty condition, it is for the rows without a value."""

    position: int
    condition: Condition
    takes_missing: bool = False
    each_value: bool = False
    """It stands for a branch for each category."""


class Reader:
    def __init__(self, dataset: Dataset) -> None:
        self._columns, self._left_out = dataset.table.columns, dataset.left_out
        self._names = _Words(dataset.table.names)
        self._values = functools.cache(lambda position: _Words(self._columns[position].categories))

    def column(self, text: str) -> int | None:
        """The position of the column that this text names."""
        return self._names.find(text)

    def branches(self, text: str) -> list[Branch]:
        """One branch, or several with `|` between them. A name or a category may hold that sign too."""
        if "|" in text and self._can_read(text):
            return [self.branch(text)]
        found: list[Branch] = []
        start, fault = "", None
        for piece in text.split("|"):
            try:
                found.append(self.branch(start + piece))
                start, fault = "", None
            except DataError as error:
                if fault and self._can_read(piece):  # the next branch has begun, so the last one was at fault
                    break
                start, fault = f"{start}{piece}|", fault or error
        if fault:
            raise fault
        return found

    def _can_read(self, text: str) -> bool:
        try:
            return bool(self.branch(text))
        except DataError:
            return False

    def branch(self, text: str) -> Branch:
        text = text.strip()
        try:
            return self._branch(text)
        except DataError:
            if not (mark := _OR_MISSING.search(text)):
                raise
        return self._branch(text[: mark.start()])._replace(takes_missing=True)

    def _branch(self, text: str) -> Branch:
        """Any sign may be part of a name or a value, so each is tried in turn."""
        signs, faults = list(_SIGN.finditer(text)), []
        for attempt in (self._plain, self._between, self._linear):
            for sign in signs:
                try:
                    if found := attempt(text[: sign.start()], _spelt(sign[0]), text[sign.end() :].strip()):
                        return found
                except DataError as fault:
                    faults.append(fault)
        if faults:
            raise faults[0]
        is_between = len(signs) == 2 and all(_spelt(sign[0]) in _REVERSED for sign in signs)
        name = (
            text[signs[0].end() : signs[1].start()]
            if is_between
            else text[: signs[0].start()]
            if signs
            else text
        )
        raise self._no_column(name.strip(), text, has_sign=bool(signs))

    def _no_column(self, name: str, text: str, *, has_sign: bool) -> DataError:
        if name in self._left_out:
            advice = "To test it, name it in categorical= when you start from a recipe."
            return DataError(f"The column {name!r} was left out ({self._left_out[name]}). {advice}")
        hint = suggest(name, (column.name for column in self._columns))
        if name and (has_sign or hint.startswith("Did")):
            return DataError(f"There is no column {name!r} to test. {hint}")
        return DataError(f"Cannot read the test {text!r}. Write a column's name, or a test like {EXAMPLES}.")

    def _plain(self, left: str, sign: str, right: str) -> Branch | None:
        """`age <= 40`, `age > 20 and <= 40`, `colour in {red, blue}`, `age is missing`."""
        if (position := self.column(left)) is None:
            return None
        column = self._columns[position]
        if sign == "is":
            is_missing = right.lower().endswith("missing") != right.lower().startswith("not")
            return Branch(position, Condition(column, codes=() if is_missing else None))
        if sign in _REVERSED:
            if re.search(r"(?i)\s(and|or)\s+[^<≤\s].*[<>=]", right) and column.kind == "numeric":
                raise DataError(
                    "A test is about one column, or one sum. Split again for another, or write 20 < age <= 40."
                )
            if sign[0] == ">" and (both := _SECOND_BOUND.fullmatch(right)):
                return Branch(
                    position, _side(column, sign, both[1]) & _side(column, _spelt(both[2]), both[3])
                )
            return Branch(position, _side(column, sign, right))
        if column.kind == "ordinal" and sign == "=":
            return Branch(position, _side(column, ">=", right) & _side(column, "<=", right))
        if column.kind != "categorical":
            raise DataError(
                f"The column {column.name!r} has an order, so test it with <= or >, not with {sign}."
            )
        values = self._values(position)
        if sign == "=" and right == EACH_VALUE and values.find(right) is None:
            return Branch(position, Condition(column), each_value=True)
        codes = _members(column, values, right) if sign.endswith("in") else [_code(column, values, right)]
        return Branch(
            position, Condition(column, codes=tuple(sorted(set(codes))), negated=sign in ("!=", "not in"))
        )

    def _between(self, left: str, sign: str, right: str) -> Branch | None:
        """`20 < age <= 40`, and `20 < age`."""
        if sign not in _REVERSED:
            return None
        if (position := self.column(right)) is not None and self.column(left) is None:
            return Branch(position, _side(self._columns[position], _REVERSED[sign], left))
        for second in _SIGN.finditer(right):
            position, other = self.column(right[: second.start()]), _spelt(second[0])
            if position is not None and other[0] == sign[0]:
                column = self._columns[position]
                return Branch(
                    position,
                    _side(column, _REVERSED[sign], left) & _side(column, other, right[second.end() :]),
                )
        return None

    def _linear(self, left: str, sign: str, right: str) -> Branch | None:
        """`0.5 * age - income <= 3`."""
        terms = list(self._terms(left.strip()))
        if not terms or None in terms or self.column(left) is not None:
            return None
        weights: dict[int, float] = {}
        for position, weight in filter(None, terms):
            column = self._columns[position]
            if column.kind != "numeric":
                raise DataError(f"A sum takes only numeric columns, and {column.name!r} is {column.kind}.")
            weights[position] = weights.get(position, 0.0) + weight
        own = tuple(Term(self._columns[at], at, weight) for at, weight in weights.items() if weight)
        if sign not in _REVERSED or not own or not all(map(math.isfinite, weights.values())):
            raise DataError("A sum needs finite weights that are not all 0, and then <= or > and a number.")
        side = _side(Column(left.strip(), "numeric"), sign, right)
        return Branch(own[0].position, Condition(own[0].column, side.above, side.at_most, terms=own))

    def _terms(self, text: str) -> Iterator[tuple[int, float] | None]:
        """Each term's column and weight, and None where the text is no term. A name may hold + or -."""
        start = re.compile(rf"(?i)\s*([+-]?)\s*(?:({_NUMBER})\s*\*)?")
        while text and (lead := start.match(text)):
            rest = text[lead.end() :]
            ends = [len(rest), *(sign.start() for sign in reversed(list(re.finditer("[+-]", rest))))]
            end, position = next(
                ((end, at) for end in ends if (at := self.column(rest[:end])) is not None), (0, None)
            )
            if position is None:
                yield None
                return
            yield position, float(f"{lead[1]}{lead[2] or 1}")
            text = rest[end:]


class _Words:
    """Finds a name or a category as the tree prints it, or as people type it, with or without quotes."""

    def __init__(self, known: Sequence[object]) -> None:
        self._printed, self._matcher = {value_text(one): at for at, one in enumerate(known)}, Matcher(known)

        self.most_commas = max((text.count(",") for text in self._printed), default=0)

    def find(self, text: str) -> int | None:
        text = text.strip()
        bare = text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'`" else text
        found = (self._printed.get(own, self._matcher.find(own)) for own in (text, bare) if text)
        return next((position for position in found if position != NO_MATCH), None)


def _spelt(sign: str) -> str:
    return _SPELLINGS.get(sign) or " ".join(sign.lower().split())


def _code(column: Column, values: _Words, text: str) -> int:
    if (code := values.find(text)) is None:
        hint = suggest(text.strip(), map(str, column.categories))
        raise DataError(f"The column {column.name!r} has no value {text.strip()!r}. {hint}")
    return code


def _members(column: Column, values: _Words, text: str) -> list[int]:
    if text[:1] + text[-1:] not in ("{}", "[]", "()"):
        raise DataError(f"The list {text!r} is not closed. Write one like {{red, blue}}.")
    pieces, codes = text[1:-1].split(","), []
    while pieces:  # a value may hold commas
        is_known = (
            values.find(",".join(pieces[:size])) is not None for size in range(1, values.most_commas + 2)
        )
        size = next((size for size, known in enumerate(is_known, 1) if known), 1)
        codes.append(_code(column, values, ",".join(pieces[:size])))
        del pieces[:size]
    return codes


def _side(column: Column, sign: str, text: str) -> Condition:
    """A tree has only `<=` and `>`, so `< 40` is `<=` the last number, or level, below 40."""
    if column.kind == "categorical":
        raise DataError(
            f"The column {column.name!r} is categorical, so {sign} has no meaning for it. Use = or in."
        )
    is_strict = sign in ("<", ">=")
    if column.kind == "ordinal":
        cut = float(_code(column, _Words(column.categories), text) - is_strict)
    else:
        cuts = encode_target([text.strip().strip("\"'")], column)
        if np.isnan(cuts[0]):
            raise DataError(f"The test of {column.name!r} needs a value after {sign}.")
        if column.bits < DOUBLE and is_strict:  # the narrow float that is written so may be stored lower
            cuts = np.nextafter(narrowed(cuts, column.bits), -np.inf).astype(np.float64)
        elif column.bits < DOUBLE:
            cuts = for_stored_values(cuts, column.bits)
        elif is_strict:
            cuts = np.nextafter(cuts, -np.inf)
        cut = clear_of_both_readings(cuts, column.bits).item()
    return Condition(column, at_most=cut) if sign[0] == "<" else Condition(column, above=cut)
