"""Writes small synthetic study folders.

folder = write_study(
    tmp_path / "pilot",
    calls=[{"call_id": "c1", "caller_id": "w1", "recording": "audio/c1.wav"}],
    ratings=[rating("c1", "e1", 4)],
)
write_wav(folder / "audio/c1.wav", pitch=180)
"""

import csv
import json
import wave

import numpy as np

from callgauge.ingest.folder import read_settings, read_tables
from callgauge.progress import no_progress

QUALITY = {"quality": {"scale": [1, 5]}}

CALLER_BATCH = """
[[batches]]
files = "Batch_*"
role = "caller"
call = "Answer.call_id"

[batches.ratings]
quality = "Answer.quality"
"""


def rating(call, rater, value, *, role="expert", rubric="quality", **more):
    """A row of ratings.csv."""
    return {"call_id": call, "rater_id": rater, "role": role, "rubric": rubric, "value": value, **more}


def turn(call, speaker, start, end, **more):
    """A row of turns.csv."""
    return {"call_id": call, "speaker": speaker, "start": start, "end": end, **more}


def assignment(name, worker, call, value, *, status="Approved", **more):
    """A row of a Mechanical Turk batch, as CALLER_BATCH maps it."""
    identity = {"HITId": "H1", "AssignmentId": name, "WorkerId": worker, "AssignmentStatus": status}
    return {**identity, "Answer.call_id": call, "Answer.quality": value, **more}


def write_table(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(dict.fromkeys(key for row in rows for key in row)))
        writer.writeheader()
        writer.writerows(rows)
    return path


def write_wav(path, *, pitch=150.0, seconds=1.0, channels=1, rate=16_000, seed=0):
    """A buzz at ``pitch`` Hz in faint noise. The same arguments give the same bytes."""
    times = np.arange(round(seconds * rate)) / rate
    buzz = sum(np.sin(2 * np.pi * pitch * harmonic * times) / harmonic for harmonic in range(1, 6))
    sound = 0.2 * buzz[:, None] + np.random.default_rng(seed).normal(0, 0.005, (len(times), channels))
    path.parent.mkdir(parents=True, exist_ok=True)
    with wave.open(str(path), "wb") as file:
        file.setparams((channels, 2, rate, 0, "NONE", ""))
        file.writeframes((sound * 32767).astype("<i2").tobytes())
    return path


def write_study(folder, *, name="pilot", rubrics=QUALITY, toml="", batch=(), **tables):
    """``calls``, ``turns``, ``ratings`` and ``batch`` are lists of rows; ``toml`` follows the name's line.

    A ``batch`` becomes Batch_1.csv, mapped by CALLER_BATCH unless ``toml`` maps it.
    """
    folder.mkdir(parents=True, exist_ok=True)
    lines = [f"name = {json.dumps(name)}", toml]
    if batch:
        write_table(folder / "Batch_1.csv", batch)
        lines.append("" if "[[batches]]" in toml else CALLER_BATCH)
    for rubric, keys in rubrics.items():
        lines += [f"[rubrics.{rubric}]", *(f"{key} = {json.dumps(value)}" for key, value in keys.items())]
    (folder / "study.toml").write_text("\n".join(lines) + "\n", encoding="utf-8")
    for table, rows in tables.items():
        write_table(folder / f"{table}.csv", rows)
    return folder


def write_rated_calls(folder, *, callers=6, calls_each=2, seconds=1.0, name="pilot"):
    """A whole study: two tasks, a WAV for each call, and a ``quality`` (1, 3 or 5) that rises with pitch.

    The caller rates each call in a batch, and the experts e1 and e2 rate it in ratings.csv.
    """
    calls, ratings, batch = [], [], []
    for number in range(callers * calls_each):
        call, caller, quality = f"c{number:03}", f"W{number // calls_each:03}", 1 + 2 * (number % 3)
        recording = f"audio/{call}.wav"
        write_wav(folder / recording, pitch=90 + 30 * quality + number % 7, seconds=seconds, seed=number)
        task = ("pizza", "interview")[number % 2]
        calls.append({"call_id": call, "caller_id": caller, "task": task, "recording": recording})
        ratings += [rating(call, expert, quality) for expert in ("e1", "e2")]
        batch.append(assignment(f"A{number:03}", caller, call, quality))
    return write_study(folder, name=name, toml="synthetic = true", calls=calls, ratings=ratings, batch=batch)


def read_folder(folder):
    """What the folder holds, as an ingest reads it before anything is saved."""
    return read_tables(folder, read_settings(folder)[1], no_progress)
