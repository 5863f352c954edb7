import csv
import io

import numpy as np
import pytest

from callgauge_workers.media.audio import read_audio
from callgauge_workers.speech import diarization, voices
from callgauge_workers.speech.networks.silero import VoiceActivity, speech_probabilities
from callgauge_workers.speech.parties import Basis
from callgauge_workers.speech.turns import DETECTOR_MODELS, detect_turns, find_parties
from callgauge_workers.stretches import Track
from media_files import recording, tone
from real_data import DATA, needs_real_data
from spoken import need_models, sentence
from spoken_dialogs import assert_same_turns, dialog
from synthetic_voices import RATE, cut_at_random, noise, utterance


@pytest.fixture(autouse=True)
def models(monkeypatch):
    """These tests are of the sound alone, as it is judged without the speech extra."""
    need_models(*DETECTOR_MODELS)
    monkeypatch.setattr("callgauge_workers.speech.turns.has_recogniser", lambda: False)


def parties_of(sound, **settings):
    return find_parties(io.BytesIO(recording("wav", sound)), **settings)


def turns_of(sound, caller_channel):
    return detect_turns(io.BytesIO(recording("wav", sound)), caller_channel=caller_channel)


@pytest.mark.parametrize("crosstalk", [0, 0.03, 0.3, 0.5])
@pytest.mark.parametrize("caller_channel", [0, 1])
def test_each_channel_is_one_party_even_when_the_other_leaks_in(crosstalk, caller_channel):
    sound, turns = dialog()
    sound = (sound + crosstalk * sound[::-1])[:: -1 if caller_channel else 1]
    parties = parties_of(sound)
    assert_same_turns(parties.turns, turns)
    assert (parties.track("caller"), parties.basis) == (Track(caller_channel), Basis.OPENING)


@pytest.mark.parametrize("channels", [1, 2])
def test_two_voices_on_one_channel_are_told_apart(channels):
    sound, turns = dialog()
    assert_same_turns(turns_of(np.tile(sound.sum(axis=0), (channels, 1)), None), turns)


def test_a_setting_overrules_who_opens():
    sound, turns = dialog(caller_opens=True)
    assert_same_turns(parties_of(sound, caller_channel=0).turns, turns)
    assert_same_turns(parties_of(sound.sum(axis=0), voices="caller-first").turns, turns)
    assert {turn.speaker for turn in parties_of(sound.sum(axis=0), voices="caller-only").turns} == {"caller"}


def test_the_callers_track_of_a_mix_is_like_the_callers_own_channel():
    sound, turns = dialog()
    source = io.BytesIO(recording("wav", sound.sum(axis=0)))
    track = find_parties(source).track("caller")
    heard = np.concatenate(list(read_audio(source, **track._asdict())))
    assert np.corrcoef(heard, sound[0])[0, 1] > 0.99
    while_system_speaks = heard[round(turns[0].start * RATE) : round(turns[0].end * RATE)]
    assert while_system_speaks.std() == pytest.approx(0.0014, rel=0.2)


def test_one_speaker_stays_one_speaker():
    parties = parties_of(dialog()[0][0])
    assert [turn.speaker for turn in parties.turns] == ["caller"] * 2
    assert parties.track("caller") == Track()


def test_one_speakers_short_recording_is_heard_once(monkeypatch):
    samples, hearings, hear = (
        np.concatenate([sentence(at)[0] for at in range(3)]),
        [],
        diarization.voice_activity,
    )
    monkeypatch.setattr(diarization, "voice_activity", lambda clips: hearings.append(1) or hear(clips))
    assert parties_of(samples).speakers == ("caller",)
    assert len(hearings) == 1


def test_voices_keep_their_roles_through_a_call_of_several_parts(monkeypatch):
    monkeypatch.setattr(diarization, "_RUNS_AT_ONCE", 5)
    sound, turns = dialog(repeats=3)
    assert_same_turns(turns_of(sound.sum(axis=0), None), turns)


def test_mono_saved_as_stereo_is_searched_for_speech_once(monkeypatch):
    searches = []
    monkeypatch.setattr(voices, "VoiceActivity", lambda: searches.append(1) or VoiceActivity())
    assert len(parties_of(np.tile(dialog()[0].sum(axis=0), (2, 1))).voices) == 2
    assert len(searches) == 1


@pytest.mark.parametrize("sound", [noise(7), tone(7), np.zeros((2, 112_000)), noise(0.01)])
def test_noise_tones_and_silence_are_not_turns(sound):
    assert turns_of(sound, None) == []


def test_probabilities_do_not_depend_on_how_the_stream_is_cut():
    samples, activity = np.tile(utterance(), 3), VoiceActivity()
    pieces = [*map(activity.push, cut_at_random(samples, seed=1)), activity.finish()]
    np.testing.assert_array_equal(np.hstack(pieces)[0], speech_probabilities(samples))


@needs_real_data
def test_detected_turns_cover_the_marked_turns_of_telephone_calls():
    with (DATA / "harper-valley" / "turns.csv").open() as table:
        marked = list(csv.DictReader(table))

    def frames(call, speaker, start, end):
        return {(call, speaker, at) for at in range(round(float(start) * 100), round(float(end) * 100))}

    truth = set().union(*(frames(row["call_id"], row["speaker"], row["start"], row["end"]) for row in marked))
    found = set()
    for path in (DATA / "harper-valley" / "audio").iterdir():
        with path.open("rb") as source:
            found.update(*(frames(path.stem, *turn[:3]) for turn in detect_turns(source, caller_channel=0)))
    assert 2 * len(found & truth) / (len(found) + len(truth)) >= 0.90
