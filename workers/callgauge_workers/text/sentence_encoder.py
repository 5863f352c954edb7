"""A pretrained sentence encoder, on ONNX Runtime."""

import hashlib
import json
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from callgauge_workers.errors import CallgaugeError
from callgauge_workers.pretrained import locate, models_folder
from callgauge_workers.pretrained.onnx import new_session

DEFAULT_MODEL = "all-minilm"

_NETWORKS = ("model.onnx", "onnx/model.onnx", "model_quantized.onnx")
_TOKENIZER, _POOLING = "tokenizer.json", "1_Pooling/config.json"
_MOST_TOKENS = 256


@dataclass(frozen=True)
class Encoder:
    """Gives each text a vector of length 1. ``source`` is a folder, a hub repository or None."""

    source: str | None = None

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        """Texts by dimensions, in float16, which halves what a study's sentences take in memory."""
        session, tokenizer, takes_first_token = _load(self.source)
        names = [each.name for each in session.get_inputs()]
        vectors = []
        # One at a time, so that no vector depends on the texts that it happened to be sent with.
        for text in texts:
            ids = np.array([tokenizer.encode(text).ids], np.int64)
            given = {
                "input_ids": ids,
                "attention_mask": np.ones_like(ids),
                "token_type_ids": np.zeros_like(ids),
            }
            states = session.run(None, {name: given[name] for name in names})[0][0]
            vector = states if states.ndim == 1 else states[0] if takes_first_token else states.mean(axis=0)
            vectors.append(vector / (np.linalg.norm(vector) or 1))
        return np.array(vectors, np.float16)

    def fingerprint(self) -> int:
        """A number that changes with the weights."""
        with _network_in(_folder(self.source)).open("rb") as file:
            return int(hashlib.file_digest(file, "sha256").hexdigest()[:7], 16)


@cache
def _load(source: str | None) -> tuple[Any, Any, bool]:
    from tokenizers import Tokenizer, Truncation

    folder = _folder(source)
    network = _network_in(folder)
    try:
        session = new_session(network)
        tokenizer = Tokenizer.from_file(str(folder / _TOKENIZER))
    except Exception as error:  # Neither library's errors have a base class of their own.
        raise CallgaugeError(f"The sentence encoder in {folder} cannot be loaded: {error}") from None
    tokenizer.padding, tokenizer.truncation = None, Truncation(max_length=_MOST_TOKENS)
    pooling = json.loads((folder / _POOLING).read_bytes()) if (folder / _POOLING).is_file() else {}
    return session, tokenizer.compile(), pooling.get("pooling_mode_cls_token", False)


def _network_in(folder: Path) -> Path:
    for name in _NETWORKS:
        if (folder / name).is_file() and (folder / _TOKENIZER).is_file():
            return folder / name
    raise CallgaugeError(
        f"{folder} holds no sentence encoder. It needs {_TOKENIZER}, and model.onnx or onnx/model.onnx."
    )


def _folder(source: str | None) -> Path:
    if source is None:
        return locate(DEFAULT_MODEL)
    folder = Path(source).expanduser()
    return folder if folder.is_dir() else _from_hub(source)


def _from_hub(repository: str) -> Path:
    """Fetched once and then kept as it is, so that a later upload changes no feature."""
    from huggingface_hub import hf_hub_download

    folder = models_folder() / f"hub--{repository.replace('/', '--')}"

    def fetch(name: str) -> bool:
        try:
            return bool(hf_hub_download(repository, name, local_dir=folder))
        except Exception:  # The client's errors have no base class in common.
            return False

    if not (folder / _TOKENIZER).is_file():
        logging.getLogger("callgauge").info("Downloading %s from the Hugging Face hub", repository)
        # The tokenizer comes last, and so marks a download that is whole.
        if not (any(map(fetch, _NETWORKS[1::-1])) and (fetch(_POOLING), fetch(_TOKENIZER))[1]):
            raise CallgaugeError(
                f"{repository!r} is no folder, and no sentence encoder of that name could be fetched "
                f"from the Hugging Face hub. Check the network, and that it has {_TOKENIZER} and model.onnx."
            )
    return folder
