"""From the graph's inputs to cells as `Model.encode` gives them: numbers and codes, with NaN for missing."""

import re
from collections.abc import Iterator
from functools import cache, reduce

import numpy as np

from dtcore.data.table import Column
from dtcore.export.markers import markers_of
from dtcore.export.onnx.graph import Graph, text
from dtcore.export.spellings import Spellings, check_apart, spellings_of

ROWS = "rows"
_NOT_FOUND = -1.0
_PATTERN_CHARACTERS = 20_000
"""Of the texts in one regular expression. RE2 refuses a much larger one."""


def read_column(graph: Graph, column: Column) -> str:
    """[row, 1]"""
    markers = markers_of(column)
    if column.kind == "numeric":
        cells = graph.input(column.name, np.float64, [ROWS, 1])
        for number in markers.numbers:
            cells = graph.op("Where", graph.op("Equal", cells, number), np.nan, cells)
        return cells
    texts, spellings = graph.input(column.name, object, [ROWS, 1]), spellings_of(column)
    check_apart(column, spellings, "ONNX")
    exact = spellings.exact | dict.fromkeys(["", *markers.texts], np.nan)
    codes = graph.op(
        "LabelEncoder",
        texts,
        keys_tensor=np.array(list(exact), object),
        values_tensor=np.array(list(exact.values()), np.float64),
        default_tensor=np.array([_NOT_FOUND]),
    )
    is_new = graph.op("Equal", codes, _NOT_FOUND)
    new_texts = graph.op("Where", is_new, texts, text(""))
    return graph.op("Where", is_new, _match_loosely(graph, new_texts, spellings), codes)


def _match_loosely(graph: Graph, texts: str, spellings: Spellings) -> str:
    """The code of each text, whatever its padding and case, or NaN.

    ONNX cannot trim text, and changes case by the machine's locale. But it has regular expressions. The texts of
    a group are numbered from 1, and one expression for each bit of that number matches the texts that have it.
    """
    patterns: dict[int, list[str]] = {}
    for table, flags in (spellings.padded, ""), (spellings.folded, "i"):
        for spelling, code in table.items():
            patterns.setdefault(code, []).append(f"(?{flags}:{_escaped(spelling)})")
    found = graph.constant(np.nan)
    for group in _groups({code: "|".join(own) for code, own in patterns.items()}):
        bits = []
        for bit in (1 << place for place in range(len(group).bit_length())):
            either = "|".join(pattern for number, pattern in enumerate(group.values(), 1) if number & bit)
            matches = graph.op("RegexFullMatch", texts, pattern=f"{_padding()}(?:{either}){_padding()}")
            bits.append(graph.op("Where", matches, np.int64(bit), np.int64(0)))
        number = reduce(lambda left, right: graph.op("Add", left, right), bits)
        codes = graph.op("Gather", np.array([np.nan, *group]), number)
        found = graph.op("Where", graph.op("IsNaN", codes), found, codes)
    return found


def _groups(patterns: dict[int, str]) -> Iterator[dict[int, str]]:
    group, size = {}, 0
    for code, pattern in patterns.items():
        if len(pattern) > _PATTERN_CHARACTERS:
            continue  # A page of text matches only as it is.
        group[code], size = pattern, size + len(pattern)
        if size > _PATTERN_CHARACTERS:
            yield group
            group, size = {}, 0
    if group:
        yield group


def _escaped(words: str) -> str:
    return re.sub(r"[^0-9A-Za-z]", lambda sign: f"\\x{{{ord(sign[0]):x}}}", words)


@cache
def _padding() -> str:
    """What `str.strip` takes off. None of it is beyond the ideographic space."""
    return f"[{_escaped(''.join(filter(str.isspace, map(chr, range(0x3001)))))}]*"
