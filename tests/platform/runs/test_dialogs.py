"""Runs on what happens in a call. The dialogs are synthetic."""

import numpy as np
import pytest
import sqlalchemy as sa
from scipy.io import wavfile

from callgauge import CallgaugeError, clean_store, forget_person, ingest_study, remove_study, run_experiment
from callgauge.db.tables.runs import features
from callgauge_workers.store import CALL_FEATURES
from callgauge_workers.text.sentence_encoder import DEFAULT_MODEL, Encoder
from spoken import need_models
from study_folders import rating, turn, write_study, write_wav

FOODS = ["thai", "greek", "french", "indian", "korean"]


def typed_study(folder, *, heard="", size=40):
    """A call is rated lower when its caller must repeat, and each of the system's apologies is rated 1."""
    calls, turns, ratings = [], [], []
    for number in range(size):
        call, tries, food = f"c{number}", 1 + number % 3, FOODS[number % 5]
        calls.append({"call_id": call, "caller_id": f"W{number // 2:04}"})
        for attempt in range(1, tries + 1):
            reply = f"Here is a {food} place." if attempt == tries else "Sorry, I did not get that."
            turns.append({"call_id": call, "speaker": "caller", "transcript": f"{food} food", "heard": heard})
            turns.append({"call_id": call, "speaker": "system", "transcript": reply})
            ratings.append(rating(call, "e1", 5 if attempt == tries else 1, rubric="reply", turn=2 * attempt))
        ratings.append(rating(call, "e1", 7 - 2 * tries))
    rubrics = {"quality": {"scale": [1, 5]}, "reply": {"scale": [1, 5]}}
    return write_study(folder, rubrics=rubrics, calls=calls, turns=turns, ratings=ratings)


def cached(home):
    with home.reading() as connection:
        return set(connection.execute(sa.select(features.c.feature_set, features.c.key)))


def test_a_bare_run_predicts_typed_dialogs_and_their_rated_turns(home, tmp_path, monkeypatch):
    need_models(DEFAULT_MODEL)
    encoded, encode = [], Encoder.__call__
    monkeypatch.setattr(Encoder, "__call__", lambda self, texts: encoded.extend(texts) or encode(self, texts))
    ingest_study(home, typed_study(tmp_path / "pilot"))
    results = run_experiment(home, folds=3).results.set_index("rubric")
    assert results["streams"].tolist() == ["dialog+ngrams+sentences"] * 2
    assert results.loc["reply", ["level", "n"]].tolist() == ["exchange", 79]
    assert (results["pearson"] > 0.95).all()
    assert len(encoded) == len(set(encoded)) == 11


def test_a_set_is_extracted_again_only_when_what_it_reads_has_changed(sqlite_home, tmp_path):
    settings = {"rubric": "quality", "features": "dialog+ngrams", "folds": 2}
    ingest_study(sqlite_home, typed_study(tmp_path / "pilot"))
    run_experiment(sqlite_home, **settings)
    before = cached(sqlite_home)
    ingest_study(sqlite_home, typed_study(tmp_path / "pilot", heard="tie food"))
    run_experiment(sqlite_home, **settings)
    assert {name for name, _ in cached(sqlite_home) - before} == {"dialog"}


@pytest.mark.parametrize(
    "erase", [lambda home: forget_person(home, "W0001"), lambda home: remove_study(home, "pilot")]
)
def test_features_of_words_leave_the_store_with_their_calls(sqlite_home, tmp_path, erase):
    ingest_study(sqlite_home, typed_study(tmp_path / "pilot"))
    run_experiment(sqlite_home, rubric="quality", features="ngrams", folds=2)
    assert sqlite_home.store.files(CALL_FEATURES)
    erase(sqlite_home)
    assert not sqlite_home.store.files(CALL_FEATURES)


def test_static_in_place_of_the_system_is_heard_on_its_side_only(sqlite_home, tmp_path):
    calls, ratings = [], []
    for number in range(24):
        path = write_wav(
            tmp_path / "pilot" / f"{number}.wav", pitch=100 + 5 * number, channels=2, seed=number
        )
        rate, samples = wavfile.read(path)
        if is_static := number % 2:
            samples[:, 0] = np.random.default_rng(number).normal(0, 3000, len(samples))
        wavfile.write(path, rate, samples)
        calls.append(
            {"call_id": number, "caller_id": f"w{number}", "recording": path.name, "caller_channel": 1}
        )
        ratings.append(rating(number, "e1", 1 if is_static else 5))
    ingest_study(sqlite_home, write_study(tmp_path / "pilot", calls=calls, ratings=ratings))
    found = run_experiment(sqlite_home, features=["emobase", "emobase@system"], learner="ridge", folds=3)
    caller, system = found.results["accuracy"]
    assert caller < 0.7 < 1 == system


@pytest.mark.parametrize(
    ("start", "end", "cause"),
    [
        (2000, 3800, "milliseconds"),
        (32_000, 60_000, "samples"),
        (1.7e9, 1.7e9 + 3, "clock"),
        (9, 11, "is whole"),
    ],
)
def test_turns_beyond_their_recording_are_refused_with_the_likely_cause(
    sqlite_home, tmp_path, start, end, cause
):
    folder = write_study(
        tmp_path / "pilot",
        calls=[{"call_id": "a", "recording": "a.wav"}],
        turns=[turn("a", "caller", start, end)],
    )
    write_wav(folder / "a.wav", seconds=4)
    with pytest.raises(
        CallgaugeError, match=rf"turns.csv, row 2: turn 1 of the call a .* lasts 4.0 s.*{cause}"
    ):
        ingest_study(sqlite_home, folder)


def test_turns_that_last_minutes_are_doubted_where_nothing_was_recorded(sqlite_home, tmp_path):
    turns = [
        turn(call, "caller", start * unit, (start + 2) * unit)
        for call, unit in (("fine", 1), ("odd", 1000))
        for start in (0, 3)
    ]
    report = ingest_study(sqlite_home, write_study(tmp_path / "pilot", turns=turns))
    (note,) = (each for each in report.notes if "milliseconds" in each)
    assert "2,000 s in: odd." in note


def test_text_is_cleaned_by_the_name_that_it_was_run_by(sqlite_home, tmp_path):
    ingest_study(sqlite_home, typed_study(tmp_path / "pilot"))
    run_experiment(sqlite_home, rubric="quality", features="dialog+ngrams", folds=2)
    clean_store(sqlite_home, feature_sets=["text"])
    assert {name for name, _ in cached(sqlite_home)} == {"dialog"}
