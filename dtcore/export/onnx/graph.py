"""An ONNX graph, built one operator at a time."""

import itertools
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from onnx import ModelProto, helper, numpy_helper

from dtcore.export.names import Names

OPSETS = {"": 20, "ai.onnx.ml": 5}
"""The first with RegexFullMatch, and the first with trees of doubles."""
_IR_VERSION = 10
_FOR_LEARNING = ("LabelEncoder", "TreeEnsemble")


class Graph:
    """A tensor is known by its name. An argument that is not a name is a constant."""

    def __init__(self, taken: Iterable[str]) -> None:
        """No tensor of its own gets a name that is `taken`."""
        self.model = ModelProto(ir_version=_IR_VERSION, producer_name="dtcore")
        self.model.opset_import.extend(helper.make_opsetid(*pair) for pair in OPSETS.items())
        self._graph, self._taken = self.model.graph, set(taken)
        self._graph.name = "dtcore"
        self._names = (name for at in itertools.count() if (name := f"t{at}") not in self._taken)

    def input(self, name: str, dtype: Any, shape: Sequence[str | int]) -> str:
        self._graph.input.append(helper.make_tensor_value_info(name, element_type(dtype), shape))
        return name

    def output(self, name: str, tensor: str, dtype: Any, shape: Sequence[str | int]) -> None:
        """If an input has that name, the output is `name_2`."""
        name = Names(self._taken).new(name)
        self._graph.node.add(op_type="Identity", input=[tensor], output=[name])
        self._graph.output.append(helper.make_tensor_value_info(name, element_type(dtype), shape))

    def constant(self, values: Any) -> str:
        tensor = numpy_helper.from_array(np.asarray(values), next(self._names))
        self._graph.initializer.append(tensor)
        return str(tensor.name)

    def op(self, operator: str, *inputs: Any, name: str = "", **attributes: Any) -> str:
        return self.several(operator, 1, *inputs, name=name, **attributes)[0]

    def several(
        self, operator: str, n_outputs: int, *inputs: Any, name: str = "", **attributes: Any
    ) -> list[str]:
        """An operator's outputs. An attribute that is an array becomes a tensor."""
        node = self._graph.node.add(
            op_type=operator,
            name=name and f"{name} ({next(self._names)})",
            domain="ai.onnx.ml" if operator in _FOR_LEARNING else "",
            input=[each if isinstance(each, str) else self.constant(each) for each in inputs],
            output=list(itertools.islice(self._names, n_outputs)),
        )
        for key, value in attributes.items():
            if isinstance(value, list) and type(value[0]) is int:  # The helper would check each one's type.
                node.attribute.add(name=key, type="INTS", ints=value)
            elif value is not None:
                value = numpy_helper.from_array(value) if isinstance(value, np.ndarray) else value
                node.attribute.append(helper.make_attribute(key, value))
        return list(node.output)

    def columns(self, table: str, positions: Any) -> str:
        """table[:, positions]"""
        return self.op("Gather", table, np.asarray(positions, np.int64), axis=1)

    def cast(self, tensor: str, dtype: Any) -> str:
        return self.op("Cast", tensor, to=element_type(dtype))


def element_type(dtype: Any) -> int:
    return int(helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))


def text(value: str) -> Any:
    """A constant, which a bare string is not."""
    return np.array(value, object)
