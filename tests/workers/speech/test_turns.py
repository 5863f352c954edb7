import csv
import io

import numpy as np
import pytest

from callgauge_workers.errors import MediaError
from callgauge_workers.speech.networks.silero import VoiceActivity, speech_probabilities
from callgauge_workers.speech.turns import DETECTOR_MODELS, detect_turns
from media_files import recording, tone
from real_data import DATA, needs_real_data
from spoken import need_models, sentence
from synthetic_voices import cut_at_random, noise, utterance


@pytest.fixture(autouse=True)
def models():
    need_models(*DETECTOR_MODELS)


def turns_of(sound, caller_channel):
    return detect_turns(io.BytesIO(recording("wav", sound)), caller_channel=caller_channel)


def dialogue(bleed=0.0):
    """One sentence on the left from 0 s, and another on the right from 5 s."""
    sound = np.zeros((2, 160_000), np.float32)
    for channel in (0, 1):
        samples = sentence(channel)[0]
        sound[channel, channel * 80_000 :][: len(samples)] = samples
    return sound + bleed * sound[::-1]


@pytest.mark.parametrize("bleed", [0, 0.03])
def test_each_channel_is_one_party_even_when_the_other_leaks_in(bleed):
    first, second = turns_of(dialogue(bleed), 1)
    assert (first.speaker, second.speaker) == ("system", "caller")
    assert first.start == pytest.approx(0.55, abs=0.1)  # Where forced alignment puts the first word.
    assert first.end < 5 < second.start


def test_on_one_channel_all_speech_is_the_callers():
    for channel in (None, 0):
        assert [turn.speaker for turn in turns_of(dialogue().sum(axis=0), channel)] == ["caller"] * 2


def test_two_parties_are_never_mixed_unasked():
    with pytest.raises(MediaError, match="caller_channel"):
        turns_of(dialogue(), None)


@pytest.mark.parametrize("sound", [noise(3), tone(3), np.zeros(48_000), noise(0.01)])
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
