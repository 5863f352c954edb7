"""The layers that the networks share. Activations are float32, with time before channels."""

from pathlib import Path

import numpy as np
from safetensors import safe_open


class Weights:
    """The layers of one safetensors file, by name. A tensor is read when it is first used."""

    def __init__(self, path: Path, prefix: str = "") -> None:
        self._file = safe_open(path, "numpy")
        self._prefix = prefix
        self._names = {name.removeprefix(prefix) for name in self._file.keys()}  # noqa: SIM118
        self._tensors: dict[str, np.ndarray] = {}

    def __contains__(self, name: str) -> bool:
        return name in self._names

    def __getitem__(self, name: str) -> np.ndarray:
        if name not in self._tensors:
            self._tensors[name] = self._file.get_tensor(self._prefix + name)
        return self._tensors[name]

    def linear(self, name: str, rows: np.ndarray) -> np.ndarray:
        weight = self[f"{name}.weight"]
        result = rows @ weight.reshape(len(weight), -1).T
        if f"{name}.bias" in self:
            result += self[f"{name}.bias"]
        return result

    def convolve(self, name: str, rows: np.ndarray, *, stride: int = 1) -> np.ndarray:
        """A convolution of width 3 along the last axis but one, padded with zeros."""
        padded = np.pad(rows, [(0, 0)] * (rows.ndim - 2) + [(1, 1), (0, 0)])
        length = rows.shape[-2]
        patches = np.stack([padded[..., tap : tap + length : stride, :] for tap in range(3)], axis=-1)
        result = self.linear(name, patches.reshape(-1, 3 * rows.shape[-1]))
        return result.reshape(*patches.shape[:-2], -1)

    def normalise(self, name: str, rows: np.ndarray) -> np.ndarray:
        result = standardise_rows(rows)
        result *= self[f"{name}.weight"]
        result += self[f"{name}.bias"]
        return result


def standardise_rows(rows: np.ndarray) -> np.ndarray:
    result = rows - rows.mean(axis=-1, keepdims=True)
    result /= np.sqrt(np.vecdot(result, result)[..., None] / rows.shape[-1] + 1e-5)
    return result


def gelu(values: np.ndarray) -> np.ndarray:
    """By the tanh approximation, within 0.0005 of the exact function, which costs ten times as much."""
    result = values * values
    result *= 0.035677408
    result += 0.79788456
    result *= values
    np.tanh(result, out=result)
    result += 1
    result *= values
    result *= 0.5
    return result


def attend(
    queries: np.ndarray, keys: np.ndarray, values: np.ndarray, *, causal: bool = False, head_size: int = 64
) -> np.ndarray:
    """Multi-head attention. When ``causal``, the queries belong to the last of the keys."""
    result = np.empty_like(queries)
    queries = queries * head_size**-0.5
    future = ~np.tri(len(queries), len(keys), len(keys) - len(queries), bool) if causal else None
    for start in range(0, queries.shape[1], head_size):
        head = slice(start, start + head_size)
        scores = queries[:, head] @ keys[:, head].T
        if future is not None:
            scores[future] = -np.inf
        scores -= scores.max(axis=1, keepdims=True)
        # The floor keeps out subnormal numbers, which some processors multiply very slowly.
        np.exp(np.maximum(scores, -60, out=scores), out=scores)
        result[:, head] = scores @ values[:, head] / scores.sum(axis=1, keepdims=True)
    return result
