"""Writing an ONNX graph one operation at a time."""

from typing import Any, NamedTuple

import numpy as np

from featfw import Array

MICROSOFT = "com.microsoft"
"""The domain of ONNX Runtime's own operations."""

_OPSET, _IR_VERSION = 20, 9
_LARGEST_BYTE = 127


class Linear(NamedTuple):
    """The map x ↦ weight·x + bias."""

    weight: Array
    bias: Array

    def after(self, first: Linear) -> Linear:
        """Return the one map that does `first` and then this."""
        return Linear(self.weight @ first.weight, self.weight @ first.bias + self.bias)

    def times(self, factors: Array) -> Linear:
        """Return this map with each output multiplied by its factor."""
        return Linear(self.weight * factors[:, None], self.bias * factors)


def side_by_side(*maps: Linear) -> Linear:
    """Return the map whose output is those of several, joined."""
    return Linear(*map(np.concatenate, zip(*maps, strict=True)))


class Graph:
    """A network with one input and one output. Values within it go by name."""

    INPUT = "input"

    def __init__(self, shape: tuple[int, ...], dtype: type[np.generic]) -> None:
        from onnx import helper

        element = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        source = helper.make_tensor_value_info(self.INPUT, element, shape)
        self._model = helper.make_model(
            helper.make_graph([], "network", [source], []),
            opset_imports=[helper.make_opsetid("", _OPSET), helper.make_opsetid(MICROSOFT, 1)],
            ir_version=_IR_VERSION,
        )

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        """Add an operation, and return its output. An input that is no name is a constant."""
        return self._node(kind, inputs, 1, attributes)[0]

    def split(self, value: str, parts: int) -> list[str]:
        """Cut the last axis into equal parts."""
        return self._node("Split", (value,), parts, {"axis": -1, "num_outputs": parts})

    def linear(self, value: str, linear: Linear, *, int8: bool = False) -> str:
        """Apply a map along the last axis.

        With `int8`, the weights of each output are rounded to 255 levels of their own. The value
        is rounded to 256 levels between its least and its greatest element, as the network runs.
        """
        weight, bias = linear
        if not int8:
            return self.op("Add", self.op("MatMul", value, weight.T), bias)
        steps = np.maximum(abs(weight).max(axis=1), 1e-30) / _LARGEST_BYTE
        levels, zeros = np.rint(weight.T / steps).astype(np.int8), np.zeros(len(steps), np.int8)
        return self.op("DynamicQuantizeMatMul", value, levels, steps, zeros, bias, domain=MICROSOFT)

    def finish(self, output: str) -> bytes:
        """Return the ONNX file of the network that computes this value."""
        from onnx import TensorProto, helper

        result = helper.make_tensor_value_info(output, TensorProto.FLOAT, None)
        self._model.graph.output.append(result)
        return bytes(self._model.SerializeToString())

    def _node(
        self, kind: str, inputs: tuple[Any, ...], outputs: int, attributes: dict[str, Any]
    ) -> list[str]:
        from onnx import helper

        nodes = self._model.graph.node
        given = [item if isinstance(item, str) else self._constant(item) for item in inputs]
        made = [f"{kind}{len(nodes)}.{position}" for position in range(outputs)]
        nodes.append(helper.make_node(kind, given, made, **attributes))
        return made

    def _constant(self, value: Any) -> str:
        from onnx import numpy_helper

        constants, array = self._model.graph.initializer, np.asarray(value)
        name = f"constant{len(constants)}"
        array = array.astype(np.float32) if array.dtype.kind == "f" else array
        constants.append(numpy_helper.from_array(array, name))
        return name
