"""A clip's words count the same in a study, beside a file and live."""

from dataclasses import replace

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import callgauge
from callgauge import Home, LiveEstimator, ingest_study, predict_files, predict_unrated, train_model
from callgauge.runs.automatic import sets_meant
from callgauge.runs.inventory import take_inventory
from callgauge.study.studies import find_study
from callgauge_workers.features import intelligibility
from callgauge_workers.media.audio import read_audio
from callgauge_workers.speech.turns import DETECTOR_MODELS
from media_files import recording
from spoken import need_models, sentence
from study_folders import rating, write_study

CLIPS = (0, 1008, 1, 1033, 2, 3)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Clips 4 and 5 are unrated, and 5 has no transcript."""
    pytest.importorskip("ctranslate2")
    need_models("whisper-base", "whisper-tiny", *DETECTOR_MODELS)
    folder = tmp_path_factory.mktemp("clips")
    calls = [
        {"call_id": f"c{at}", "recording": f"{at}.wav", "transcript": sentence(index)[1] * (at < 5)}
        for at, index in enumerate(CLIPS)
    ]
    write_study(folder, calls=calls, ratings=[rating(f"c{at}", "e1", 5 - at % 2 * 4) for at in range(4)])
    for at, index in enumerate(CLIPS):
        (folder / f"{at}.wav").write_bytes(recording("wav", sentence(index)[0]))
    home = Home(tmp_path_factory.mktemp("home"))
    ingest_study(home, folder)
    yield home, folder
    home.engine.dispose()


@pytest.fixture(scope="module")
def model(study):
    """Its file, and its estimate of clip 4 in the study."""
    home, folder = study
    path = train_model(home, folder / "m.model", features="intelligibility", learner="ridge", folds=2).path
    return path, predict_unrated(home, path)["expected"][0]


def clip_with(folder, suffix):
    samples, words = sentence(2)
    (folder / "c.wav").write_bytes(recording("wav", samples))
    cue = f"WEBVTT\n\n00:00.300 --> 00:{len(samples) / 16_000 - 0.3:06.3f}\n"
    (folder / f"c.{suffix}").write_text(cue * (suffix == "vtt") + words)
    return folder / "c.wav"


@pytest.mark.parametrize("every", [None, 2])
@pytest.mark.parametrize("suffix", ["txt", "vtt"])
def test_a_transcript_beside_a_file_serves_in_either_form(model, tmp_path, suffix, every):
    found = predict_files(model[0], clip_with(tmp_path, suffix), every=every)
    assert found["expected"].iloc[-1] == pytest.approx(model[1])


def test_a_pushed_turn_serves_and_later_speech_does_not_count_against_it(model, tmp_path):
    live, words = LiveEstimator(model[0]), sentence(2)[1]
    with clip_with(tmp_path, "txt").open("rb") as source:
        samples = np.concatenate(list(read_audio(source)))
    live.push_audio(samples)
    assert live.estimate() is None and "trained with a transcript, and here has none" in live.reason
    live.push_turn("caller", words)
    assert live.estimate().expected == pytest.approx(model[1])
    live.push_audio(np.zeros(16_000, np.float32))
    paused = live.estimate().expected
    live.push_audio(sentence(3)[0])
    assert live.estimate().expected == paused


def test_features_reads_the_transcript_beside_a_file(tmp_path, caplog):
    need_models("whisper-base")
    path = clip_with(tmp_path, "txt")
    (tmp_path / "d.wav").write_bytes(path.read_bytes())
    (tmp_path / "d.vtt").write_text("no cues")
    found = callgauge.file_features(tmp_path, "intelligibility")
    assert np.exp(found["log_words"].item()) == pytest.approx(len(sentence(2)[1].split()))
    assert "d.vtt" in caplog.text


def test_an_unrated_call_whose_words_were_recognised_is_marked(study, tmp_path):
    home, _ = study
    path = train_model(home, tmp_path / "m.model", features="ngrams", learner="ridge", folds=2).path
    callgauge.transcribe(home, size="tiny")
    assert ["recognised" in each for each in predict_unrated(home, path)["cautions"]] == [False, True]


def test_a_model_of_clips_takes_a_short_file_for_a_clip_as_its_study_does(study, tmp_path):
    home, _ = study
    path = train_model(home, tmp_path / "m.model", features="emobase", learner="ridge", folds=2).path
    two_voices = np.concatenate([sentence(index)[0] for index in (1119, 1120)])
    (tmp_path / "two.wav").write_bytes(recording("wav", two_voices))
    loaded = callgauge.load_model(path)
    assert "mixed" not in predict_files(loaded, tmp_path / "two.wav")["cautions"][0]
    of_calls = replace(loaded, inputs=replace(loaded.inputs, clip_seconds=6))
    assert "mixed" in predict_files(of_calls, tmp_path / "two.wav")["cautions"][0]


@pytest.mark.parametrize(("speaker", "is_used"), [("caller", True), ("system", False)])
def test_auto_does_not_score_the_transcript_of_a_whole_dialog(sqlite_home, tmp_path, speaker, is_used):
    calls = [{"call_id": "c", "recording": "c.wav", "transcript": "hello there"}]
    turns = [{"call_id": "c", "speaker": speaker, "start": 0, "end": 1}]
    folder = write_study(tmp_path / "s", calls=calls, turns=turns, ratings=[rating("c", "e1", 1)])
    clip_with(folder, "txt")
    ingest_study(sqlite_home, folder)
    with sqlite_home.reading() as connection:
        inventory = take_inventory(connection, find_study(connection, None))
    assert ("intelligibility" in sets_meant("auto", inventory, "call")) == is_used


def test_live_features_are_worked_out_on_one_thread_as_a_workers_are(model, monkeypatch):
    """With more, sums are rounded otherwise, and the quantised network magnifies that."""
    threads, score = set(), intelligibility.score_words

    def counting(*arguments):
        threads.update(each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas")
        return score(*arguments)

    monkeypatch.setattr(intelligibility, "score_words", counting)
    live = LiveEstimator(model[0])
    with threadpool_limits(2):
        live.push_audio(sentence(2)[0])
        live.push_turn("caller", sentence(2)[1])
        live.estimate()
    assert threads == {1}
