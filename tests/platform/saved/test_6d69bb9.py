"""What the first release wrote opens, and gives the answers that it gave."""

import json
import tarfile

import pytest
from click.testing import CliRunner

import callgauge
from callgauge.cli import main
from callgauge_workers.extraction import is_installed
from callgauge_workers.features import FEATURE_SETS
from released import ARCHIVE, BEHAVIORS, ETS, unpack
from spoken import need_models

WITH_TIMING = ("timing", "auto")


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    return folder, unpack(folder)


def assert_holds(found, then, where=""):
    """All that was said then is said now. More keys may have been added."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert_holds(found[key], value, f"{where}.{key}")
    elif isinstance(then, list):
        assert len(found) == len(then), where
        for pair in zip(found, then, strict=True):
            assert_holds(*pair, where)
    else:
        assert found == (pytest.approx(then, abs=1e-3) if isinstance(then, float) else then), where


def command(home, *words):
    done = CliRunner().invoke(
        main, [*map(str, words), "--json"], env=home.environment(), catch_exceptions=False
    )
    assert done.exit_code == 0, done.output
    return json.loads(done.stdout)


def assert_same_studies(home, answers):
    scores = ("rubric", "task", "features", "n", "accuracy", "qwk", "pearson", "confusion")
    for study in (ETS, BEHAVIORS):
        then = answers["commands"][study]
        for name in ("status", "ratings", "agreement"):
            assert_holds(command(home, name, "--study", study), then[name], name)
        results = [{key: row[key] for key in scores} for row in then["results"]["results"]]
        assert_holds(command(home, "results", "--study", study)["results"], results)


def test_the_home_opens(tmp_path):
    answers = unpack(tmp_path)
    assert_same_studies(callgauge.Home(tmp_path / "home"), answers)


def test_the_backup_is_restored(saved, home):
    folder, answers = saved
    assert not callgauge.restore(home, folder / "backup").lost_recordings
    assert_same_studies(home, answers)


def estimates(rows):
    """What is missing is the same, though it may be explained in other words."""
    keys = ("value", "probabilities", "expected")
    return [{key: row[key] for key in keys} | {"missing": list(row["missing"])} for row in rows]


def test_each_model_gives_its_answers_for_unrated_calls_and_for_files(saved):
    folder, answers = saved
    home = callgauge.Home(folder / "home")
    for name, then in answers["models"].items():
        if name in WITH_TIMING:
            continue
        model = callgauge.load_model(folder / "models" / f"{name}.model")
        found = {"unrated": callgauge.predict_unrated(home, model.path, study=then["study"])}
        # A file's turns are detected, and finding them has changed.
        if model.card.level == "call":
            then["files"] = then["files"] if name == "scale-auto" else then["files"][1:]
            found["files"] = callgauge.predict_files(model, [folder / row["file"] for row in then["files"]])
        for kind, table in found.items():
            rows = json.loads(table.to_json(orient="records"))
            assert_holds(estimates(rows), estimates(then[kind]), f"{name} {kind}")


@pytest.mark.parametrize("name", ["embedding", "face"])
def test_a_model_on_a_network_keeps_its_estimates_though_the_runtime_has_changed(saved, name):
    folder, _ = saved
    if not is_installed(name):
        pytest.skip(f"{name} needs an extra")
    need_models(*FEATURE_SETS[name].models)
    with tarfile.open(ARCHIVE.with_name("6d69bb9-networks.tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    then = json.loads((folder / "networks.json").read_text())[name]
    found = callgauge.predict_unrated(folder / "home", folder / f"{name}.model", study=then["study"])
    for now, before in zip(found.to_dict("records"), then["unrated"], strict=True):
        assert now["probabilities"] == pytest.approx(before["probabilities"], abs=0.02)
        assert now["expected"] == pytest.approx(before["expected"], abs=0.05)


def test_a_model_whose_set_has_changed_says_so_and_is_refitted_by_one_command(tmp_path, caplog):
    unpack(tmp_path)
    home, path = callgauge.Home(tmp_path / "home"), tmp_path / "models" / "timing.model"
    before = callgauge.load_model(path).card
    assert "version 1 of the feature set timing" in caplog.text
    with pytest.raises(callgauge.CallgaugeError, match=f"callgauge train --refit {path}"):
        callgauge.predict_unrated(home, path, study=ETS)
    command(home, "train", "--refit", path, "--workers", 1)
    after = callgauge.load_model(path)
    assert not after.changes
    assert (after.card.rubric, after.card.score["folds"], after.card.score["n"]) == (
        "latency",
        3,
        before.score["n"],
    )
    assert callgauge.predict_unrated(home, path, study=ETS)["value"].notna().all()


def test_refitting_keeps_the_settings_that_only_the_fitted_parts_held(saved, tmp_path):
    folder, _ = saved
    old = folder / "models" / "tuned-qwk.model"
    new = callgauge.refit_model(callgauge.Home(folder / "home"), old, tmp_path / "m", seed=1)
    assert (new.settings["objective"], new.settings["tune"], new.settings["seed"]) == ("qwk", True, 1)
    assert callgauge.load_model(old).card.notes[0].startswith("This study is synthetic")
