"""A model of voices says so when it is given none, and marks what is unlike its training calls."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import signal

import callgauge
from callgauge import Home, LiveEstimator, ingest_study, predict_files, predict_unrated, train_model
from callgauge.simulate.speech import Manner, Voice, utter
from media_files import recording
from non_speech import sounds
from study_folders import rating, write_study


def voice(number):
    return utter(
        Voice(110 + 90 * (number % 2) + number, 1, 1.1), Manner(), 1.5, np.random.default_rng(number)
    )


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("voices")
    muffled = signal.sosfilt(signal.butter(8, 900, fs=16_000, output="sos"), voice(41)).astype(np.float32)
    unrated = {"usual": voice(41), "muffled": muffled} | {
        name: sounds()[name] for name in ("chord", "hiss", "zeros")
    }
    clips = {f"c{number}": voice(number) for number in range(30)} | unrated
    write_study(
        folder,
        calls=[{"call_id": name, "caller_id": name, "recording": f"{name}.wav"} for name in clips],
        ratings=[rating(f"c{number}", "e", 1 + 4 * (number % 2)) for number in range(30)],
    )
    for name, sound in clips.items():
        (folder / f"{name}.wav").write_bytes(recording("wav", sound))
    home = Home(tmp_path_factory.mktemp("home"))
    ingest_study(home, folder)
    yield home, train_model(home, home.path / "m", features="emobase", learner="svc", folds=2).path, folder
    home.engine.dispose()


def test_no_speech_gives_a_reason_and_no_value_in_files_a_study_and_live(trained, cli):
    home, model, folder = trained
    printed = cli("predict", model, folder / "chord.wav", "--json")
    (row,) = json.loads(printed.stdout)
    assert (printed.exit_code, row["value"], row["probabilities"], row["reason"]) == (
        0,
        None,
        None,
        "it holds no speech",
    )
    found = predict_unrated(home, model).set_index("call_id")
    assert found["value"].dropna().index.tolist() == ["muffled", "usual"]
    assert found["reason"].dropna().to_dict() == dict.fromkeys(
        ("chord", "hiss", "zeros"), "it holds no speech"
    )
    assert predict_files(model, folder / "hiss.wav", every=1)["value"].isna().all()
    live = LiveEstimator(model)
    live.push_audio(sounds()["hiss"])
    assert (live.estimate(), live.reason) == (None, "it holds no speech")
    live.push_audio(voice(1))
    assert live.estimate()


def test_unfamiliar_sound_is_marked_on_the_estimate_and_stays_so_when_stored(trained, tmp_path):
    home, model, folder = trained
    usual, muffled = predict_files(model, [folder / "usual.wav", folder / "muffled.wav"])["cautions"]
    assert (usual, muffled) == ({}, {"unfamiliar": "it is unlike the training calls in emobase"})
    predict_unrated(home, model)
    callgauge.export_study(home, tmp_path / "out")
    assert pd.read_csv(tmp_path / "out/estimates.csv")["cautions"].dropna().tolist() == [
        muffled["unfamiliar"]
    ]
