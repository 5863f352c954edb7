"""Whole commands, the API and the dashboard's player on small and large inputs, beside openSMILE's IS10.

The peer needs ``pip install opensmile``, which is for non-commercial use. The recordings are cut from EmoDB.
"""

import shutil
import sys
import tempfile
import wave
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile
import soxr

from callgauge import Home, file_features, predict_files
from callgauge.calls.previews import preview_of
from commands import callgauge, measured
from measuring import DATA, wall_seconds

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


def all_but_chrome(_folder: str, names: list[str]) -> list[str]:
    return [name for name in names if name != "chrome57.webm"]


def through_each_door(folder: Path, model: Path, work: Path) -> dict[str, float]:
    """Seconds. The API works in this process, which has its libraries loaded."""
    files, home = sorted(folder.iterdir()), Home(work / f"home-{folder.name}")
    repeats = 3 if len(files) == 1 else 1
    commands = {
        "features": ("features", folder, "--out", work / "out.csv"),
        "predict": ("predict", model, folder, "--out", work / "out.csv"),
    }
    runs = {
        name: min(callgauge(home.path, *words) for _ in range(repeats)) for name, words in commands.items()
    }
    seconds = {name: run.seconds for name, run in runs.items()}
    seconds["features MB"] = max(runs["features"].coordinator_mb, runs["features"].worker_mb)
    seconds["API features"] = wall_seconds(lambda: file_features(folder), repeats)
    seconds["API predict"] = wall_seconds(lambda: predict_files(model, folder), repeats)
    pd.DataFrame({"call_id": range(len(files)), "recording": files}).to_csv(folder / "calls.csv", index=False)
    (folder / "study.toml").write_text('name = "clips"\n[rubrics.quality]\nscale = [1, 5]\n')
    seconds["ingest"] = callgauge(home.path, "ingest", folder).seconds
    first = home.store.names("recordings")[0]
    seconds["dashboard: first play"] = wall_seconds(lambda: preview_of(home, first))
    return seconds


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
            "one 5 s clip": write_clips(work / "one", speech, 1, 5),
            "one browser WebM": Path(shutil.copytree(DATA / "media", work / "webm", ignore=all_but_chrome)),
            "an hour-long call": write_clips(work / "call", speech, 1, 3600),
            "an hour of 48 kHz stereo, in 120": write_clips(work / "stereo", speech, 120, 30, 48_000, 2),
            "10,000 clips of 2 s": write_clips(work / "many", speech, 10_000, 2),
        }
        model = work / "experience.model"
        asked = (
            "--rubric",
            "experience",
            "--role",
            "caller",
            "--features",
            "emobase2010",
            "--learner",
            "forest",
        )
        show("train", "train", *asked, "--out", model)
        table = {name: through_each_door(folder, model, work) for name, folder in inputs.items()}
        print(pd.DataFrame(table).T.round(2).to_string())

        hour = write_clips(work / "hour", speech, 720, 5)
        ours = show("features, an hour of 5 s clips", "features", hour, "--out", out, repeats=3)
        if not find_spec("opensmile"):
            return
        peer = measured([sys.executable, "-c", PEER, str(hour), str(out)]).seconds
        print(f"{'openSMILE, an hour of 5 s clips':56}{peer:7.2f} s, {peer / ours:.1f} times ours")


if __name__ == "__main__":
    main()
