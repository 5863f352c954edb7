"""OpenAI's Whisper weights, loaded into CTranslate2, the engine that faster-whisper runs on."""

import io
import json
import tempfile
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import ctranslate2
import numpy as np
from ctranslate2.models import Whisper
from ctranslate2.specs import WhisperSpec
from safetensors import safe_open

from callgauge_workers.pretrained.converted import converted

_HEAD_SIZE = 64


def load_engine(weights: Path, tokens: Path) -> Whisper:
    """In 8-bit integers, on one thread. ``tokens`` is the folder with the tokenizer and its settings."""
    return converted(
        weights.with_name("engine.zip"),
        lambda: _convert(weights, tokens),
        _load,
        code=[Path(__file__)],
        settings=ctranslate2.__version__,
    )


def _load(archive: Path | bytes) -> Whisper:
    with ZipFile(archive if isinstance(archive, Path) else io.BytesIO(archive)) as opened:
        files = {name: opened.read(name) for name in opened.namelist()}
    return Whisper("whisper", files=files, compute_type="int8", intra_threads=1)


def _convert(weights: Path, tokens: Path) -> bytes:
    """A zip of the engine's files. CTranslate2's own converter needs PyTorch."""
    with safe_open(weights, "numpy") as file:
        spec = _spec({name.removeprefix("model."): file.get_tensor(name) for name in file.keys()})  # noqa: SIM118
    tokenizer = json.loads((tokens / "tokenizer.json").read_bytes())
    numbers = tokenizer["model"]["vocab"] | {
        each["content"]: each["id"] for each in tokenizer["added_tokens"]
    }
    spec.register_vocabulary(sorted(numbers, key=numbers.get))
    settings = json.loads((tokens / "generation_config.json").read_bytes())
    spec.config.suppress_ids = settings["suppress_tokens"]
    spec.config.suppress_ids_begin = settings["begin_suppress_tokens"]
    spec.config.lang_ids = sorted(settings["lang_to_id"].values())
    spec.config.alignment_heads = settings["alignment_heads"]
    spec.validate()
    spec.optimize(quantization="int8")
    archive = io.BytesIO()
    with tempfile.TemporaryDirectory() as folder, ZipFile(archive, "w") as opened:
        spec.save(folder)
        for file in Path(folder).iterdir():
            opened.write(file, file.name)
    return archive.getvalue()


def _spec(tensors: dict[str, np.ndarray]) -> WhisperSpec:
    def fill(layer: Any, *names: str) -> None:
        """Several linear layers become one. Keys have no bias."""
        parts = [tensors[f"{name}.weight"] for name in names]
        biases = [
            tensors.get(f"{name}.bias", np.zeros_like(part[..., 0]))
            for name, part in zip(names, parts, strict=True)
        ]
        weight, bias = ("gamma", "beta") if names[0].endswith("layer_norm") else ("weight", "bias")
        setattr(layer, weight, np.concatenate(parts))
        setattr(layer, bias, np.concatenate(biases))

    def fill_attention(attention: Any, name: str, *groups: str) -> None:
        fill(attention.layer_norm, f"{name}_layer_norm")
        for linear, parts in zip(attention.linear, (*groups, "out"), strict=True):
            fill(linear, *(f"{name}.{part}_proj" for part in parts.split()))

    embeddings = tensors["decoder.embed_tokens.weight"]
    layers, heads = (
        sum(name.endswith("fc1.weight") for name in tensors) // 2,
        embeddings.shape[1] // _HEAD_SIZE,
    )
    spec = WhisperSpec(layers, heads, layers, heads)
    fill(spec.encoder.conv1, "encoder.conv1")
    fill(spec.encoder.conv2, "encoder.conv2")
    spec.decoder.embeddings.weight = spec.decoder.projection.weight = embeddings
    for name, half in (("encoder", spec.encoder), ("decoder", spec.decoder)):
        half.position_encodings.encodings = tensors[f"{name}.embed_positions.weight"]
        fill(half.layer_norm, f"{name}.layer_norm")
        for number, layer in enumerate(half.layer):
            block = f"{name}.layers.{number}"
            fill_attention(layer.self_attention, f"{block}.self_attn", "q k v")
            if name == "decoder":
                fill_attention(layer.attention, f"{block}.encoder_attn", "q", "k v")
            fill(layer.ffn.layer_norm, f"{block}.final_layer_norm")
            fill(layer.ffn.linear_0, f"{block}.fc1")
            fill(layer.ffn.linear_1, f"{block}.fc2")
    return spec
