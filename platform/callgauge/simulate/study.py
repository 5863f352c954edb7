"""Writes a synthetic study's folder."""

import csv
import io
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from callgauge.output_folder import fill_folder
from callgauge.progress import Progress, no_progress
from callgauge.simulate.behaviors import behaviors_script
from callgauge.simulate.ets import ets_script
from callgauge.simulate.script import Call, Rows, Script
from callgauge.simulate.sound import record, write_flac
from callgauge_workers.errors import CallgaugeError

_SHAPES = {"ets": ets_script, "behaviors": behaviors_script}
_LENGTHS = ("short", "full")
_MOST_CALLS = 100_000
# Each thread holds one whole call, and more than these only wait for the interpreter.
_MOST_THREADS = 4


@dataclass(frozen=True)
class SimulatedStudy:
    """Where a synthetic study was written, and its size."""

    folder: Path
    name: str
    calls: int
    callers: int
    seconds: float


def simulate_study(
    folder: str | os.PathLike[str],
    *,
    calls: int = 200,
    seed: int = 0,
    video: bool = False,
    signal: bool = True,
    shape: str = "ets",
    length: str = "short",
    progress: Progress = no_progress,
) -> SimulatedStudy:
    """Write a synthetic study, ready to ingest. The same arguments give the same files.

    Args:
        folder: Where to write it.
        calls: How many calls.
        seed: Another seed gives another study.
        video: Give the calls video too.
        signal: If false, the ratings have nothing to do with the calls.
        shape: Which paper's study to imitate: ``"ets"`` or ``"behaviors"``.
        length: ``"short"``, or ``"full"`` for calls as long as the paper's.
        progress: See ``help(callgauge)``.

    Returns:
        The study's name and size.

    Example:
        >>> simulate_study("synthetic", calls=2).calls
        2
    """
    if shape not in _SHAPES:
        raise CallgaugeError(f"There is no shape {shape!r}. The shapes are: {', '.join(_SHAPES)}.")
    if length not in _LENGTHS:
        raise CallgaugeError(f"There is no length {length!r}. The lengths are: {', '.join(_LENGTHS)}.")
    if not 1 <= calls <= _MOST_CALLS:
        raise CallgaugeError(f"Cannot simulate {calls:,} calls. Ask for 1 to {_MOST_CALLS:,}.")
    if seed < 0:
        raise CallgaugeError(f"The seed must be 0 or more, not {seed}.")

    script = _SHAPES[shape](calls, np.random.default_rng(seed), signal=signal, full_length=length == "full")
    # Call ids repeat from one simulation to the next, so those that differ must not pass for one study.
    name = f"synthetic-{shape}" + (f"-{seed}" if seed else "") + ("" if signal else "-no-signal")
    return write_simulation(Path(folder).expanduser(), name, script, seed, video, progress)


def write_simulation(
    root: Path, name: str, script: Script, seed: int, video: bool, progress: Progress
) -> SimulatedStudy:
    """Record a script's calls, and write its tables."""
    calls = len(script.calls)
    media = [path for call in script.calls for path in _media(call, video).values()]
    texts = {file: text.encode for file, text in _texts(name, script, video).items()}
    fill_folder(root, "simulated", texts, media)

    def write(number: int) -> None:
        call, rng = script.calls[number], np.random.default_rng([seed, 1, number])
        paths = _media(call, video)
        stereo = record(call, rng)
        write_flac(root / paths["recording"], stereo)
        if video:
            from callgauge.simulate.picture import write_video

            write_video(root / paths["video"], call, stereo[:, 0], rng)

    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as threads:
        for done, _ in enumerate(threads.map(write, range(calls)), 1):
            progress("Simulating calls", done, calls)
    callers = {call.caller.worker_id for call in script.calls}
    return SimulatedStudy(root, name, calls, len(callers), sum(call.seconds for call in script.calls))


def _media(call: Call, video: bool) -> dict[str, str]:
    return {"recording": f"audio/{call.name}.flac"} | ({"video": f"video/{call.name}.mp4"} if video else {})


def _texts(name: str, script: Script, video: bool) -> dict[str, str]:
    calls = [
        {"call_id": call.name, "caller_id": call.caller.worker_id, **call.columns}
        | _media(call, video)
        | {"caller_channel": 0}
        for call in script.calls
    ]
    turns = [
        {"call_id": call.name, "speaker": turn.speaker, "start": turn.start, "end": turn.end, **turn.columns}
        for call in script.calls
        for turn in call.turns
    ]
    tables = {"calls.csv": calls, "turns.csv": turns, **script.tables}
    settings = (
        "# Written by `callgauge simulate`. No person made or rated these calls.\n"
        f'name = "{name}"\nsynthetic = true\n{script.settings}\n'
    )
    return {"study.toml": settings} | {file: _csv(file, rows) for file, rows in tables.items() if rows}


def _csv(file: str, rows: Rows) -> str:
    text = io.StringIO()
    # Mechanical Turk quotes every cell.
    quote_all = file.startswith("Batch_")
    writer = csv.DictWriter(text, list(rows[0]), quoting=csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()
