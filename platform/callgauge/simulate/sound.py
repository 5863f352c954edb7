"""A call's recording: 16 kHz FLAC, with the caller on the first channel and the system on the second."""

from functools import cache
from pathlib import Path

import av
import numpy as np

from callgauge.simulate.script import Call
from callgauge.simulate.speech import RATE, Manner, Voice, looped, noise, utter

_PACKET = RATE // 25


def record(call: Call, rng: np.random.Generator) -> np.ndarray:
    """Int16 samples: (time, 2)."""
    samples = int(np.ceil(call.seconds * RATE / _PACKET)) * _PACKET
    caller = noise(200, samples, rng)
    caller *= 10 ** (call.noise_db / 20)
    for utterance in call.utterances:
        sound = utter(call.caller.voice, utterance.manner, utterance.end - utterance.start, rng)
        first = round(utterance.start * RATE)
        caller[first : first + len(sound)] += sound[: samples - first]
    caller *= 32767

    stereo = np.zeros((samples, 2), np.int16)
    stereo[:, 0] = caller.clip(-32767, 32767, out=caller)
    prompts = _system_speech()
    for turn in call.turns:
        if turn.speaker == "system":
            prompt = stereo[round(turn.start * RATE) : round(turn.end * RATE), 1]
            prompt[:] = looped(prompts, int(rng.integers(len(prompts))), len(prompt))

    packets = stereo.reshape(-1, _PACKET, 2)
    for channel, share in enumerate((call.caller_dropouts, call.system_dropouts)):
        packets[rng.random(len(packets)) < share, :, channel] = 0
    return stereo


def write_flac(path: Path, stereo: np.ndarray) -> None:
    with path.open("wb") as file, av.open(file, "w", format="flac") as container:
        # The lowest level makes files a little larger, and is the fastest to write and to read.
        options = {"compression_level": "0", "frame_size": "4096", "ch_mode": "indep"}
        stream = container.add_stream("flac", rate=RATE, options=options, layout="stereo", format="s16")
        for first in range(0, len(stereo), 1 << 18):
            piece = stereo[first : first + (1 << 18)].reshape(1, -1)
            frame = av.AudioFrame.from_ndarray(piece, format="s16", layout="stereo")
            frame.sample_rate, frame.pts = RATE, first
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))


@cache
def _system_speech() -> np.ndarray:
    """A minute of the system's voice, from which every prompt is cut."""
    manner = Manner(syllables_per_second=5, pitch_range=1.2, pause_share=0, breathiness=0)
    return (32767 * utter(Voice(190, 1.15, 1.1), manner, 60, np.random.default_rng(0))).astype(np.int16)
