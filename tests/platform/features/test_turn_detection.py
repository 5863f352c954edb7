import json
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from callgauge import (
    CallgaugeError,
    Home,
    call_measures,
    export_study,
    forget_person,
    ingest_study,
    run_experiment,
    study_status,
    transcribe,
)
from callgauge.cluster.pool import Pool
from callgauge.db.tables.ratings import ratings
from callgauge.db.tables.speech import call_parties, call_words, detections
from callgauge.features.cache import Need, ensure_features, read_cached
from callgauge.features.sources import source_of
from callgauge.features.turn_detection import ensure_parties
from callgauge.progress import no_progress
from callgauge.study.calls import find_call
from callgauge_workers.features import FEATURE_SETS
from callgauge_workers.spans import Span
from callgauge_workers.speech.turns import DETECTOR_MODELS
from media_files import recording
from spoken import describe, need_models
from spoken_dialogs import CALLERS, SMALL_TALK, assert_same_turns, dialog
from study_folders import rating, turn, write_study


@pytest.fixture(autouse=True)
def models():
    need_models(*DETECTOR_MODELS)


def write_calls(folder, *sounds, toml="", caller=None, **tables):
    calls = [
        {"call_id": f"c{at}", "caller_id": caller or f"caller-{at}", "recording": f"{at}.wav"}
        for at in range(len(sounds))
    ]
    write_study(folder, calls=calls, toml=toml, **tables)
    for at, sound in enumerate(sounds):
        (folder / f"{at}.wav").write_bytes(recording("wav", sound))
    return folder


def assert_hears(home, name, feature_set, sound):
    """The call's pitch by that set is the sound's own."""
    calls, needs = {1: find_call(home, name)}, [Need(1, Span(), feature_set)]
    (values,) = read_cached(
        home, list(ensure_features(home, calls, needs, Pool(), no_progress).paths.values())
    )
    pitch = values[FEATURE_SETS["emobase"].columns.index("F0_sma_amean")]
    assert pitch == pytest.approx(describe("emobase", sound)[0]["F0_sma_amean"], rel=0.15)


def test_in_mono_calls_the_recurring_voice_is_the_system_and_features_hear_the_caller(home, tmp_path):
    spoken = [dialog(caller, caller_opens=True, wait=1.5) for caller in CALLERS[:3]]
    ingest_study(home, write_calls(tmp_path / "study", *(sound.sum(axis=0) for sound, _ in spoken)))
    assert call_measures(home)["system_latency_median"].tolist() == pytest.approx([1.5] * 3, abs=0.25)
    for at, (_, turns) in enumerate(spoken):
        assert_same_turns(find_call(home, f"c{at}").turns, turns)
    assert_hears(home, "c0", "emobase", spoken[0][0][0])
    assert_hears(home, "c0", "emobase@system", spoken[0][0][1])
    assert study_status(home)[["turns", "detected_turns"]].values.tolist() == [[0, 12]]


def test_ingest_says_which_channel_is_the_callers_and_a_correction_takes_effect(sqlite_home, cli, tmp_path):
    sound = dialog(**SMALL_TALK)[0][::-1]
    assert (
        "the caller is on channel 1. The system is whoever opens"
        in cli("ingest", write_calls(tmp_path / "s", sound)).output
    )
    before = call_measures(sqlite_home, level="turn")
    assert "on channel 1" in cli("status").output
    corrected = write_calls(tmp_path / "s", sound, toml="caller_channel = 0")
    ingest_study(sqlite_home, corrected)
    assert find_call(sqlite_home, "c0").turns == ()
    ingest_study(fresh := Home(tmp_path / "fresh"), corrected)
    pd.testing.assert_frame_equal(
        after := call_measures(sqlite_home, level="turn"), call_measures(fresh, level="turn")
    )
    assert (before["speaker"] != after["speaker"]).all()


def test_ingest_does_not_listen_to_mono_saved_as_stereo(sqlite_home, tmp_path):
    sound, turns = dialog()
    ingest_study(sqlite_home, write_calls(tmp_path, np.tile(sound.sum(axis=0), (2, 1))))
    with sqlite_home.reading() as connection:
        assert not connection.execute(detections.select()).all()
    call_measures(sqlite_home)
    assert_same_turns(find_call(sqlite_home, "c0").turns, turns)


