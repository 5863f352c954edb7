"""A TensorFlow Lite file as an ONNX graph. Only the operators of Google's face models are known."""

from pathlib import Path
from typing import Any

import numpy as np
import tflite

from callgauge_workers.pretrained.graph import Graph

_TYPES = {tflite.TensorType.FLOAT32: "<f4", tflite.TensorType.FLOAT16: "<f2", tflite.TensorType.INT32: "<i4"}
# TensorFlow Lite keeps a picture's channels last, and ONNX keeps them first.
_CHANNELS_FIRST, _CHANNELS_LAST = [0, 3, 1, 2], [0, 2, 3, 1]


def graph_from_tflite(path: Path) -> bytes:
    """The network, with its outputs in the file's order. Its input is ``picture``: (1, 3, height, width)."""
    model = tflite.Model.GetRootAsModel(path.read_bytes())
    network, graph = model.Subgraphs(0), Graph()
    values: dict[int, Any] = {network.Inputs(0): "picture"}
    for index in range(network.TensorsLength()):
        tensor = network.Tensors(index)
        if (buffer := model.Buffers(tensor.Buffer())).DataLength():
            values[index] = buffer.DataAsNumpy().view(_TYPES[tensor.Type()]).reshape(tensor.ShapeAsNumpy())
    for operator in map(network.Operators, range(network.OperatorsLength())):
        kind = tflite.opcode2name(model.OperatorCodes(operator.OpcodeIndex()).BuiltinCode())
        inputs = [values[index] for index in operator.InputsAsNumpy()]
        channels = network.Tensors(operator.Outputs(0)).ShapeAsNumpy()[-1]
        values[operator.Outputs(0)] = _translate(graph, kind, operator, inputs, channels)
    shape = network.Tensors(network.Inputs(0)).ShapeAsNumpy()[_CHANNELS_FIRST].tolist()
    outputs = [values[index] for index in network.OutputsAsNumpy()]
    return graph.serialise({"picture": np.float32}, outputs, shapes={"picture": shape})


def _translate(graph: Graph, kind: str, operator: Any, inputs: list[Any], channels: int) -> Any:
    """``channels`` are the output's."""
    first = inputs[0]
    match kind:
        case "DEQUANTIZE":
            return first.astype(np.float32)
        case "CONV_2D":
            weights = inputs[1].transpose(_CHANNELS_FIRST)
            return _convolve(graph, first, weights, inputs[2], _options(operator, tflite.Conv2DOptions), 1)
        case "DEPTHWISE_CONV_2D":
            weights, options = (
                inputs[1].transpose(3, 0, 1, 2),
                _options(operator, tflite.DepthwiseConv2DOptions),
            )
            return _convolve(graph, first, weights, inputs[2], options, len(weights))
        case "PRELU":
            # ONNX Runtime's own PRelu leaves its fast layout of channels, and takes four times as long.
            # As x + (1 - slope) * relu(-x), it fuses into two convolutions.
            slopes = inputs[1].reshape(-1, 1, 1, 1)
            below_zero = graph.add("Relu", graph.add("Conv", first, -np.ones_like(slopes), group=len(slopes)))
            return graph.add("Add", graph.add("Conv", below_zero, 1 - slopes, group=len(slopes)), first)
        case "ADD" | "RELU":
            return graph.add(kind.capitalize(), *inputs)
        case "MAX_POOL_2D":
            return graph.add("MaxPool", first, kernel_shape=[2, 2], strides=[2, 2])
        case "PAD":
            # It only ever appends channels of zeros. As a convolution, that too stays in the fast layout.
            copying = np.eye(channels, channels - inputs[1].sum(), dtype=np.float32)
            return graph.add("Conv", first, copying[:, :, None, None])
        case "RESHAPE":
            shape = _options(operator, tflite.ReshapeOptions).NewShapeAsNumpy().astype(np.int64)
            return graph.add("Reshape", graph.add("Transpose", first, perm=_CHANNELS_LAST), shape)
        case "CONCATENATION":
            return graph.add("Concat", *inputs, axis=_options(operator, tflite.ConcatenationOptions).Axis())
    raise NotImplementedError(kind)


def _convolve(
    graph: Graph, picture: str, weights: np.ndarray, bias: np.ndarray, options: Any, groups: int
) -> str:
    stride = options.StrideH()
    padding = max(weights.shape[2] - stride, 0) if options.Padding() == tflite.Padding.SAME else 0
    before, after = padding // 2, padding - padding // 2
    pads = [before, before, after, after]
    return graph.add("Conv", picture, weights, bias, strides=[stride, stride], pads=pads, group=groups)


def _options(operator: Any, kind: type) -> Any:
    options, table = kind(), operator.BuiltinOptions()
    options.Init(table.Bytes, table.Pos)
    return options
