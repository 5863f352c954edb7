import csv
import io
import json
import runpy
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from scipy.io import wavfile

from callgauge import Home, ingest_study, load_model, predict_files, run_experiment, train_model
from callgauge_workers.errors import CallgaugeError
from media_files import recording, tone
from spoken import need_models
from study_folders import rating, turn, write_rated_calls, write_study, write_wav

QUICK = {"features": "emobase2010", "learner": "svc", "folds": 3}


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    home = Home(folder / "home")
    ingest_study(home, write_rated_calls(folder / "study"))
    yield home, train_model(home, folder / "new/quality.model", **QUICK)
    home.engine.dispose()


@pytest.fixture
def clips(tmp_path):
    for name, pitch in (("low", 122), ("high", 243)):
        write_wav(tmp_path / f"clips/{name}.wav", pitch=pitch, seed=99)
    return tmp_path / "clips"


def test_the_score_is_that_of_a_run_of_the_experts_ratings(trained):
    home, card = trained
    found = run_experiment(home, role="expert", **QUICK)
    assert found.work["cells_reused"] == 1
    score = load_model(card.path).card.score
    for key in ("n", "accuracy", "accuracy_interval", "baseline", "qwk", "group_by"):
        assert score[key] == found.results[key][0]
    assert (card.role, score["picked_afterwards"]) == ("expert", False)


def test_the_file_names_nobody(trained):
    _, _, header, parts = trained[1].path.read_bytes().split(b"\n", 3)
    with zipfile.ZipFile(io.BytesIO(parts)) as archive:
        everything = header + b"".join(map(archive.read, archive.namelist()))
    assert not [name for name in (b"W000", b'"c000', b"c000.wav", b"A000", b'"e1"') if name in everything]


