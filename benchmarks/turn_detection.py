"""How well detected turns match the marked turns of harper-valley, in stereo and mixed to one channel.

python benchmarks/turn_detection.py [--hour]

With --hour, also the peak memory on the mixed calls joined end to end, for six minutes and for an hour.
"""

import io
import sys
import tempfile
import time
import tracemalloc
import wave
from itertools import cycle
from typing import BinaryIO

import numpy as np
import pandas as pd
import psutil

from callgauge_workers.media.audio import read_audio
from callgauge_workers.spans import SAMPLE_RATE, Turn
from callgauge_workers.speech.roles import Evidence, assign_roles
from callgauge_workers.speech.voices import find_voices
from measuring import DATA, tuning_callers

FOLDER = DATA / "harper-valley"


def write_wav(target: BinaryIO, sounds: list[np.ndarray], seconds: float = 0) -> BinaryIO:
    """The first sound, and then all in turn until there are so many seconds."""
    with wave.open(target, "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        for sound in cycle(sounds):
            file.writeframes((sound.clip(-1, 1) * 32767).astype("<i2").tobytes())
            if file.getnframes() >= seconds * SAMPLE_RATE:
                return target
    raise ValueError("no sounds")


def covered(turns: list[Turn], seconds: float) -> np.ndarray:
    """For each party, whether each 10 ms lies in one of its turns."""
    frames = np.zeros((2, round(seconds * 100)), bool)
    for turn in turns:
        frames[int(turn.speaker == "system"), round(turn.start * 100) : round(turn.end * 100)] = True
    return frames


def replies(turns: list[Turn]) -> list[tuple[float, float]]:
    """When each of the system's replies starts, and the wait before it."""
    ordered = sorted(turns, key=lambda turn: turn.start)
    pairs = zip(ordered, ordered[1:], strict=False)  # noqa: RUF007
    changes = [(b.start, b.start - a.end) for a, b in pairs if (a.speaker, b.speaker) == ("caller", "system")]
    return [(start, wait) for start, wait in changes if wait >= 0]


def score(found: list[Turn], marked: list[Turn], seconds: float) -> dict[str, object]:
    ours, truth = covered(found, seconds), covered(marked, seconds)
    alone, waits, true_waits = truth.sum(axis=0) == 1, replies(found), replies(marked)
    return {
        "alone": alone.sum(),
        "right": (alone & (ours == truth).all(axis=0)).sum(),
        "missed": (alone & ~ours.any(axis=0)).sum(),
        "both": (ours & truth).sum(),
        "either": ours.sum() + truth.sum(),
        "turns": sum(turn.speaker == "caller" for turn in found),
        "marked": sum(turn.speaker == "caller" for turn in marked),
        "replies": len(true_waits),
        "errors": [wait - true for at, true in true_waits for start, wait in waits if abs(start - at) < 0.5],
        "median_error": np.median([w for _, w in waits] or [np.nan]) - np.median([w for _, w in true_waits]),
    }


def summary(scores: pd.DataFrame) -> dict[str, float]:
    total = scores.sum()
    return {
        "right party": total.right / total.alone,
        "not heard": total.missed / total.alone,
        "right of heard": total.right / (total.alone - total.missed),
        "F1": 2 * total.both / total.either,
        "caller turns": total.turns,
        "marked": total.marked,
        "replies found": len(total.errors) / total.replies,
        "latency error": np.median(np.abs(total.errors)),
        "latency bias": np.median(total.errors),
        "call median error": scores.median_error.abs().median(),
    }


def main() -> None:
    calls = pd.read_csv(FOLDER / "calls.csv", dtype=str)
    table = pd.read_csv(FOLDER / "turns.csv", dtype={"call_id": str})
    marked = {
        name: [Turn(*row) for row in rows[["speaker", "start", "end"]].values]
        for name, rows in table.groupby("call_id")
    }
    stereo = [io.BytesIO((FOLDER / name).read_bytes()) for name in calls.recording]
    sounds = [np.concatenate(list(read_audio(source))) for source in stereo]
    lengths = [len(sound) / SAMPLE_RATE for sound in sounds]
    mono = [write_wav(io.BytesIO(), [sound]) for sound in sounds]
    find_voices(mono[0])
    is_tuning, rows = calls.caller_id.isin(tuning_callers(calls.caller_id)), {}
    for layout, sources in (("stereo", stereo), ("mono", mono)):
        started = time.process_time()
        parties = assign_roles([Evidence(find_voices(source)) for source in sources])
        speed = sum(lengths) / (time.process_time() - started)
        print(
            f"{layout}: {speed:.0f} s per CPU second;",
            pd.Series([each.basis.value for each in parties]).value_counts().to_dict(),
        )
        scores = pd.DataFrame(
            map(score, (each.turns for each in parties), map(marked.get, calls.call_id), lengths)
        )
        for part, chosen in (("tuning", scores[is_tuning]), ("rest", scores[~is_tuning]), ("all", scores)):
            rows[layout, part] = summary(chosen)
    print(pd.DataFrame(rows).round(3).to_string())
    for seconds in (360, 3600) if "--hour" in sys.argv else ():
        with tempfile.TemporaryFile() as file:
            write_wav(file, sounds, seconds)
            tracemalloc.start()
            find_voices(file)
            peak, resident = tracemalloc.get_traced_memory()[1], psutil.Process().memory_info().rss
            tracemalloc.stop()
            print(f"{seconds} s: arrays peak at {peak / 1e6:.0f} MB; in all {resident / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
