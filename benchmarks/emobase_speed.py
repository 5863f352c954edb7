"""The audio feature sets' speed on one core beside openSMILE's, and their memory on an hour of speech.

python benchmarks/emobase_speed.py [DATA]      (needs: pip install opensmile)
"""

import sys
import tracemalloc
from collections.abc import Callable
from pathlib import Path

import numpy as np

from callgauge_workers.extractors.contract import CallContext
from callgauge_workers.features import FEATURE_SETS
from callgauge_workers.features.voice import VoiceFramer
from callgauge_workers.spans import SAMPLE_RATE, Span
from emobase_peer import PAIRS, decode, read_calls
from measuring import DATA, cpu_seconds


def speed(describe: Callable[[np.ndarray], object], clips: list[np.ndarray], repeats: int) -> float:
    """Seconds of audio for each CPU second."""
    describe(clips[0][:SAMPLE_RATE])
    seconds = sum(map(len, clips)) / SAMPLE_RATE
    return seconds / cpu_seconds(lambda: [describe(clip) for clip in clips], repeats)


def megabytes_for_an_hour(name: str, minute: np.ndarray) -> float:
    """The most that the extractor holds at once, on top of the loaded libraries."""
    tracemalloc.start()
    extractor = FEATURE_SETS[name].start([Span()], CallContext())
    for _ in range(60):
        extractor.push(minute)
    extractor.finish()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def main(data: Path) -> None:
    emodb, bank = data / "emodb", data / "harper-valley"
    clips = decode(emodb, read_calls(emodb)[::6])
    speech = np.concatenate(clips)
    minute = 60 * SAMPLE_RATE
    inputs = {
        "1 s turns": np.split(speech[: 2 * minute], 120),
        "EmoDB clips": clips,
        "2 min of speech": [speech[: 2 * minute]],
        "2 min of phone calls": [np.concatenate(decode(bank, read_calls(bank), channel=0))[: 2 * minute]],
    }
    print(f"{'audio seconds per CPU second':36}{'ours':>8}{'openSMILE':>11}{'ratio':>8}")
    for name, pair in PAIRS.items():
        for kind, audio in inputs.items():
            ours, peer = speed(pair.ours, audio, 5), speed(pair.peer, audio, 2)
            print(f"{name:13}{kind:23}{ours:8.0f}{peer:11.0f}{ours / peer:7.1f}x")
    for name in (*PAIRS, "voice"):
        print(f"{name}: {megabytes_for_an_hour(name, speech[:minute]):.0f} MB for one span of an hour")
    live = speed(VoiceFramer().push, np.split(speech[:minute], 600), 3)
    print(f"voice: {100 / live:.2f} ms for each 100 ms piece")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else DATA)