def test_a_clip_is_heard_whole_whether_or_not_its_turns_were_detected(sqlite_home, tmp_path):
    ingest_study(sqlite_home, write_calls(tmp_path, dialog()[0][0, 48_000:140_000]))
    before = source_of(find_call(sqlite_home, "c0"), "embedding").key(Span())
    call_measures(sqlite_home)
    assert find_call(sqlite_home, "c0").turns
    assert source_of(find_call(sqlite_home, "c0"), "embedding").key(Span()) == before


def test_among_clips_a_short_recording_is_a_clip_whatever_came_before(sqlite_home, tmp_path):
    mix = dialog()[0].mean(axis=0)
    assert 6 < len(mix) / 16_000 < 20
    ingest_study(sqlite_home, write_calls(tmp_path, mix))
    call_measures(sqlite_home)
    assert find_call(sqlite_home, "c0").parties.has_system
    ingest_study(sqlite_home, write_calls(tmp_path, mix, *(mix[: 40_000 + at] for at in range(3))))
    ensure_parties(sqlite_home, 1, Pool(), no_progress, clips=False)
    assert not find_call(sqlite_home, "c0").parties.has_system
    assert find_call(sqlite_home, "c1").parties is None


def test_a_clips_transcript_is_read_without_detecting_its_turns(sqlite_home, tmp_path):
    sounds = [dialog()[0][0, 48_000 : 140_000 + 100 * at] for at in range(6)]
    folder = write_calls(tmp_path, *sounds, ratings=[rating(f"c{at}", "e1", 1 + at % 2) for at in range(6)])
    calls = pd.read_csv(folder / "calls.csv").assign(transcript=["one two", "three four"] * 3)
    calls.to_csv(folder / "calls.csv", index=False)
    ingest_study(sqlite_home, folder)
    settings = {"features": "ngrams", "learner": "ridge", "folds": 2, "workers": 1}
    before = run_experiment(sqlite_home, **settings).results["pearson"].tolist()
    assert not find_call(sqlite_home, "c0").turns
    call_measures(sqlite_home)
    assert find_call(sqlite_home, "c0").turns
    assert run_experiment(sqlite_home, **settings).results["pearson"].tolist() == before


@pytest.mark.parametrize("speakers_known", [True, False])
def test_given_turns_keep_their_times_and_show_where_the_caller_is(sqlite_home, tmp_path, speakers_known):
    sound, turns = dialog()
    folder = write_calls(tmp_path, sound.sum(axis=0), turns=[turn("c0", *each[:3]) for each in turns])
    if not speakers_known:
        (folder / "turns.csv").unlink()
        (folder / "calls.csv").unlink()
        (folder / "0.json").write_text(cues_of(turns))
    ingest_study(sqlite_home, folder)
    (name,) = call_measures(sqlite_home)["call_id"]
    assert_same_turns(find_call(sqlite_home, name).turns, turns)
    assert_hears(sqlite_home, name, "emobase", sound[0])


@pytest.mark.parametrize("gains", [(1, 0), (0, 1), (1, -1)], ids=["left", "right", "inverted"])
@pytest.mark.parametrize("turns_given", [True, False])
def test_a_mix_on_miswired_channels_is_measured_as_the_mix(sqlite_home, tmp_path, gains, turns_given):
    sound, turns = dialog()
    mix = sound.sum(axis=0)
    given = (
        {"turns": [turn(call, *each[:3]) for call in ("c0", "c1") for each in turns]} if turns_given else {}
    )
    ingest_study(
        sqlite_home, write_calls(tmp_path, mix, np.outer(gains, mix), toml='voices = "system-first"', **given)
    )
    mono, stereo = call_measures(sqlite_home).filter(regex="speech_level|latency_median").to_numpy(float)
    assert np.isfinite(mono).all()
    np.testing.assert_allclose(stereo, mono, atol=0.1)


def test_words_tell_of_swapped_channels_against_the_studys_habit(sqlite_home, tmp_path):
    pytest.importorskip("ctranslate2")
    need_models("whisper-tiny")
    sounds = [dialog(wait=1 + at / 10)[0] for at in range(4)]
    # One caller, so that no voice is seen to recur with others.
    folder = write_calls(tmp_path, *sounds[:3], sounds[3][::-1], caller="one")
    ingest_study(sqlite_home, folder)
    call_measures(sqlite_home)
    assert [find_call(sqlite_home, f"c{at}").channel for at in range(4)] == [0, 0, 0, 1]


