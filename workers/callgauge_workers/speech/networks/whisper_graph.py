"""Whisper as ONNX graphs, made from OpenAI's weights.

The published exports take exactly 30 s of sound and give only the last layer. These take any length up to
that, so cost follows length, and give whichever layers are asked for.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from onnx import TensorProto
from safetensors import safe_open

from callgauge_workers.pretrained.graph import RUNTIME_OPERATORS, Graph

_HEAD_SIZE = 64
# Seven bits, because processors without VNNI add pairs of 8-bit products in 16 bits, which can overflow.
_LARGEST_WEIGHT = 63


class _Whisper:
    """Adds Whisper's parts to a graph. Each method is given a part's name in the weights file."""

    def __init__(self, weights: Path, *, quantised: bool = False) -> None:
        self.graph = Graph()
        self._file = safe_open(weights, "numpy")
        self._names = set(self._file.keys())
        self._quantised = quantised

    def weight(self, name: str) -> np.ndarray:
        return self._file.get_tensor(f"model.{name}")

    def count_layers(self, half: str) -> int:
        return sum(name.startswith(f"model.{half}.") and name.endswith("fc1.bias") for name in self._names)

    def encode(self, layers: int) -> list[str]:
        """The outputs of the encoder's first ``layers``, from the input ``mel``."""
        add, rows = self.graph.add, "mel"
        for name, stride in (("encoder.conv1", 1), ("encoder.conv2", 2)):
            rows = add("Gelu", add("Conv", rows, *self._weight_and_bias(name), pads=[1, 1], strides=[stride]))
        rows = self.place("encoder", add("Transpose", rows, perm=[0, 2, 1]))
        outputs = []
        for index in range(layers):
            rows = self.attend(f"encoder.layers.{index}.self_attn", rows)
            rows = self.feed_forward(f"encoder.layers.{index}", rows)
            outputs.append(rows)
        return outputs

    def place(self, half: str, rows: str) -> str:
        """Add each row's position."""
        add = self.graph.add
        length = add("Shape", rows, start=1, end=2)
        return add(
            "Add", rows, add("Slice", self.weight(f"{half}.embed_positions.weight"), np.array([0]), length)
        )

    def attend(self, name: str, rows: str, source: str | None = None, *, causal: bool = False) -> str:
        """Attention to ``source``, or among the rows themselves."""
        normal = self.normalise(f"{name}_layer_norm", rows)
        heard = self.graph.add(
            "MultiHeadAttention",
            self.linear(f"{name}.q_proj", normal),
            self.linear(f"{name}.k_proj", source or normal),
            self.linear(f"{name}.v_proj", source or normal),
            num_heads=len(self.weight(f"{name}.q_proj.bias")) // _HEAD_SIZE,
            unidirectional=int(causal),
            domain=RUNTIME_OPERATORS,
        )
        return self.graph.add("Add", rows, self.linear(f"{name}.out_proj", heard))

    def feed_forward(self, layer: str, rows: str) -> str:
        inner = self.linear(f"{layer}.fc1", self.normalise(f"{layer}.final_layer_norm", rows))
        return self.graph.add("Add", rows, self.linear(f"{layer}.fc2", self.graph.add("Gelu", inner)))

    def normalise(self, name: str, rows: str) -> str:
        return self.graph.add("LayerNormalization", rows, *self._weight_and_bias(name))

    def linear(self, name: str, rows: str) -> str:
        add, (weight, bias) = self.graph.add, self._weight_and_bias(name)
        if not self._quantised:
            return add("Add", add("MatMul", rows, weight.T), bias)
        scales = np.abs(weight).max(axis=1) / _LARGEST_WEIGHT
        integers = np.rint(weight / scales[:, None]).astype(np.int8)
        return add("DynamicQuantizeMatMul", rows, integers.T, scales, "", bias, domain=RUNTIME_OPERATORS)

    def _weight_and_bias(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        weight = self.weight(f"{name}.weight")
        has_bias = f"model.{name}.bias" in self._names
        return weight, self.weight(f"{name}.bias") if has_bias else np.zeros(len(weight), np.float32)


def encoder_graph(weights: Path, layers: Sequence[int], *, quantised: bool) -> bytes:
    """From ``mel`` (1, bands, frames) to each of ``layers``, counted from 1: (1, frames / 2, channels)."""
    whisper = _Whisper(weights, quantised=quantised)
    outputs = whisper.encode(max(layers))
    return whisper.graph.serialise({"mel": np.float32}, [outputs[layer - 1] for layer in layers])


def scoring_graph(weights: Path, *, quantised: bool) -> bytes:
    """From the encoder's last layer ``sound`` and ``tokens`` (1, count) to logits (1, count, vocabulary)."""
    whisper = _Whisper(weights, quantised=quantised)
    add = whisper.graph.add
    sound = whisper.normalise("encoder.layer_norm", "sound")
    # Whisper was trained in half precision, so this halves the largest table and loses nothing.
    vocabulary = whisper.weight("decoder.embed_tokens.weight").astype(np.float16)
    rows = whisper.place("decoder", add("Cast", add("Gather", vocabulary, "tokens"), to=TensorProto.FLOAT))
    for index in range(whisper.count_layers("decoder")):
        layer = f"decoder.layers.{index}"
        rows = whisper.attend(f"{layer}.self_attn", rows, causal=True)
        rows = whisper.feed_forward(layer, whisper.attend(f"{layer}.encoder_attn", rows, sound))
    logits = whisper.linear("decoder.embed_tokens", whisper.normalise("decoder.layer_norm", rows))
    return whisper.graph.serialise({"sound": np.float32, "tokens": np.int64}, [logits])
