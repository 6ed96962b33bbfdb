"""A tree or a forest as an ONNX model."""

import json
import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from dtcore.arrays import Floats
from dtcore.atomic import atomic_write
from dtcore.data import label_array
from dtcore.errors import ExportError, import_extra
from dtcore.export.routes import trees_of
from dtcore.tree.decision import CLASS_LEAD, class_scores
from dtcore.tree.model import Model

import_extra("onnx", "onnx")

from dtcore.export.onnx.ensemble import checked_zero  # noqa: E402
from dtcore.export.onnx.graph import Graph  # noqa: E402
from dtcore.export.onnx.inputs import ROWS, read_column  # noqa: E402
from dtcore.export.onnx.shared_rows import mix  # noqa: E402
from dtcore.export.onnx.whole_rows import REFUSAL, find_ends, is_whole  # noqa: E402

if TYPE_CHECKING:
    from dtcore.tree.tree import Tree

MAX_BYTES = 2**31 - 1
"""Protobuf's limit on a message."""


def to_onnx(model: Model, path: str | os.PathLike[str] | None) -> bytes:
    """See `Model.to_onnx`."""
    try:
        proto = _graph(model, trees_of(model, "ONNX")).model
    except UnicodeEncodeError as error:
        raise ExportError(
            f"ONNX cannot hold the text {error.object!r}, which is not valid Unicode."
        ) from None
    if proto.ByteSize() > MAX_BYTES:
        raise ExportError(f"The model would pass ONNX's limit of {MAX_BYTES:,} bytes. Give max_leaves.")
    contents: bytes = proto.SerializeToString()
    if path is not None:
        with atomic_write(path) as file:
            file.write(contents)
    return contents


def _graph(model: Model, trees: Sequence["Tree"]) -> Graph:
    # A lone leaf reads no column, but needs one to tell how many rows there are.
    used = np.flatnonzero(model.columns_used).tolist() or [0][: len(model.columns)]
    names = [model.columns[at].name for at in used]
    if "" in names:
        raise ExportError("ONNX cannot name an input with empty text. Rename that column.")
    graph, features = Graph(names), {position: at for at, position in enumerate(used)}
    read = [read_column(graph, model.columns[at]) for at in used]
    cells = graph.op("Concat", *read, axis=1) if read else graph.constant(np.zeros((1, 1)))
    width = len(model.classes) or model.n_predicted
    whole = [tree for tree in trees if is_whole(tree)]
    ends = iter(find_ends(graph, whole, cells, features) if whole else ())
    total = None
    for tree in trees:
        values = tree.values[:, :width]
        if is_whole(tree):
            own = graph.op("Gather", values, end := next(ends), name=REFUSAL)
        else:
            own = mix(graph, tree, values, cells, features)
        total = graph.op("Add", total, own) if total else own
    mean = graph.op("Div", total, graph.op("Add", checked_zero(graph), float(len(trees))))
    if not model.classes:
        numbers, shape = (graph.columns(mean, 0), [ROWS]) if width == 1 else (mean, [ROWS, width])
        graph.output("prediction", numbers, np.float64, shape)  # type: ignore[arg-type]
        graph.model.metadata_props.add(key="targets", value=json.dumps(model.output_names[:width]))
        return graph
    if model is trees[0] and whole:
        best = graph.op("Gather", trees[0].labels.astype(np.int64), end, name=REFUSAL)
    else:
        best = _decide(graph, mean, width, model.costs)
    classes = _class_array(model.classes)
    graph.output("prediction", graph.op("Gather", classes, best), classes.dtype, [ROWS])
    graph.output("probabilities", mean, np.float64, [ROWS, width])
    graph.model.metadata_props.add(key="classes", value=json.dumps(list(map(str, model.classes))))
    return graph


def _decide(graph: Graph, probabilities: str, n_classes: int, costs: Floats | None) -> str:
    """[row]: `dtcore.tree.decide`. ArgMax would let rounding choose among classes that tie."""
    scores = probabilities
    if costs is not None:
        scores = graph.op("MatMul", probabilities, class_scores(np.eye(n_classes), costs))
    record = graph.columns(scores, 0)
    best = graph.op("Expand", np.int64(0), graph.op("Shape", record))
    for position in range(1, n_classes):
        score = graph.columns(scores, position)
        leads = graph.op("Greater", graph.op("Sub", score, record), CLASS_LEAD)
        best, record = (
            graph.op("Where", leads, np.int64(position), best),
            graph.op("Where", leads, score, record),
        )
    return best


def _class_array(classes: Sequence[Any]) -> Any:
    """Booleans, integers or doubles if the classes are all of that type, and otherwise their texts."""
    array = label_array(classes)
    return np.array(list(map(str, classes)), object) if array.dtype == object else array