def test_a_call_that_could_not_be_listened_to_is_listened_to_again(sqlite_home, tmp_path, monkeypatch):
    pytest.importorskip("ctranslate2")
    need_models("whisper-tiny")
    ingest_study(sqlite_home, write_calls(tmp_path, dialog(caller_opens=True)[0].sum(axis=0)))
    with monkeypatch.context() as broken:
        broken.setattr("callgauge_workers.speech.recogniser._load", None)
        assert call_measures(sqlite_home)["roles_guessed"].item()
        with pytest.raises(CallgaugeError, match="No recording could be transcribed"):
            transcribe(sqlite_home, size="tiny")
    assert not call_measures(sqlite_home)["roles_guessed"].item()


def test_words_follow_their_recording_into_exports_and_out_of_the_home(home, tmp_path):
    pytest.importorskip("ctranslate2")
    need_models("whisper-base")
    sound = dialog()[0]
    ingest_study(home, write_calls(tmp_path / "study", sound, toml='language = "en"'))
    call_measures(home)
    of_sound = source_of(find_call(home, "c0"), "proficiency").key(Span())
    assert transcribe(home)[["language", "turns"]].values.tolist() == [["en", 4]]
    assert source_of(find_call(home, "c0"), "proficiency").key(Span()) == of_sound
    export_study(home, tmp_path / "out")
    exported = pd.read_csv(tmp_path / "out/turns.csv")
    assert exported[["origin", "recognised"]].values.tolist() == [["detected", True]] * 4
    assert "help you" in exported["transcript"][0]

    later = dialog(caller_opens=True)[0]
    ingest_study(home, write_calls(tmp_path / "study", later, toml='language = "en"\ncaller_channel = 0'))
    assert "help you" in call_measures(home, level="turn")["transcript"][1]
    forget_person(home, "caller-0")
    with home.reading() as connection:
        assert not any(
            connection.execute(each.select()).all() for each in (call_parties, call_words, detections)
        )


def test_turns_that_an_earlier_release_detected_survive_the_upgrade(tmp_path):
    (tmp_path / "home").mkdir()
    with closing(sqlite3.connect(tmp_path / "home/callgauge.db")) as database:
        database.executescript((Path(__file__).parents[1] / "db/saved/0001.sql").read_text())
        database.executescript("UPDATE turns SET origin = 'detected', transcript = NULL")
        (name,) = database.execute("SELECT name FROM calls WHERE id = 1").fetchone()
    call = find_call(Home(tmp_path / "home"), name)
    assert call.turns_detected
    assert [each[:3] for each in call.turns] == [("system", 0.0, 0.3), ("caller", 0.4, 0.9)]


def test_text_does_without_the_english_encoder_in_a_german_study(sqlite_home, tmp_path):
    turns = [turn(f"c{at}", "caller", 0, 1, transcript=("sehr gut", "schlecht")[at % 2]) for at in range(12)]
    given = [rating(f"c{at}", "e1", (5, 1)[at % 2]) for at in range(12)]
    ingest_study(sqlite_home, write_study(tmp_path, toml='language = "de"', turns=turns, ratings=given))
    found = run_experiment(sqlite_home, features="text", learner="ridge", folds=2)
    assert set(found.results["streams"]) == {"ngrams"}
    assert "for English only, and the calls are in German" in str(found.skipped)


@pytest.mark.parametrize("is_rated", [True, False])
def test_an_earlier_releases_turns_are_detected_again_unless_they_were_rated(sqlite_home, tmp_path, is_rated):
    ingest_study(
        sqlite_home, write_calls(tmp_path, dialog()[0][0, 48_000:140_000], ratings=[rating("c0", "e1", 3)])
    )
    call_measures(sqlite_home)
    with sqlite_home.writing() as connection:
        connection.execute(call_parties.update().values(basis=None, turns=[["caller", 1.0, 2.0]], tracks={}))
        if is_rated:
            connection.execute(ratings.update().values(speaker="caller", start=1.0, end=2.0))
    assert (call_measures(sqlite_home, level="turn")["end"].tolist() == [2.0]) == is_rated


