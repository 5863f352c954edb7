import numpy as np
import pytest

from callgauge.simulate.speech import Manner, Voice, utter
from callgauge_workers.audio.voicing import SpeechListener
from callgauge_workers.media.audio import read_audio
from non_speech import sounds
from real_data import DATA, needs_real_data
from synthetic_voices import cut_at_random


def is_speech(*pieces):
    listener = SpeechListener()
    for piece in pieces:
        listener.push(piece)
    return listener.finish()[0]


@pytest.mark.parametrize("seed", [100, 101])
def test_tones_noises_and_silences_are_not_speech(seed):
    assert [name for name, sound in sounds(seed).items() if is_speech(sound)] == []


@pytest.mark.parametrize("seed", range(5))
def test_a_synthetic_voice_is_found_after_a_long_hiss_however_the_sound_is_cut(seed):
    rng = np.random.default_rng(seed)
    sound = np.concatenate([sounds(seed)["hiss"], utter(Voice.draw(rng), Manner(), 1, rng)])
    assert is_speech(sound) and is_speech(*cut_at_random(sound, seed=seed))


@needs_real_data
@pytest.mark.parametrize("study", ["emodb", "speechocean"])
def test_real_clips_are_speech(study):
    for path in sorted((DATA / study / "audio").iterdir())[::40]:
        with path.open("rb") as file:
            assert is_speech(*read_audio(file)), path
