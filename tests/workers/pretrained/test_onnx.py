import onnxruntime
import pytest

from callgauge_workers.pretrained.onnx import kept_graph, new_session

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


def test_a_graph_is_built_once_and_again_when_its_code_or_settings_change(tmp_path):
    source, graphs = tmp_path / "builder.py", iter([b"first", b"second", b"third"])

    def graph(settings):
        found = kept_graph(tmp_path, graphs.__next__, source=source, settings=settings)
        return found if isinstance(found, bytes) else found.read_bytes()

    source.write_text("old")
    assert [graph(1), graph(1), graph(2), graph(1)] == [b"first", b"first", b"second", b"first"]
    source.write_text("new")
    assert graph(1) == b"third"


def test_a_graph_that_cannot_be_kept_is_still_given(tmp_path):
    (source := tmp_path / "builder.py").touch()
    assert kept_graph(tmp_path / "absent", lambda: b"graph", source=source, settings=1) == b"graph"
