"""Running a model on ONNX Runtime."""

from functools import cache
from pathlib import Path
from typing import Any


@cache
def open_session(path: Path) -> Any:
    """On one thread, since a worker has one core."""
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    # Its plans for memory are kept for each length of input, and would pile up.
    options.enable_mem_pattern = False
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
