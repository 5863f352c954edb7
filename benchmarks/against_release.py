"""Whole commands in a checkout of an earlier release and in this one, side by side on the same input.

    python benchmarks/against_release.py CHECKOUT [PART...]

Both run in this Python, each in a fresh home. Models are fetched and loops compiled before any timing.
"""

import argparse
import itertools
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile

from commands import Finished, callgauge
from measuring import DATA

PACKAGES = ("platform", "workers", "dashboard", "migrations")
LONG_CALLS = 132
RUBRICS = ("engagement", "experience", "understanding")
Command = Callable[..., Finished]


def command_of(checkout: Path) -> Command:
    return partial(callgauge, PYTHONPATH=os.pathsep.join(str(checkout.resolve() / each) for each in PACKAGES))


def write_joined_calls(folder: Path, count: int) -> None:
    """Real telephone calls, joined in pairs to last about two minutes. The ratings are random."""
    source, random = DATA / "harper-valley", np.random.default_rng(0)
    listed, all_turns = pd.read_csv(source / "calls.csv"), pd.read_csv(source / "turns.csv")
    pairs = list(itertools.permutations(listed.itertuples(), 2))
    folder.mkdir()
    calls, turns, seconds = [], [], 0.0
    for number, index in enumerate(random.permutation(len(pairs))[:count]):
        name, sounds = f"call-{number}", []
        for call in pairs[index]:
            sound, rate = soundfile.read(source / call.recording, dtype="int16")
            own = all_turns[all_turns["call_id"] == call.call_id].assign(call_id=name)
            own[["start", "end"]] += sum(map(len, sounds)) / rate
            turns.append(own)
            sounds.append(sound)
        soundfile.write(folder / f"{name}.flac", np.concatenate(sounds), rate)
        seconds += sum(map(len, sounds)) / rate
        calls.append((name, f"caller-{number}", f"{name}.flac", 0))
    ratings = [
        (name, caller, "caller", rubric, random.integers(1, 6))
        for (name, caller, *_), rubric in itertools.product(calls, RUBRICS)
    ]
    tables = {
        "calls": pd.DataFrame(calls, columns=["call_id", "caller_id", "recording", "caller_channel"]),
        "turns": pd.concat(turns),
        "ratings": pd.DataFrame(ratings, columns=["call_id", "rater_id", "role", "rubric", "value"]),
    }
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv", index=False)
    scales = "".join(f"[rubrics.{rubric}]\nscale = [1, 5]\n" for rubric in RUBRICS)
    (folder / "study.toml").write_text(f'name = "joined"\n{scales}')
    print(f"{count} joined calls of {seconds / count:.0f} s on average")


def timed_run(command: Command, study: Path, *flags: str) -> tuple[float, str]:
    """The seconds of a run in a new home, and what ``auto`` scored on its first rubrics."""
    with tempfile.TemporaryDirectory() as home:
        command(home, "ingest", study)
        before = sum(os.times()[2:4])
        run = command(home, "run", *flags, "--json")
        cpu = sum(os.times()[2:4]) - before
    rows = [row for row in run.json()["results"] if row["task"] is None and row["learner"] == "auto"]
    scores = (
        f"{row['rubric']} QWK {row['qwk'] or np.nan:.3f} accuracy {row['accuracy']:.3f}" for row in rows[:3]
    )
    return run.seconds, f"{cpu:.0f} CPU s, {run.worker_mb:.0f} MB a worker; {', '.join(scores)}"


def timed_prediction(command: Command) -> tuple[float, str]:
    """The quickest of five, with a forest on ``emobase2010``."""
    with tempfile.TemporaryDirectory() as home:
        model, clip = Path(home, "forest.model"), min((DATA / "emodb" / "audio").iterdir())
        command(home, "ingest", DATA / "emodb")
        command(
            home,
            "train",
            "--rubric",
            "emotion",
            "--features",
            "emobase2010",
            "--learner",
            "forest",
            "--folds",
            2,
            "--out",
            model,
        )
        return min(command(home, "predict", model, clip).seconds for _ in range(5)), ""


def timed_tracking(command: Command) -> tuple[float, str]:
    """What the checkout's own ``video_speed.py`` takes for ``face`` and ``gaze``, on a second of H.264."""
    checkout = Path(command.keywords["PYTHONPATH"].split(os.pathsep)[0]).parent
    script = [sys.executable, checkout / "benchmarks" / "video_speed.py", DATA / "faces"]
    lines = subprocess.check_output(script, env=os.environ | command.keywords, text=True).splitlines()
    h264, vp8 = (float(line.split()[-1]) for line in lines if "gaze" in line)
    return 1 / h264, f"times real time: H.264 {h264}, VP8 {vp8}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument(
        "parts", nargs="*", help="speechocean, calls, emodb, predict, faces, simulated; by default all"
    )
    parser.add_argument("--calls", type=int, default=LONG_CALLS, help="How many joined calls, up to 132.")
    arguments = parser.parse_args()
    versions = {"release": command_of(arguments.checkout), "now": command_of(Path(__file__).parents[1])}
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        write_joined_calls(work / "joined", arguments.calls)
        parts = {
            "speechocean": partial(timed_run, study=DATA / "speechocean"),
            "calls": partial(timed_run, study=work / "joined"),
            "emodb": partial(timed_run, study=DATA / "emodb"),
            "predict": timed_prediction,
            "faces": timed_tracking,
        }
        for name, command in versions.items():
            command(
                work / name,
                "models",
                "fetch",
                "whisper-base",
                "silero-vad",
                *["all-minilm"] * (name == "now"),
            )
            command(
                work / name, "features", min((DATA / "emodb" / "audio").iterdir()), "--out", work / "warm.csv"
            )
        for part in arguments.parts or (*parts, "simulated"):
            if part == "simulated":  # Only this checkout, since the release takes eight minutes.
                versions["now"](work / "now", "simulate", work / "simulated", "--calls", 400)
                seconds, note = timed_run(versions["now"], work / "simulated", "--features", "auto")
                print(f"{part:12}{'now':8}{seconds:8.2f} s  {note}", flush=True)
                continue
            times = []
            for name, command in versions.items():
                seconds, note = parts[part](command)
                times.append(seconds)
                print(f"{part:12}{name:8}{seconds:8.2f} s  {note}", flush=True)
            print(f"{part:12}{'ratio':8}{times[0] / times[1]:8.2f}", flush=True)


if __name__ == "__main__":
    main()
