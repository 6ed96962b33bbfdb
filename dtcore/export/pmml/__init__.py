"""A tree or a forest as PMML 4.4.

Where PMML's own TreeModel, or an average of them, gives the answer, the document is just that. Otherwise it is a
chain, whose last model works the answer out from the numbers that the others give.
"""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from dtcore.atomic import atomic_write
from dtcore.errors import ExportError
from dtcore.export.names import Names
from dtcore.export.pmml.fields import Derived, Fields
from dtcore.export.pmml.markup import apply, block, element, number, ref, schema, total, weighted_total
from dtcore.export.pmml.predicates import ALWAYS, Predicates
from dtcore.export.pmml.shared_rows import SharedRows
from dtcore.export.pmml.whole_rows import Scores, nodes
from dtcore.export.routes import shares_rows, trees_of
from dtcore.export.wording import prediction_names
from dtcore.tree.decision import CLASS_LEAD, class_scores
from dtcore.tree.model import Model

if TYPE_CHECKING:
    from dtcore.tree.tree import Tree

_START = '<?xml version="1.0" encoding="UTF-8"?>\n'
_NUMBER = {"optype": "continuous", "dataType": "double"}


def to_pmml(model: Model, path: str | os.PathLike[str] | None) -> str:
    """See `Model.to_pmml`."""
    text = _Document(model, trees_of(model, "PMML")).text()
    if path is not None:
        with atomic_write(path) as file:
            file.write(text.encode())
    return text


class _Document:
    def __init__(self, model: Model, trees: Sequence["Tree"]) -> None:
        self._model, self._trees = model, trees
        self._class_type, self._classes = _class_values(model.classes)
        self._function = "classification" if model.classes else "regression"
        inputs = [
            column.name for column, is_used in zip(model.columns, model.columns_used, strict=True) if is_used
        ]
        if "" in inputs:
            raise ExportError("PMML cannot name a field with empty text. Rename that column.")
        for text, count in Counter(self._classes).items():
            if count > 1:
                raise ExportError(
                    f"Two classes are both {text!r} in PMML. Give the target's values one type."
                )
        self._names = Names(inputs)
        self._predictions = list(map(self._names.new, prediction_names(model)))
        self._probabilities = [self._names.new(f"probability({label})") for label in model.classes]
        target = model.outputs[0] if model.n_predicted > 1 else model.target.name
        self._target = self._names.new(target or "target")
        self._fields, self._schema = Fields(model, self._names), schema(inputs, self._target)

    def text(self) -> str:
        model = self._model_element()
        values = (element("Value", value=value) for value in self._classes)
        target = element("DataField", *values, name=self._target, **self._target_type())
        parts = [
            element("Header", element("Application", name="dtcore")),
            block("DataDictionary", [*self._fields.declarations(), target]),
            model,
        ]
        return _START + block("PMML", parts, xmlns="http://www.dmg.org/PMML-4_4", version="4.4") + "\n"

    def _target_type(self) -> dict[str, str]:
        return {"optype": "categorical", "dataType": self._class_type} if self._classes else _NUMBER

    def _model_element(self) -> str:
        model, derived = self._model, Derived(self._names)
        is_whole = all(tree.slopes is None and not shares_rows(tree) for tree in self._trees)
        # An average of probabilities knows neither the costs, nor which of the classes that tie comes first.
        if is_whole and model.n_predicted == 1 and (model is self._trees[0] or not model.classes):
            outputs = [self._prediction(), *self._probability_outputs(self._probabilities)]
            tag, body, _ = self._mean_of_trees(0)
            return self._outermost(tag, element("Output", *outputs), body)
        if is_whole:
            models, read = self._means()
            numbers, refused = list(map(ref, read)), []
        else:
            shared, size = SharedRows(self._fields, derived), number(len(self._trees))
            by_tree = [shared.outputs(tree, len(self._classes) or model.n_predicted) for tree in self._trees]
            numbers = [apply("/", total(own), size) for own in zip(*by_tree, strict=True)]
            models, read, refused = shared.models, list(shared.read), shared.refused
        if refused:
            is_taken = apply("equal", ref(derived.add("refused", total(refused))), number(0.0))
            numbers = [apply("if", is_taken, each) for each in numbers]
        results = [derived.add("result", each) for each in numbers]
        last = (self._last_for_classes if self._classes else self._last_for_numbers)(results, read, derived)
        return self._outermost("MiningModel", "", _segmentation("modelChain", [*models, last]))

    def _outermost(self, tag: str, output: str, body: str) -> str:
        return block(
            tag, [self._schema, output, self._fields.derived.element(), body], functionName=self._function
        )

    def _mean_of_trees(self, output: int) -> tuple[str, str, Iterable[str]]:
        """The tag and the body of a model for the probabilities or one number, and the fields that it reads."""
        roots, read = [], dict[str, None]()
        for tree in self._trees:
            predicates = Predicates(tree, self._fields)
            roots.append((nodes(tree, predicates, Scores(tree, self._classes, output)), predicates.read))
            read |= predicates.read
        if self._model is self._trees[0]:
            return "TreeModel", roots[0][0], read
        target = self._target if self._classes else None
        members = (
            block("TreeModel", [schema(own, target), root], functionName=self._function)
            for root, own in roots
        )
        return "MiningModel", _segmentation("average", members), read

    def _means(self) -> tuple[list[str], list[str]]:
        """The first models of a chain, and the fields that they give: each probability, or each target."""
        names = [self._names.new("mean") for _ in range(len(self._classes) or self._model.n_predicted)]
        if self._classes:
            outputs = [self._probability_outputs(names, isFinalResult="false")]
        else:
            outputs = [
                [element("OutputField", name=name, **_NUMBER, isFinalResult="false")] for name in names
            ]
        models, target = [], self._target if self._classes else None
        for position, own in enumerate(outputs):
            tag, body, read = self._mean_of_trees(position)
            models.append(
                block(tag, [schema(read, target), element("Output", *own), body], functionName=self._function)
            )
        return models, names

    def _last_for_classes(self, probabilities: list[str], read: list[str], derived: Derived) -> str:
        best = _decide(list(map(ref, probabilities)), self._model.costs, derived.add)
        outputs = [self._prediction(), *map(_copy, self._probabilities, probabilities)]
        choices = (
            element(
                "Node", element("SimplePredicate", field=best, operator="equal", value=position), score=value
            )
            for position, value in enumerate(self._classes)
        )
        parts = (
            schema(read, self._target),
            element("Output", *outputs),
            derived.element(),
            block("Node", [ALWAYS, *choices]),
        )
        return block("TreeModel", parts, functionName="classification")

    def _last_for_numbers(self, numbers: list[str], read: list[str], derived: Derived) -> str:
        """The target is the first of them."""
        table = element(
            "RegressionTable", element("NumericPredictor", name=numbers[0], coefficient=1), intercept=0
        )
        outputs = element("Output", *map(_copy, self._predictions, numbers))
        return block(
            "RegressionModel",
            [schema(read, self._target), outputs, derived.element(), table],
            functionName="regression",
        )

    def _prediction(self) -> str:
        return element(
            "OutputField", name=self._predictions[0], **self._target_type(), feature="predictedValue"
        )

    def _probability_outputs(self, names: Sequence[str], **attributes: str) -> list[str]:
        return [
            element("OutputField", name=name, **_NUMBER, feature="probability", value=value, **attributes)
            for name, value in zip(names, self._classes, strict=True)
        ]


