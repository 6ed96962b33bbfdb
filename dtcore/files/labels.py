"""Columns of labels: their missing markers, their slips of spelling, and their match with a tree's."""

import re
import unicodedata
from functools import partial
from itertools import filterfalse
from typing import Any

from dtcore.data.matching import NO_MATCH
from dtcore.data.table import Column
from dtcore.data.values import Coded
from dtcore.files.context import ReadContext
from dtcore.files.grid import respelled, without
from dtcore.files.options import CATEGORICAL, MISSING

_FREE_TEXT_VALUES = 100
"""Among more values than this, most of them in one row only, letter case may differ by chance."""
_DASHES = frozenset({"-", "--", "–", "—", "——", "−", "－"})
_is_integer = re.compile(r"0|-?[1-9][0-9]{0,17}").fullmatch
_is_code = re.compile("[A-Z]{2,5}").fullmatch
_is_region = re.compile("(?!NO|OK|ON|UP|HI|LO)[A-Z]{2}|APAC|EMEA|LATAM").fullmatch


def without_missing(context: ReadContext, coded: Coded, name: str, model: Column | None) -> Coded:
    missing = set(context.options.missing_texts).intersection(coded.categories)
    if model:
        missing.difference_update(model.matcher.exact)
    elif context.options.given_missing is None:
        others, anywhere = (
            partial(filterfalse, missing.__contains__, coded.categories),
            context.survey.anywhere,
        )
        are_codes = not anywhere(("no codes", name), not all(map(_is_code, others())))
        if are_codes and anywhere(("regions", name), any(map(_is_region, others()))) and "NA" in missing:
            missing.remove("NA")
            context.notes.append(f"Kept NA in {name!r} as a code like EU; {MISSING} overrides that.")
    return without(coded, missing)


def checked_labels(context: ReadContext, coded: Coded, name: str) -> Coded:
    texts = coded.categories
    if context.options.like or (len(texts) > _FREE_TEXT_VALUES and 2 * len(texts) > len(coded)):
        return coded
    # Books print a dash for no value. Beside another sign, such as +, it is plainly a label.
    dashes = [at for at, text in enumerate(texts) if text in _DASHES and context.options.missing is None]
    if dashes and 0 < sum(any(map(str.isalnum, text)) for text in texts) == len(texts) - len(dashes):
        cure = f"List it in {MISSING}, or keep it with {CATEGORICAL}."
        raise context.error(coded, dashes, name, f"may be a label, or mean no value. {cure}")
    spellings: dict[str, int] = {}
    for position, text in enumerate(texts):
        if (other := spellings.setdefault(_folded(text), position)) != position:
            rare, common = sorted((other, position), key=lambda code: int((coded.codes == code).sum()))
            slip = f"differs from {texts[common]!r} only in letter case, width or a final period"
            cure = f"Spell them alike, or keep both with {CATEGORICAL}."
            raise context.error(coded, [rare], name, f"{slip}. {cure}")
    return coded


def as_typed(coded: Coded, model: Column | None) -> Coded:
    """Labels as they are written. Those that are all plain integers become integers, and so sort as such."""
    texts = coded.categories
    if model and any(isinstance(value, str) for value in model.categories):
        if not (unknown := {text for text in texts if model.matcher.find(text) == NO_MATCH}):
            return coded
        spellings: dict[str, Any] = {}
        for value in map(str, model.categories):
            spellings[_folded(value)] = None if _folded(value) in spellings else value
        return respelled(
            coded, [(text in unknown and spellings.get(_folded(text))) or text for text in texts]
        )
    return respelled(coded, list(map(int, texts))) if all(map(_is_integer, texts)) else coded


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().removesuffix(".")
