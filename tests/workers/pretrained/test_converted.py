from callgauge_workers.pretrained.converted import converted


def test_a_graph_is_built_once_and_again_when_its_code_or_settings_change(tmp_path):
    source, graphs = tmp_path / "builder.py", iter([b"first", b"second", b"third"])

    def graph(settings):
        found = converted(tmp_path / "graph.onnx", graphs.__next__, code=[source], settings=settings)
        return found if isinstance(found, bytes) else found.read_bytes()

    source.write_text("old")
    assert [graph(1), graph(1), graph(2), graph(1)] == [b"first", b"first", b"second", b"first"]
    source.write_text("new")
    assert graph(1) == b"third"


def test_a_graph_that_cannot_be_kept_is_still_given(tmp_path):
    (source := tmp_path / "builder.py").touch()
    assert (
        converted(tmp_path / "absent" / "graph.onnx", lambda: b"graph", code=[source], settings=1) == b"graph"
    )
