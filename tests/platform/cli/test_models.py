import json

import pytest

from callgauge_workers.pretrained import MODELS


@pytest.fixture(autouse=True)
def one_model(tmp_path, monkeypatch):
    monkeypatch.setenv("CALLGAUGE_MODELS", str(tmp_path))
    (tmp_path / "dnsmos").mkdir()
    (tmp_path / "dnsmos" / "model_v8.onnx").touch()


def test_the_list_says_which_models_are_here(cli):
    rows = json.loads(cli("models", "--json").stdout)
    assert {row["model"]: row["present"] for row in rows} == {name: name == "dnsmos" for name in MODELS}


def test_fetching_a_model_that_is_here_downloads_nothing(cli):
    result = cli("models", "fetch", "dnsmos")
    assert (result.exit_code, result.stderr) == (0, "")
    assert "Microsoft" in result.stdout


def test_a_misspelt_name_is_refused_before_any_download(cli, tmp_path):
    result = cli("models", "fetch", "silero-vad", "wisper")
    assert result.exit_code == 1
    assert "whisper-base" in result.stderr
    assert not (tmp_path / "silero-vad").exists()
