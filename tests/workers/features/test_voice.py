import tracemalloc

import librosa
import numpy as np
import pytest

from callgauge_workers.features.voice import COLUMNS, VoiceFramer
from synthetic_voices import RATE, cut_at_random, noise, utterance, vowel


def frames_of(*pieces):
    framer = VoiceFramer()
    return np.concatenate([*map(framer.push, pieces), framer.finish()])


def column(frames, name):
    return frames[:, COLUMNS.index(name)]


@pytest.mark.parametrize("length", [0, 159, 160, 500, 1000, 16_000, 16_159])
def test_each_whole_10_ms_has_41_finite_values(length):
    frames = frames_of(np.zeros(length, np.float32))
    assert frames.shape == (length // 160, 41)
    assert frames.dtype == np.float32
    assert np.isfinite(frames).all()


@pytest.mark.parametrize("seed", range(5))
def test_frames_are_identical_however_the_audio_is_cut(seed):
    samples = utterance()
    pieces = cut_at_random(samples, seed, pieces=3 + 150 * seed)
    np.testing.assert_array_equal(frames_of(*pieces), frames_of(samples))


def test_a_frame_is_centred_on_its_tick():
    samples = np.zeros(RATE, np.float32)
    samples[50 * 160 : 51 * 160] = np.resize([0.5, -0.5], 160)
    frames = frames_of(samples)
    assert column(frames, "log_power").argmax() == 50
    assert np.flatnonzero(column(frames, "zero_crossings")).tolist() == [50]


def test_deltas_are_librosas_over_five_frames():
    frames = frames_of(utterance())
    for start in (0, 13):
        expected = librosa.feature.delta(frames[:, start : start + 13], width=5, axis=0)
        np.testing.assert_allclose(frames[2:-2, start + 13 : start + 26], expected[2:-2], atol=1e-4)


def test_a_glide_of_an_octave_a_second_has_that_delta_log_f0():
    phase = 2 * np.pi * np.cumsum(np.geomspace(120, 240, RATE)) / RATE
    samples = 0.1 * sum(np.sin(order * phase) / order for order in range(1, 10)).astype(np.float32)
    slopes = column(frames_of(samples), "delta_log_f0")[5:-8]
    assert slopes.mean() == pytest.approx(np.log(2) / 100, 0.03)


def test_the_start_and_end_of_voicing_are_no_pitch_movement():
    frames = frames_of(noise(0.3), vowel(200, 0.5).samples, np.zeros(4000, np.float32))
    assert np.abs(column(frames, "delta_log_f0")).max() < 0.02


def test_frames_lag_by_under_70_ms_and_nothing_piles_up():
    framer, piece = VoiceFramer(), vowel(150, 0.1).samples
    assert sum(len(framer.push(piece)) for _ in range(10)) == 100 - 7
    tracemalloc.start()
    for _ in range(300):
        framer.push(piece)
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held < 100_000
