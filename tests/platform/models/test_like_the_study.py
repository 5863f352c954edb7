"""A saved model answers as it did in its study, whatever form a call comes in."""

import os
from dataclasses import replace

import pandas as pd
import pytest
from sklearn.ensemble import VotingRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV

import callgauge
from callgauge import CallgaugeError, ingest_study, predict_files, predict_unrated, train_model
from callgauge.calls.predicted import call_estimates
from callgauge.features.loose_words import WordReader
from callgauge.study.calls import find_call
from study_folders import rating, write_study

QUICK = {"features": "dialog", "learner": "ridge", "folds": 2}
RATED = 16


def write_dialog(path, repeats, labels=("Caller", "Agent")):
    """The caller opens, and has to say it again so many times."""
    caller, system = labels
    said = [(caller, "a table for two please"), (system, "well")] * (repeats + 1) + [(system, "so it is")]
    cues = (
        f"00:{2 * at:02}.000 --> 00:{2 * at + 1:02}.000\n<v {who}>{text}"
        for at, (who, text) in enumerate(said)
    )
    path.parent.mkdir(exist_ok=True)
    path.write_text("\n\n".join(["WEBVTT", *cues]))
    return path


def write_dialogs(folder, labels=("Caller", "Agent"), answers=(5, 4, 2, 1), **options):
    """The last four are unrated."""
    for number in range(RATED + 4):
        write_dialog(folder / f"c{number:02}.vtt", number % 4, labels)
    ratings = [rating(f"c{number:02}", "e", answers[number % 4]) for number in range(RATED)]
    return write_study(folder, ratings=ratings, **options)


def unrated_files(folder):
    return sorted(folder.glob("*.vtt"))[RATED:]


@pytest.mark.parametrize(
    ("labels", "toml"),
    [
        (("Jo", "Ava"), '[speakers]\nAVA = "system"'),
        (("SPEAKER_00", "SPEAKER_01"), 'voices = "caller-first"'),
    ],
)
def test_a_files_speakers_are_read_by_the_studys_settings(sqlite_home, tmp_path, labels, toml):
    ingest_study(sqlite_home, folder := write_dialogs(tmp_path / "study", labels, toml=toml))
    model = train_model(sqlite_home, tmp_path / "m", **QUICK)
    stored, loose = predict_unrated(sqlite_home, model), predict_files(model, unrated_files(folder))
    assert stored["value"].tolist() == loose["value"].tolist() == [5, 4, 2, 1]
    assert loose["expected"].tolist() == pytest.approx(stored["expected"].tolist())
    assert not any(loose["cautions"])
    assert b"ava" not in model.path.read_bytes().split(b"\n")[2].lower().replace(b"caveats", b"")


@pytest.fixture
def study(sqlite_home, tmp_path):
    ingest_study(sqlite_home, folder := write_dialogs(tmp_path / "study"))
    return folder


def test_a_file_whose_speakers_had_to_be_guessed_is_marked(sqlite_home, study, tmp_path):
    model = train_model(sqlite_home, tmp_path / "m", **QUICK)
    (cautions,) = predict_files(model, write_dialog(tmp_path / "new.vtt", 1, ("Jo", "Ava")))["cautions"]
    assert "maybe_swapped" in cautions


def test_a_good_transcript_serves_though_other_files_lie_beside_it(tmp_path):
    write_dialog(tmp_path / "c.2.VTT", 0)
    (tmp_path / "c.2.json").write_text('{"duration": 3}')
    (tmp_path / "c.2.wav.json").write_text("{")
    turns = WordReader().beside(tmp_path / "c.2.WAV").context.turns
    assert [turn.speaker for turn in turns] == ["caller", "system", "system"]


def test_a_classifier_keeps_its_class_weights(sqlite_home, tmp_path):
    rubrics = {"quality": {"labels": ["usual", "rare"]}}
    folder = write_dialogs(tmp_path / "study", answers=("usual", "usual", "usual", "rare"), rubrics=rubrics)
    ingest_study(sqlite_home, folder)
    learner = LogisticRegression(C=1e-5, class_weight={1: 1000})
    model = train_model(sqlite_home, tmp_path / "m", **QUICK | {"learner": learner})
    assert set(callgauge.prediction_table(sqlite_home)["predicted"]) == {"rare"}
    assert set(predict_unrated(sqlite_home, model)["value"]) == {"rare"}


@pytest.mark.parametrize(
    "learner",
    [GridSearchCV(Ridge(), {"alpha": [1, 2]}, cv=2), VotingRegressor([("line", LinearRegression())])],
)
def test_a_search_or_ensemble_is_saved_and_its_estimate_stays_on_the_scale(
    sqlite_home, study, tmp_path, learner
):
    model = train_model(sqlite_home, tmp_path / "m", **QUICK | {"learner": learner})
    assert predict_files(model, write_dialog(tmp_path / "long.vtt", 12))["expected"].tolist() == [1]


def test_an_estimate_says_that_its_call_has_changed_until_it_is_made_again(home, tmp_path):
    ingest_study(home, folder := write_dialogs(tmp_path / "study"))
    model = train_model(home, tmp_path / "m", **QUICK)

    def marked():
        found = (call_estimates(home, find_call(home, f"c{number}").id) for number in (16, 17))
        return ["has changed" in each["cautions"].item() for each in found]

    predict_unrated(home, model)
    write_dialog(folder / "c16.vtt", 3)
    ingest_study(home, folder)
    assert marked() == [True, False]
    callgauge.undo_ingest(home)
    assert marked() == [False, False]
    ingest_study(home, folder)
    predict_unrated(home, model)
    assert marked() == [False, False]
    callgauge.undo_ingest(home)
    assert marked() == [True, False]


def test_a_model_is_refitted_after_its_rubric_has_changed(sqlite_home, study, tmp_path):
    model = train_model(sqlite_home, tmp_path / "m", **QUICK)
    ingest_study(sqlite_home, write_dialogs(study, rubrics={"quality": {"scale": [1, 7]}}))
    assert callgauge.refit_model(sqlite_home, model).classes == list("1234567")


def test_a_model_does_not_replace_a_file_of_another_kind(sqlite_home, study):
    with pytest.raises(CallgaugeError, match="is not a model, so it is not replaced"):
        train_model(sqlite_home, study / "ratings.csv", **QUICK)
    assert (study / "ratings.csv").read_text().startswith("call_id")


def test_a_file_whose_name_is_not_utf_8_is_scored(sqlite_home, study, tmp_path, cli):
    model = train_model(sqlite_home, tmp_path / "m", **QUICK)
    write_dialog(tmp_path / "new" / os.fsdecode(b"caf\xe9.vtt"), 0)
    assert cli("predict", model.path, tmp_path / "new", "--out", tmp_path / "out.csv").exit_code == 0
    assert pd.read_csv(tmp_path / "out.csv")["value"].tolist() == [5]


def test_what_no_training_call_had_is_not_missed(sqlite_home, study, tmp_path):
    model = callgauge.load_model(
        train_model(sqlite_home, tmp_path / "m", features="dialog+ngrams", learner="late-fusion", folds=2)
    )
    known = {stream: each for stream, each in model.inputs.encoders.items() if str(stream) == "dialog"}
    model = replace(model, inputs=replace(model.inputs, encoders=known))
    assert predict_files(model, unrated_files(study))["missing"].tolist() == [{}] * 4
