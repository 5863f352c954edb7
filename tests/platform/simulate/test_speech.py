import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal

from callgauge.simulate.speech import RATE, Manner, Voice, looped, utter

HELD = Manner(pitch_range=0, pitch_rise=0, breathiness=0, articulated=False)


@pytest.mark.parametrize("pitch", [95, 140, 230])
def test_a_held_vowel_repeats_at_the_voices_pitch(pitch):
    sound = utter(Voice(pitch, 1, 1.1), HELD, 1, np.random.default_rng(0))
    similarity = signal.correlate(sound, sound)[len(sound) - 1 :]
    periods, _ = signal.find_peaks(similarity, height=0.9 * similarity[0])
    assert RATE / periods[0] == pytest.approx(pitch, rel=0.02)


@pytest.mark.parametrize("scale", [1, 1.2])
def test_formants_move_with_the_voice(scale):
    sound = utter(Voice(100, scale, 1.1), HELD, 1, np.random.default_rng(0))
    hz, power = signal.welch(sound, RATE, nperseg=1024)
    for formant in (500 * scale, 1500 * scale):
        near = abs(hz - formant) < 300
        assert hz[near][power[near].argmax()] == pytest.approx(formant, abs=30)


@given(st.floats(0.01, 3), st.floats(0, 1), st.booleans(), st.integers(0, 1000))
def test_any_utterance_has_its_length_and_is_heard(seconds, pauses, articulated, seed):
    rng = np.random.default_rng(seed)
    sound = utter(Voice.draw(rng), Manner(pause_share=pauses, articulated=articulated), seconds, rng)
    assert len(sound) == pytest.approx(seconds * RATE, abs=16)
    assert 0.01 < abs(sound).max() < 1


@given(st.integers(0, 6), st.integers(0, 40))
def test_a_loop_goes_round(start, samples):
    assert looped(np.arange(7), start, samples).tolist() == [(start + n) % 7 for n in range(samples)]
