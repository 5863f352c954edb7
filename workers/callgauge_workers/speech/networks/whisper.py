"""OpenAI's Whisper, of any size up to medium."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import count, takewhile

import numpy as np

from callgauge_workers.pretrained import locate
from callgauge_workers.speech.networks.layers import Weights, attend, gelu
from callgauge_workers.speech.networks.mel_spectrogram import mel_power

LONGEST_SECONDS = 30
_WIDTH = 400


@cache
def _weights(model: str) -> Weights:
    return Weights(locate(model) / "model.safetensors", "model.")


def _blocks(weights: Weights, half: str) -> list[str]:
    names = (f"{half}.layers.{index}" for index in count())
    return list(takewhile(lambda name: f"{name}.fc1.weight" in weights, names))


def _project(weights: Weights, attention: str, rows: np.ndarray, parts: str) -> list[np.ndarray]:
    return [weights.linear(f"{attention}.{part}_proj", rows) for part in parts]


def _feed_forward(weights: Weights, block: str, rows: np.ndarray) -> np.ndarray:
    inner = weights.linear(f"{block}.fc1", weights.normalise(f"{block}.final_layer_norm", rows))
    return rows + weights.linear(f"{block}.fc2", gelu(inner))


def log_mel(samples: np.ndarray) -> np.ndarray:
    """Whisper's input: a row of 80 for every 10 ms."""
    power = mel_power(np.pad(samples, _WIDTH // 2, "reflect"), width=_WIDTH, bands=80)[:-1]
    levels = np.log10(np.maximum(power, 1e-10))
    return (np.maximum(levels, levels.max() - 8) + 4) / 4


def encoder_states(model: str, samples: np.ndarray) -> Iterator[np.ndarray]:
    """The output of each of the encoder's layers: a row for every 20 ms.

    Whisper was trained on sound padded to 30 s. Nothing is padded here, so cost follows length.
    """
    weights = _weights(model)
    rows = gelu(weights.convolve("encoder.conv1", log_mel(samples)))
    rows = gelu(weights.convolve("encoder.conv2", rows, stride=2))
    rows = rows + weights["encoder.embed_positions.weight"][: len(rows)]
    for block in _blocks(weights, "encoder"):
        normal = weights.normalise(f"{block}.self_attn_layer_norm", rows)
        heard = attend(*_project(weights, f"{block}.self_attn", normal, "qkv"))
        rows = _feed_forward(weights, block, rows + weights.linear(f"{block}.self_attn.out_proj", heard))
        yield rows


class Decoder:
    """Scores the tokens that may come next, given a sound and the tokens so far."""

    def __init__(self, model: str, samples: np.ndarray) -> None:
        self._weights = weights = _weights(model)
        *_, last = encoder_states(model, samples)
        encoded = weights.normalise("encoder.layer_norm", last)
        blocks = _blocks(weights, "decoder")
        self._sound = {block: _project(weights, f"{block}.encoder_attn", encoded, "kv") for block in blocks}
        self._past = {block: [encoded[:0], encoded[:0]] for block in blocks}
        self._length = 0

    def read(self, tokens: Sequence[int]) -> np.ndarray:
        """Take further tokens, up to 448 in all, and return the logits of what follows each."""
        weights = self._weights
        first, self._length = self._length, self._length + len(tokens)
        rows = weights["decoder.embed_tokens.weight"][list(tokens)]
        rows += weights["decoder.embed_positions.weight"][first : self._length]
        for block, sound in self._sound.items():
            normal = weights.normalise(f"{block}.self_attn_layer_norm", rows)
            queries, *latest = _project(weights, f"{block}.self_attn", normal, "qkv")
            self._past[block] = [np.vstack(pair) for pair in zip(self._past[block], latest, strict=True)]
            recalled = attend(queries, *self._past[block], causal=True)
            rows += weights.linear(f"{block}.self_attn.out_proj", recalled)
            normal = weights.normalise(f"{block}.encoder_attn_layer_norm", rows)
            heard = attend(weights.linear(f"{block}.encoder_attn.q_proj", normal), *sound)
            rows += weights.linear(f"{block}.encoder_attn.out_proj", heard)
            rows = _feed_forward(weights, block, rows)
        return weights.linear("decoder.embed_tokens", weights.normalise("decoder.layer_norm", rows))
