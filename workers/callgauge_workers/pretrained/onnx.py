"""Running a model on ONNX Runtime."""

from functools import cache
from pathlib import Path
from typing import Any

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
