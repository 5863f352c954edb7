"""A file's parties are told apart as those of the training calls were."""

import json
from dataclasses import replace

import numpy as np
import pytest

from callgauge import Home, ingest_study, load_model, predict_files, predict_unrated, train_model, transcribe
from callgauge.models.loose_calls import find_calls
from callgauge.study.calls import find_call
from callgauge_workers.live.opening import open_call
from callgauge_workers.spans import OTHER_PARTY
from callgauge_workers.speech.turns import DETECTOR_MODELS
from media_files import recording
from spoken import need_models
from spoken_dialogs import CALLERS, SMALL_TALK, assert_same_turns, dialog
from study_folders import rating, write_study


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """Trained on stereo calls with no setting, whose caller is on the left."""
    need_models(*DETECTOR_MODELS)
    folder = tmp_path_factory.mktemp("bare")
    calls = [{"call_id": f"c{at}", "caller_id": f"p{at}", "recording": f"{at}.wav"} for at in range(6)]
    ratings = [rating(f"c{at}", "e1", 1 + at % 2 * 4) for at in range(6)]
    write_study(folder / "study", calls=calls, ratings=ratings)
    for at in range(6):
        sound, _ = dialog(CALLERS[at % 2], wait=1 + at / 10)
        (folder / f"study/{at}.wav").write_bytes(recording("wav", sound))
    home = Home(folder / "home")
    ingest_study(home, folder / "study")
    card = train_model(home, folder / "m.model", features="emobase", learner="ridge", folds=3)
    home.engine.dispose()
    return load_model(card.path)


@pytest.fixture
def files(tmp_path):
    sound, turns = dialog()
    for name, channels in (("left", sound), ("right", sound[::-1]), ("mono", sound.sum(axis=0))):
        (tmp_path / f"{name}.wav").write_bytes(recording("wav", channels))
    return tmp_path, turns


def write_transcript(path, turns, *, named):
    cues = [{"start": turn.start, "end": turn.end, "text": turn.transcript} for turn in turns]
    if named:
        cues = [cue | {"speaker": turn.speaker} for cue, turn in zip(cues, turns, strict=True)]
    path.write_text(json.dumps({"text": "", "segments": cues}))


@pytest.mark.parametrize("every", [None, 60])
def test_a_file_whose_caller_seems_to_be_on_the_other_channel_is_marked(model, tmp_path, every):
    paths, sound = [tmp_path / "left.wav", tmp_path / "right.wav"], dialog(**SMALL_TALK)[0]
    for path, channels in zip(paths, (sound, sound[::-1]), strict=True):
        path.write_bytes(recording("wav", channels))
    cautions = predict_files(model, paths, every=every)["cautions"]
    assert ["swapped" in each for each in cautions] == [False, True]
    assert "swapped" not in predict_files(model, paths[1], channel=0, every=every)["cautions"][0]


@pytest.mark.parametrize("words", ["named", "unnamed", "heard"])
def test_words_show_the_callers_channel(model, files, words):
    folder, turns = files
    if words == "heard":
        pytest.importorskip("ctranslate2")
        need_models("whisper-tiny")
    else:
        write_transcript(folder / "right.json", turns, named=words == "named")
    left, right = predict_files(model, [folder / "left.wav", folder / "right.wav"]).to_dict("records")
    assert right["expected"] == pytest.approx(left["expected"])
    assert "swapped" not in right["cautions"]


@pytest.mark.parametrize("gains", [(1, 0), (0, 1), (1, -1)], ids=["left", "right", "inverted"])
def test_a_mix_on_miswired_channels_is_scored_as_the_mix(model, files, gains):
    folder, _ = files
    (folder / "odd.wav").write_bytes(recording("wav", np.outer(gains, dialog()[0].sum(axis=0))))
    mono, odd = predict_files(model, [folder / "mono.wav", folder / "odd.wav"]).to_dict("records")
    assert odd["expected"] == pytest.approx(mono["expected"], abs=0.01)
    assert "mixed" in odd["cautions"]


def test_a_broken_transcript_does_not_stop_a_model_that_only_listens(model, files):
    (files[0] / "left.json").write_text("{")
    assert predict_files(model, files[0] / "left.wav")["value"].notna().all()


@pytest.mark.parametrize("name", ["left", "mono"])
def test_the_speakers_of_a_transcript_that_names_none_are_told_from_the_sound(model, files, name):
    folder, turns = files
    write_transcript(folder / f"{name}.json", turns, named=False)
    ((call,), _) = find_calls(folder / f"{name}.wav", model, None)[folder / f"{name}.wav"]
    assert_same_turns(open_call(call, model.inputs).context.turns, turns)


@pytest.mark.parametrize("every", [None, 60])
def test_a_mono_file_whose_parties_cannot_be_told_is_marked(model, tmp_path, every):
    (tmp_path / "c.wav").write_bytes(recording("wav", dialog(**SMALL_TALK)[0].sum(axis=0)))
    assert "maybe_swapped" in predict_files(model, tmp_path / "c.wav", every=every)["cautions"][0]


