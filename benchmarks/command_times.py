"""Whole commands, from start to exit: small and large inputs, with openSMILE's IS10 beside ``features``.

Needs ``pip install opensmile``, which is for non-commercial use. The recordings are cut from EmoDB.
"""

import sys
import tempfile
import wave
from pathlib import Path

import numpy as np
import soundfile
import soxr

from commands import callgauge, measured
from measuring import DATA

PEER = """
import sys, opensmile
opensmile.Smile("IS10", "Functionals").process_folder(sys.argv[1]).to_csv(sys.argv[2])
"""


def write_clips(
    folder: Path, speech: np.ndarray, count: int, seconds: float, rate: int = 16_000, channels: int = 1
) -> Path:
    folder.mkdir()
    speech = soxr.resample(speech, 16_000, rate)
    length = round(seconds * rate)
    speech = np.resize(speech, max(len(speech), length + 1))
    for number in range(count):
        start = number * (length + 1) % (len(speech) - length)
        with wave.open(str(folder / f"{number:05}.wav"), "wb") as file:
            file.setparams((channels, 2, rate, 0, "NONE", ""))
            file.writeframes(speech[start : start + length].repeat(channels).tobytes())
    return folder


def main() -> None:
    speech = np.concatenate(
        [soundfile.read(path, dtype="int16")[0] for path in sorted((DATA / "emodb/audio").iterdir())]
    )
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        home, out = work / "home", work / "features.csv"

        def show(name: str, *words: object, repeats: int = 1, **environment: str) -> float:
            best = min(callgauge(home, *words, **environment) for _ in range(repeats))
            memory = f"{best.coordinator_mb:6.0f} MB" if best.seconds > 2 else ""
            workers = f", worker {best.worker_mb:.0f} MB" if best.worker_mb else ""
            print(f"{name:56}{best.seconds:7.2f} s{memory}{workers}", flush=True)
            return best.seconds

        show(
            "demo --no-dashboard, cold caches", "demo", "--no-dashboard", NUMBA_CACHE_DIR=str(work / "numba")
        )
        for command in ("--help", "status", "ratings", "agreement", "raters", "results"):
            show(command, command, repeats=3)
        show("report", "report", "--out", work / "report.html", repeats=3)

        inputs = {
            "one 5 s clip": (write_clips(work / "one", speech, 1, 5), 3),
            "one browser WebM": (DATA / "media/chrome57.webm", 3),
            "an hour-long call": (write_clips(work / "call", speech, 1, 3600), 1),
            "an hour of 48 kHz stereo clips": (write_clips(work / "stereo", speech, 120, 30, 48_000, 2), 1),
            "10,000 clips of 2 s": (write_clips(work / "many", speech, 10_000, 2), 1),
            "an hour of 5 s clips": (write_clips(work / "hour", speech, 720, 5), 3),
        }
        for name, (path, repeats) in inputs.items():
            ours = show(f"features, {name}", "features", path, "--out", out, repeats=repeats)
        peer = measured([sys.executable, "-c", PEER, str(work / "hour"), str(out)]).seconds
        print(f"{'openSMILE, an hour of 5 s clips':56}{peer:7.2f} s, {peer / ours:.1f} times ours")


if __name__ == "__main__":
    main()
