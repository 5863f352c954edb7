import doctest
import inspect
import re
import shutil
import wave
from contextlib import chdir
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import callgauge
from callgauge import CallgaugeError, Filters, Home
from callgauge.cli import STAGES, main
from callgauge.runs.spec import Spec
from pilot_frames import pilot_frames

PUBLIC = {name: getattr(callgauge, name) for name in callgauge.__all__}
FUNCTIONS = sorted(name for name, each in PUBLIC.items() if inspect.isfunction(each))
MANUAL = (Path(__file__).parents[2] / "docs" / "python-api.md").read_text()
SETTINGS = 'name = "pilot"\n[rubrics.experience]\nscale = [1, 5]\n[collections.first]\n'


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    with chdir(folder):
        Path("pilot").mkdir()
        Path("pilot/study.toml").write_text(SETTINGS)
        for name, frame in pilot_frames().items():
            frame.to_csv(f"pilot/{name}.csv", index=False)
        Path("call.vtt").write_text(
            "WEBVTT\n\n00:00.000 --> 00:02.000\n<v system>What would you like?\n\n"
            "00:02.500 --> 00:04.000\n<v caller>a pizza\n"
        )
        with wave.open("tone.wav", "wb") as sound:
            sound.setparams((1, 2, 16000, 0, "NONE", ""))
            sound.writeframes((9000 * np.sin(np.arange(16000) / 12)).astype("<i2").tobytes())
        callgauge.ingest_study("callgauge-data", "pilot")
        callgauge.train_model(
            "callgauge-data", "experience.model", features="dialog", learner="ridge", folds=2
        )
    return folder


@pytest.fixture
def home(prepared, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(prepared, tmp_path / "copy"))
    home = Home()
    yield home
    home.close()


@pytest.mark.parametrize("name", [*FUNCTIONS, "Home", "Filters", "LiveEstimator"])
def test_the_example_in_the_docstring_works(name, home):
    example = doctest.DocTestParser().get_doctest(
        PUBLIC[name].__doc__, PUBLIC | {"home": home}, name, None, 0
    )
    report = []
    assert example.examples
    assert not doctest.DocTestRunner().run(example, out=report.append).failed, "".join(report)


def test_the_manuals_examples_work(home):
    names = {}
    for block in re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL):
        exec(block, names)
    assert len(names["X"]) == 24


def test_functions_are_in_the_manual_with_named_arguments_and_exported_results():
    for name in FUNCTIONS:
        signature = inspect.signature(PUBLIC[name])
        assert f"`{name}" in MANUAL
        assert all(each.kind != each.VAR_KEYWORD for each in signature.parameters.values()), name
        result = signature.return_annotation
        assert result is None or "Returns:" in PUBLIC[name].__doc__, name
        if getattr(result, "__module__", "").startswith("callgauge"):
            assert result in PUBLIC.values(), name


@pytest.mark.parametrize("name", ["run_experiment", "train_model", "refit_model", "accuracy_by_time"])
def test_every_setting_of_a_run_is_a_keyword(name):
    missing = set(Spec.model_fields) - set(inspect.signature(PUBLIC[name]).parameters)
    assert missing == {"task", "version", "batch", "since", "until"}, "only the filters are one argument"


def test_one_value_stands_for_a_list_and_text_for_a_day():
    loose = Filters(
        tasks="pizza", system_versions=["v1", 2], since="2025-03-01", until=pd.Timestamp(2025, 4, 1)
    )
    assert loose == Filters(("pizza",), (), ("v1", "2"), date(2025, 3, 1), date(2025, 4, 1))


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: callgauge.agreement("pilot"), "is a study's folder"),
        (lambda: callgauge.agreement(None), "home must be a Home"),
        (lambda: callgauge.agreement("callgauge-data", filters="pizza"), r"Filters\(tasks="),
        (lambda: callgauge.ingest_study("callgauge-data", pd.DataFrame()), "use ingest_frames"),
        (lambda: Filters(since="March"), "since must be a day"),
    ],
)
def test_an_argument_of_the_wrong_kind_is_named(home, mistake, message):
    with pytest.raises(CallgaugeError, match=message):
        mistake()


def test_help_puts_every_command_in_a_stage(cli):
    assert sorted(" ".join(STAGES.values()).split()) == sorted(main.commands)
    assert re.search(r"Load a study:\n  init .*\n  ingest ", cli("--help").output)
