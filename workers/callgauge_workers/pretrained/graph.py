"""Writing an ONNX graph around weights that their makers publish without one."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from onnx import helper, numpy_helper

RUNTIME_OPERATORS = "com.microsoft"
"""The domain of the operators that ONNX Runtime adds to the standard's."""
_OPERATOR_SETS = {"": 20, RUNTIME_OPERATORS: 1}
_FILE_FORMAT = 9


class Graph:
    """Collects operators. A value in the graph is known by its name."""

    def __init__(self) -> None:
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def constant(self, array: np.ndarray) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(array, name))
        return name

    def add(self, operator: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        """Apply an operator, and return its output. An input of "" is an optional one left out."""
        names = [each if isinstance(each, str) else self.constant(each) for each in inputs]
        output = f"{operator}{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def serialise(
        self,
        inputs: Mapping[str, type[np.generic]],
        outputs: Sequence[str],
        *,
        shapes: Mapping[str, Sequence[int]] | None = None,
    ) -> bytes:
        """The contents of an ONNX file. ``inputs`` gives each one's type, and ``outputs`` are float32.

        An input may have any shape, unless it is in ``shapes``.
        """

        def declare(name: str, kind: type[np.generic]) -> Any:
            element = helper.np_dtype_to_tensor_dtype(np.dtype(kind))
            return helper.make_tensor_value_info(name, element, (shapes or {}).get(name))

        graph = helper.make_graph(
            self._nodes,
            "callgauge",
            [declare(name, kind) for name, kind in inputs.items()],
            [declare(name, np.float32) for name in outputs],
        )
        operator_sets = [helper.make_opsetid(*pair) for pair in _OPERATOR_SETS.items()]
        model = helper.make_model(graph, opset_imports=operator_sets, ir_version=_FILE_FORMAT)
        # Added last and let go one by one, so that the weights are not held several times over.
        while self._constants:
            model.graph.initializer.append(self._constants.pop())
        return model.SerializeToString()
