import io

import numpy as np
import pytest

from callgauge_workers.media.stereo import is_dual_mono, is_one_scene
from media_files import recording
from synthetic_voices import RATE, noise, utterance

SPEECH = np.tile(utterance(), 12)


def saved(left, right, suffix="wav"):
    return io.BytesIO(recording(suffix, np.stack((left, right))))


@pytest.mark.parametrize("suffix", ["wav", "mp3", "ogg"])
def test_mono_saved_as_stereo_is_known_in_any_codec(suffix):
    assert is_dual_mono(saved(SPEECH, SPEECH, suffix))
    assert is_one_scene(saved(SPEECH, SPEECH, suffix))


def test_a_farther_microphone_hears_the_same_scene_but_is_no_copy():
    assert is_one_scene(saved(SPEECH, SPEECH / 3))
    assert not is_dual_mono(saved(SPEECH, SPEECH / 3))


def test_one_late_word_on_one_channel_tells_the_channels_apart():
    line = noise(30, 0.001)
    answered = line + np.pad(utterance()[:RATE], (28 * RATE, RATE))
    assert not is_dual_mono(saved(line, answered))
    assert not is_one_scene(saved(line, answered))