def _copy(name: str, field: str) -> str:
    return element("OutputField", ref(field), name=name, **_NUMBER, feature="transformedValue")


def _segmentation(method: str, models: Iterable[str]) -> str:
    segments = (element("Segment", ALWAYS, model, id=position) for position, model in enumerate(models))
    return block(
        "Segmentation", segments, multipleModelMethod=method, missingPredictionTreatment="returnMissing"
    )


def _decide(probabilities: list[str], costs: Any, add: Callable[[str, str], str]) -> str:
    """`dtcore.tree.decide`: the field with the position of the class. It has none if the probabilities have none."""
    scores = probabilities
    if costs is not None:
        by_class = class_scores(np.eye(len(costs)), costs).T.tolist()
        scores = [ref(add("score", weighted_total(probabilities, factors))) for factors in by_class]
    best, record = number(0.0), scores[0]
    for position, score in enumerate(scores[1:], 1):
        leads = apply("greaterThan", apply("-", score, record), number(CLASS_LEAD))
        best = ref(add("best", apply("if", leads, number(position), best)))
        record = ref(add("record", apply("if", leads, score, record)))
    return add("class", apply("if", apply("isNotMissing", probabilities[0]), best))


def _class_values(classes: Sequence[Any]) -> tuple[str, list[str]]:
    """The classes' type and their values: their own type if they share one that PMML has, and otherwise text."""
    kinds, texts = set(map(type, classes)), list(map(str, classes))
    if kinds == {bool}:
        return "boolean", list(map(str.lower, texts))
    if kinds == {int} and all(abs(label) < 2**31 for label in classes):
        return "integer", texts
    return "double" if kinds == {float} and np.isfinite(classes).all() else "string", texts
