import onnxruntime
import pytest

from callgauge_workers.pretrained.onnx import new_session

CPU, CUDA, REMOTE = "CPUExecutionProvider", "CUDAExecutionProvider", "AzureExecutionProvider"


@pytest.mark.parametrize(
    ("installed", "use_gpu", "asked_for"),
    [([CUDA, CPU], True, [CUDA, CPU]), ([CUDA, CPU], False, [CPU]), ([REMOTE, CPU], True, [CPU])],
)
def test_a_gpu_is_asked_for_where_installed_and_a_remote_service_never(
    monkeypatch, installed, use_gpu, asked_for
):
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: installed)
    monkeypatch.setattr(onnxruntime, "InferenceSession", lambda model, options, providers: providers)
    assert new_session(b"", use_gpu=use_gpu) == asked_for