def test_a_bare_recording_is_transcribed_as_the_training_calls_were(sqlite_home, tmp_path):
    pytest.importorskip("ctranslate2")
    need_models("whisper-tiny", *DETECTOR_MODELS)
    calls = [{"call_id": f"c{at}", "caller_id": f"p{at}", "recording": f"{at}.wav"} for at in range(5)]
    ratings = [rating(f"c{at}", "e1", 1 + at % 2 * 4) for at in range(4)]
    folder = write_study(
        tmp_path / "s", calls=calls, ratings=ratings, toml='caller_channel = 0\nlanguage = "en"'
    )
    for at in range(5):
        sound, _ = dialog(wait=1 + at / 10, **(SMALL_TALK if at % 2 else {}))
        (folder / f"{at}.wav").write_bytes(recording("wav", sound))
    ingest_study(sqlite_home, folder)
    transcribe(sqlite_home, size="tiny")
    path = train_model(sqlite_home, tmp_path / "m.model", features="ngrams", learner="ridge", folds=2).path
    (loose,) = predict_files(path, folder / "4.wav").to_dict("records")
    assert (loose["missing"], "recognised" in loose["cautions"]) == ({}, False)
    assert loose["expected"] == pytest.approx(predict_unrated(sqlite_home, path)["expected"].item())
    for every in (None, 60):
        trained = predict_files(path, [folder / "0.wav", folder / "1.wav"], every=every)
        assert trained["value"].tolist() == [1, 5]


def test_a_mono_file_that_is_played_live_has_no_overlaps_either(sqlite_home, files):
    need_models(*DETECTOR_MODELS)
    calls = [{"call_id": f"c{at}", "caller_id": f"p{at}", "recording": f"{at}.wav"} for at in range(4)]
    ratings = [rating(f"c{at}", "e1", 1 + at % 2 * 4) for at in range(4)]
    folder = write_study(files[0] / "s", calls=calls, ratings=ratings, toml="caller_channel = 0")
    for at in range(4):
        (folder / f"{at}.wav").write_bytes(recording("wav", dialog(wait=1 + at / 4)[0]))
    ingest_study(sqlite_home, folder)
    path = train_model(sqlite_home, folder / "m.model", features="timing", learner="ridge", folds=2).path
    for every in (None, 60):
        assert "incomplete" in predict_files(path, files[0] / "mono.wav", every=every)["cautions"][0]


@pytest.mark.parametrize("toml", ['voices = "caller-first"', "caller_channel = 0"])
def test_where_callers_open_the_calls_they_open_a_file_too(sqlite_home, tmp_path, toml):
    """The transcripts name nobody, and small talk does not give the system away."""
    need_models(*DETECTOR_MODELS)
    sound, turns = dialog(**SMALL_TALK)
    sound, turns = sound[::-1], [turn._replace(speaker=OTHER_PARTY[turn.speaker]) for turn in turns]
    ratings = [rating(f"c{at}", "e1", 1 + at % 2 * 4) for at in range(8)]
    folder = write_study(tmp_path / "study", toml=toml, ratings=ratings)
    for at in range(8):
        (folder / f"c{at}.wav").write_bytes(recording("wav", sound * (1 - at / 20)))
        write_transcript(folder / f"c{at}.json", turns, named=False)
    ingest_study(sqlite_home, folder)
    model = load_model(train_model(sqlite_home, tmp_path / "m", features="timing", learner="ridge", folds=2))
    speakers = [turn.speaker for turn in turns]
    assert [turn.speaker for turn in find_call(sqlite_home, "c0").turns] == speakers
    (mono := tmp_path / "new.wav").write_bytes(recording("wav", sound.sum(axis=0)))
    write_transcript(tmp_path / "new.json", turns, named=False)
    opened = open_call(find_calls(mono, model, None)[mono].calls[0], model.inputs)
    assert [turn.speaker for turn in opened.context.turns] == speakers and not opened.cautions


def test_a_recording_is_paired_with_the_log_or_transcript_of_its_name_elsewhere(model, files):
    folder, turns = files
    (folder / "words").mkdir()
    write_transcript(folder / "words/left.json", turns, named=True)
    logs = ({"id": name, "messages": [{"role": "user", "content": name}]} for name in ("right", "typed"))
    (folder / "calls.jsonl").write_text("\n".join(map(json.dumps, logs)))
    by_turn = replace(model, inputs=replace(model.inputs, level="turn"))
    found = {
        (path.name, name): (bool(call.path), len(call.context.turns))
        for path, file in find_calls(folder, by_turn, None).items()
        for call, name in zip(*file, strict=True)
    }
    assert found == {
        ("left.wav", None): (True, len(turns)),
        ("right.wav", "right"): (True, 1),
        ("mono.wav", None): (True, 0),
        ("calls.jsonl", "typed"): (False, 1),
    }