def test_scoring_a_recording_imports_none_of_the_slow_libraries_that_it_can_do_without(trained, clips):
    slow = {"sqlalchemy", "pydantic", "bs4", "dask", "distributed", "onnx", "pytest", "pandas"}
    probe = (
        "import sys; from callgauge.cli import main; main(sys.argv[1:], standalone_mode=False); "
        f"sys.exit(' '.join({slow} & set(sys.modules)) or None)"
    )
    command = [sys.executable, "-c", probe, "predict", trained[1].path, clips / "low.wav"]
    command += ["--json", "--out", clips / "out.csv"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_another_process_predicts_the_same_with_no_home(trained, clips):
    command = [sys.executable, "-m", "callgauge", "predict", trained[1].path, clips, "--json"]
    printed = subprocess.run(command, cwd=clips, capture_output=True, check=True).stdout
    here = predict_files(trained[1].path, clips)
    assert json.loads(printed) == here.to_dict("records")
    assert here["value"].tolist() == [5, 1]
    assert sum(here["probabilities"][0].values()) == pytest.approx(1)
    assert sorted(path.name for path in clips.iterdir()) == ["high.wav", "low.wav"]


def test_bad_files_are_named_and_the_rest_are_scored(trained, clips, cli, tmp_path):
    (clips / "broken.wav").write_bytes(b"RIFF nothing")
    write_wav(clips / "short.wav", seconds=0.02)
    result = cli("predict", trained[1].path, clips, clips / "absent.wav", "--out", tmp_path / "out/p.csv")
    assert result.exit_code == 0
    assert all(f"{name}.wav: " in result.stderr for name in ("broken", "short", "absent"))
    rows = list(csv.DictReader((tmp_path / "out/p.csv").read_text().splitlines()))
    assert [(Path(row["file"]).stem, row["value"]) for row in rows] == [
        ("high", "5"),
        ("low", "1"),
        ("short", ""),
    ]
    assert float(rows[0]["p(5)"]) > float(rows[1]["p(5)"])
    assert cli("predict", trained[1].path, clips / "broken.wav").exit_code == 1


@pytest.mark.parametrize("every", [(), ("--every", 1)])
def test_two_parties_are_not_mixed(trained, cli, tmp_path, every):
    speaks = np.arange(64_000) // 8_000 % 2
    path = tmp_path / "call.wav"
    path.write_bytes(recording("wav", np.array([tone(4, 120) * speaks, tone(4, 240) * (1 - speaks)])))
    refused = cli("predict", trained[1].path, path, *every)
    assert refused.exit_code == 1 and "--channel" in refused.stderr
    assert cli("predict", trained[1].path, path, "--channel", 1, *every).exit_code == 0


def test_every_ends_on_the_estimate_of_the_whole_file(trained, cli, tmp_path):
    path = write_wav(tmp_path / "call.wav", pitch=240, seconds=1.3, rate=8_000)
    result = cli("predict", trained[1].path, path, "--every", 0.5, "--json")
    assert "is at 8,000 Hz" in result.stderr
    rows = json.loads(result.stdout)
    assert [row["time"] for row in rows] == [0.5, 1.0, 1.3]
    whole = predict_files(trained[1].path, path)["probabilities"][0]
    assert rows[-1]["probabilities"] == pytest.approx(whole, abs=1e-5)
    assert "0.1" in cli("predict", trained[1].path, path, "--every", 0).stderr


def test_the_best_of_several_is_marked_and_a_spec_file_serves(cli, tmp_path):
    cli("ingest", write_rated_calls(tmp_path / "study"))
    (tmp_path / "spec.toml").write_text('features = "emobase2010"\nlearner = ["knn", "svc"]\nfolds = 2\n')
    # In this process, since starting a cluster would take longer than the rest.
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("callgauge.runs.execution.choose_cluster", lambda *_: None)
        result = cli("train", tmp_path / "spec.toml", "--out", tmp_path / "m")
    assert "Using the expert ratings" in result.stderr and "best of 2 cells" in result.stdout
    overall = [row for row in json.loads(cli("results", "--json").stdout)["results"] if row["task"] is None]
    score = load_model(tmp_path / "m").card.score
    assert score["picked_afterwards"] and score["accuracy"] == max(row["accuracy"] for row in overall)


def test_callers_are_taken_when_experts_rated_few_calls(sqlite_home, tmp_path):
    folder = write_rated_calls(tmp_path / "study")
    lines = (folder / "ratings.csv").read_text().splitlines()
    (folder / "ratings.csv").write_text("\n".join(lines[:7]))
    ingest_study(sqlite_home, folder)
    assert train_model(sqlite_home, tmp_path / "m", **QUICK).role == "caller"


def test_what_cannot_be_trained_is_refused_before_any_work(trained, tmp_path):
    home, _ = trained
    with pytest.raises(CallgaugeError, match="one role"):
        train_model(home, tmp_path / "m", role=["caller", "expert"])
    with pytest.raises(CallgaugeError, match="not a file"):
        train_model(home, tmp_path, **QUICK)
    with pytest.raises(CallgaugeError, match="no crowd ratings"):
        train_model(home, tmp_path / "m", role="crowd", **QUICK)
    assert not list(tmp_path.iterdir())


def test_a_set_that_read_both_speakers_turns_is_not_given_less(sqlite_home, tmp_path, clips):
    need_models("silero-vad")
    folder, names = tmp_path / "study", [f"c{n}" for n in range(8)]
    for number, name in enumerate(names):
        write_wav(folder / f"{name}.wav", pitch=120 + 120 * (number % 2), seed=number)
    write_study(
        folder,
        calls=[{"call_id": name, "recording": f"{name}.wav"} for name in names],
        turns=[
            turn(name, who, at, at + 0.4) for name in names for who, at in (("system", 0), ("caller", 0.5))
        ],
        ratings=[rating(name, "e", 1 + 4 * (number % 2)) for number, name in enumerate(names)],
    )
    ingest_study(sqlite_home, folder)
    for learner in ("svc", "late-fusion"):
        train_model(sqlite_home, tmp_path / learner, features="emobase2010+timing", learner=learner, folds=2)
    refused = predict_files(tmp_path / "svc", clips)
    assert refused["value"].isna().all() and "trained with both speakers' turns" in refused["reason"][0]
    found = predict_files(tmp_path / "late-fusion", clips)
    assert found["value"].tolist() == [5, 1]
    assert "trained with both speakers' turns" in found["missing"][0]["timing"]


def test_the_example_rates_turns_and_the_call(capsys):
    runpy.run_path(str(Path(__file__).parents[3] / "examples/live_estimates.py"), run_name="__main__")
    *turns, call = capsys.readouterr().out.splitlines()
    assert turns and all("turn: " in line for line in turns)
    assert call.startswith("expected rating of the call: ")


def test_a_silent_file_gets_no_estimate(trained, clips, caplog):
    wavfile.write(clips / "silent.wav", 16_000, np.zeros(16_000, np.int16))
    assert predict_files(trained[1].path, clips)["value"].tolist() == [5, 1, None]
    assert "silent.wav: its sound is all zeros" in caplog.text


def test_a_dropped_label_gets_no_probability_and_the_model_says_so(trained, clips, tmp_path):
    card = train_model(trained[0], tmp_path / "without.model", drop_label="3", **QUICK)
    assert any("never answers 3" in note for note in card.notes)
    for shares in predict_files(card.path, clips)["probabilities"]:
        assert (list(shares), sum(shares.values())) == (["1", "2", "4", "5"], pytest.approx(1))
