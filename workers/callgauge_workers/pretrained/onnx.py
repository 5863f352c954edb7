"""Running a model on ONNX Runtime."""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any
from uuid import uuid4

_GPU_PROVIDERS = ("CUDAExecutionProvider", "MIGraphXExecutionProvider", "DmlExecutionProvider")
_ERRORS_ONLY = 3


def new_session(model: Path | bytes, *, use_gpu: bool = False) -> Any:
    """A session for an ONNX file or its contents, on one thread, since a worker has one core.

    With ``use_gpu`` it runs on a GPU if the installed ONNX Runtime can. That pays only for large networks.
    """
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = _ERRORS_ONLY
    # Its plans for memory are kept for each length of input, and would pile up.
    options.enable_mem_pattern = False
    installed = onnxruntime.get_available_providers()
    gpus = [provider for provider in _GPU_PROVIDERS if use_gpu and provider in installed]
    return onnxruntime.InferenceSession(model, options, providers=[*gpus, "CPUExecutionProvider"])


@cache
def open_session(path: Path) -> Any:
    """The process's one session for an ONNX file. Threads may share it."""
    return new_session(path)


def kept_graph(folder: Path, build: Callable[[], bytes], *, source: Path, settings: object) -> Path | bytes:
    """The graph that ``build`` makes, kept in its model's ``folder`` for later processes if that is writable.

    Building takes half a second, mostly to import onnx. It is done again if the ``settings`` change, or
    the builder's ``source`` file.
    """
    digest = hashlib.sha256(repr(settings).encode())
    for code in (source, Path(__file__).with_name("graph.py")):
        digest.update(code.read_bytes())
    path = folder / f"graph-{digest.hexdigest()[:16]}.onnx"
    if os.access(path, os.R_OK):
        return path
    graph, partial = build(), path.with_suffix(f".{uuid4().hex}.partial")
    with suppress(OSError):
        try:
            with partial.open("wb") as file:
                file.write(graph)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    return graph
