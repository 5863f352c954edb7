"""Synthetic calls between two of espeak-ng's voices, whose turns are known."""

import io
import shutil
import subprocess
from functools import cache

import numpy as np
import pytest

from callgauge_workers.media.audio import read_audio
from callgauge_workers.spans import Turn
from synthetic_voices import RATE, noise

SYSTEM, CALLERS = "en-us+f2", ("en-gb", "en-us+m7", "en-gb-scotland+m2", "en-us+m1")
PROMPTS = ("Thank you for calling, how can I help you today?", "Which day of the week would suit you best?")
REPLIES = ("I would like to book a table for four people.", "Any evening after six is good for me.")
SMALL_TALK = {
    "prompts": ("The weather was lovely all through the weekend.", "The river is high at this time of year."),
    "replies": ("It rained on the coast for most of Sunday.", "The old bridge was closed again last night."),
}


@cache
def say(voice, text):
    if not shutil.which("espeak-ng"):
        pytest.skip("espeak-ng is not installed")
    wav = subprocess.run(
        ["espeak-ng", "--stdout", "-s150", "-v", voice, text], capture_output=True, check=True
    )
    samples = np.concatenate(list(read_audio(io.BytesIO(wav.stdout))))
    loud = np.flatnonzero(abs(samples) > 0.02)
    return samples[loud[0] : loud[-1]] / 2


def dialog(caller=CALLERS[0], *, caller_opens=False, wait=1.0, repeats=1, prompts=PROMPTS, replies=REPLIES):
    """The sound, with the caller on the left, and the turns. The system replies after ``wait`` seconds."""
    exchanges = [
        (("system", SYSTEM, prompt), ("caller", caller, reply))
        for prompt, reply in zip(prompts, replies, strict=True)
    ]
    pieces, turns, at = [np.zeros((2, RATE // 2))], [], 0.5
    for speaker, voice, text in [
        line for pair in exchanges * repeats for line in pair[:: -1 if caller_opens else 1]
    ]:
        samples, pause = say(voice, text), wait if speaker == "caller" else 0.7
        pieces.append(
            np.outer([speaker == "caller", speaker == "system"], np.pad(samples, (0, round(pause * RATE))))
        )
        turns.append(Turn(speaker, at, at + len(samples) / RATE, text))
        at += pieces[-1].shape[1] / RATE
    sound = np.hstack(pieces).astype(np.float32)
    return sound + noise(2 * at + 1, 0.001)[: sound.size].reshape(sound.shape), turns


def assert_same_turns(found, true):
    assert [turn.speaker for turn in found] == [turn.speaker for turn in true]
    np.testing.assert_allclose([turn[1:3] for turn in found], [turn[1:3] for turn in true], atol=0.25)
