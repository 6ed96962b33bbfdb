"""The model's inputs, and the fields derived from them: cells as `Model.encode` gives them, and sums."""

from collections.abc import Iterable, Mapping
from functools import reduce

import numpy as np

from dtcore.data.table import Column
from dtcore.export.markers import markers_of
from dtcore.export.names import Names
from dtcore.export.pmml.markup import NOT_IN_XML, apply, block, content, element, number, ref, string
from dtcore.export.spellings import check_apart, spellings_of
from dtcore.tree.model import Model

# Without brackets, since pypmml loses the part of a constant that comes before one.
_PADDING = r"(?:\s|\p{Z}|\x1C|\x1D|\x1E|\x1F|\x85)*"
_BETWEEN_PADDING = rf"(?s)\A{_PADDING}(.*?){_PADDING}\z"
_PRIVATE_USE = 0xF0000
"""A character that XML cannot hold is moved up by this much, in the tables and in each input."""


class Derived:
    """The fields that one model works out for itself."""

    def __init__(self, names: Names) -> None:
        self._names, self._elements = names, list[str]()

    def add(self, wanted: str, expression: str, *, is_text: bool = False) -> str:
        name, (optype, kind) = (
            self._names.new(wanted),
            ("categorical", "string") if is_text else ("continuous", "double"),
        )
        self._elements.append(element("DerivedField", expression, name=name, optype=optype, dataType=kind))
        return name

    def element(self) -> str:
        return block("LocalTransformations", self._elements) if self._elements else ""


class Fields:
    def __init__(self, model: Model, names: Names) -> None:
        self.names, self.derived = names, Derived(names)
        self.inputs = {at: model.columns[at] for at in np.flatnonzero(model.columns_used).tolist()}
        self.cells = {
            at: column.name if column.kind == "numeric" else self._code(column)
            for at, column in self.inputs.items()
        }
        """The field that holds each column's number or code, by its position."""

    def declarations(self) -> list[str]:
        return list(map(_declaration, self.inputs.values()))

    def sum_of(self, terms: Iterable[tuple[float, int]]) -> str:
        """A linear test's field, from (weight, column) pairs. They are added in order, as in `predict`."""
        products = (apply("*", number(weight), ref(self.cells[position])) for weight, position in terms)
        return self.derived.add("sum", reduce(lambda left, right: apply("+", left, right), products))

    def _code(self, column: Column) -> str:
        """As in `predict`: exactly, else without padding, else in any case. An unknown text has no code."""
        spellings, given, add = spellings_of(column), ref(column.name), self.derived.add
        check_apart(column, spellings, "PMML")
        unwritable = sorted(set(NOT_IN_XML.findall("".join(spellings.exact))))

        def text_field(role: str, expression: str) -> str:
            for character in unwritable:
                expression = apply(
                    "replace", expression, string(f"\\x{{{ord(character):X}}}"), string(_writable(character))
                )
            return add(
                f"{role}({column.name})", apply("if", apply("isNotMissing", given), expression), is_text=True
            )

        bare = text_field("bare", apply("replace", given, string(_BETWEEN_PADDING), string("$1")))
        subjects = (
            text_field("text", given) if unwritable else column.name,
            bare,
            text_field("lower", apply("lowercase", ref(bare))),
        )
        *firsts, code = (
            _lookup(subject, table) for subject, table in zip(subjects, spellings, strict=True) if table
        )
        for first in reversed(firsts):
            found = ref(add(f"found({column.name})", first))
            code = apply("if", apply("isNotMissing", found), found, code)
        return add(f"code({column.name})", code)


def _writable(text: str) -> str:
    return NOT_IN_XML.sub(lambda found: chr(_PRIVATE_USE + ord(found[0])), text)


def _lookup(field: str, codes: Mapping[str, int]) -> str:
    rows = (
        f"<row><text>{content(_writable(text))}</text><code>{code}</code></row>"
        for text, code in codes.items()
    )
    pair = element("FieldColumnPair", field=field, column="text")
    return element("MapValues", pair, block("InlineTable", rows), outputColumn="code", dataType="double")


def _declaration(column: Column) -> str:
    texts, is_numeric = markers_of(column).texts, column.kind == "numeric"
    gaps = dict.fromkeys(["NaN", *texts] if is_numeric else texts)
    return element(
        "DataField",
        *(element("Value", value=text, property="missing") for text in gaps),
        name=column.name,
        displayName=f"{column.name}, in seconds since 1970-01-01 UTC" if column.time else None,
        optype="continuous" if is_numeric else "categorical",
        dataType="double" if is_numeric else "string",
    )
