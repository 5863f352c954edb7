import json

import pytest

from callgauge_workers.pretrained.converted import converted


@pytest.fixture
def code(tmp_path):
    (source := tmp_path / "builder.py").write_text("old")
    return source


@pytest.fixture
def graph(tmp_path, code):
    """Gives the number of the conversion whose result was loaded."""
    graphs = iter([b"[1]", b"[2]", b"[3]"])

    def load(kept):
        return json.loads(kept if isinstance(kept, bytes) else kept.read_bytes())[0]

    def give(settings=1, folder=tmp_path):
        return converted(folder / "graph.json", graphs.__next__, load, code=[code], settings=settings)

    return give


def test_a_graph_is_built_once_and_again_when_its_code_or_settings_change(graph, code):
    assert [graph(1), graph(1), graph(2), graph(1)] == [1, 1, 2, 1]
    code.write_text("new")
    assert graph(1) == 3


def test_a_graph_that_cannot_be_kept_is_still_given(graph, tmp_path):
    assert graph(folder=tmp_path / "absent") == 1


def test_a_kept_graph_that_was_cut_short_is_built_again(graph, tmp_path):
    graph()
    next(tmp_path.glob("graph-*.json")).write_bytes(b"[")
    assert [graph(), graph()] == [2, 2]