def test_a_party_that_never_speaks_has_no_speech_level(sqlite_home, tmp_path):
    sound, turns = dialog()
    greeting = sound[:, : int(turns[1].start * 16_000) - 1_600]
    ingest_study(sqlite_home, write_calls(tmp_path, sound, greeting, sound[0] * 0))
    found = call_measures(sqlite_home)
    for name in ("snr_db", "speech_level_db"):
        assert found[f"caller_{name}"].notna().tolist() == [True, False, False]
        assert found[f"system_{name}"].notna().tolist() == [True, True, False]
    assert found["caller_noise_level_db"].notna().all()


def cues_of(turns, **labels):
    segments = [
        {"start": each.start, "end": each.end, "text": each.transcript, "speaker": labels.get(each.speaker)}
        for each in turns
    ]
    return json.dumps({"text": "", "segments": segments})


@pytest.mark.parametrize("words", ["heard", "unnamed", "numbered"])
def test_a_lone_mono_call_that_the_caller_opens_is_told_by_its_words(sqlite_home, tmp_path, words):
    sound, turns = dialog(caller_opens=True, wait=1.5)
    folder = write_calls(tmp_path, sound.sum(axis=0))
    if words == "heard":
        pytest.importorskip("ctranslate2")
        need_models("whisper-tiny")
    else:
        labels = {"caller": "SPEAKER_00", "system": "SPEAKER_01"} if words == "numbered" else {}
        (folder / "0.json").write_text(cues_of(turns, **labels))
    ingest_study(sqlite_home, folder)
    (found,) = call_measures(sqlite_home).to_dict("records")
    assert found["system_latency_median"] == pytest.approx(1.5, abs=0.25)
    assert pd.isna(found["caller_interruptions"])


def test_parties_that_cannot_be_told_are_not_measured_until_a_setting_says(sqlite_home, tmp_path, caplog):
    sound = dialog(caller_opens=True, wait=1.5, **SMALL_TALK)[0].sum(axis=0)
    ingest_study(sqlite_home, write_calls(tmp_path, sound))
    with caplog.at_level("INFO", "callgauge"):
        found = call_measures(sqlite_home)
    assert 'neither party is measured. Set voices = "system-first"' in caplog.text
    assert found.filter(regex="^(caller|system)_(?!version)").isna().all(axis=None)
    assert found[["turns", "roles_guessed"]].values.tolist() == [[4, True]]
    assert call_measures(sqlite_home, level="turn")["latency"].isna().all()
    ingest_study(sqlite_home, write_calls(tmp_path, sound, toml='voices = "caller-first"'))
    assert call_measures(sqlite_home)["system_latency_median"].tolist() == pytest.approx([1.5], abs=0.25)


def test_a_version_in_mono_does_not_seem_to_be_interrupted_less(sqlite_home, cli, tmp_path):
    sound = dialog()[0]
    # The caller comes in a second before the system has finished.
    sound = np.stack([np.roll(sound[0], -round(1.7 * 16_000)), sound[1]])
    calls = [
        {"call_id": f"c{at}", "recording": f"{at}.wav", "system_version": ("stereo", "mono")[at % 2]}
        for at in range(4)
    ]
    write_study(tmp_path, calls=calls, toml='voices = "system-first"')
    for at in range(4):
        heard = sound.sum(axis=0) if at % 2 else sound
        (tmp_path / f"{at}.wav").write_bytes(recording("wav", heard * (1 - at / 10)))
    ingest_study(sqlite_home, tmp_path)
    found = call_measures(sqlite_home).set_index("system_version")
    assert found.loc["stereo", "caller_interruptions"].tolist() == [2, 2]
    assert found.loc["mono", ["caller_interruptions", "system_time_to_stop"]].isna().all(axis=None)
    by_turn = call_measures(sqlite_home, level="turn").set_index("call_id")
    assert by_turn.loc["c1", "interrupts"].isna().all()
    sides = ("--baseline", "stereo", "--candidate", "mono")
    assert cli("gate", "--measure", "caller_interruptions", *sides).exit_code == 4
    needs = [Need(1, Span(), "timing")]
    paths = ensure_features(sqlite_home, {1: find_call(sqlite_home, "c1")}, needs, Pool(), no_progress).paths
    (timing,) = read_cached(sqlite_home, list(paths.values()))
    assert np.isnan(timing[FEATURE_SETS["timing"].columns.index("overlap_share")])
