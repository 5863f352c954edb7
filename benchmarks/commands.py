"""Runs the ``callgauge`` command as a user would, and measures the whole process."""

import json
import os
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import psutil


class Finished(NamedTuple):
    seconds: float
    output: str
    coordinator_mb: float
    worker_mb: float
    """The most that any one child process held."""

    def json(self) -> Any:
        return json.loads(self.output)


def callgauge(home: Path | str, *words: object, **environment: str) -> Finished:
    settings = {name: value for name, value in os.environ.items() if not name.startswith("CALLGAUGE_")}
    settings |= {"CALLGAUGE_HOME": str(home), "CALLGAUGE_MODELS": os.environ.get("CALLGAUGE_MODELS", "")}
    return measured([sys.executable, "-m", "callgauge", *map(str, words)], settings | environment)


def measured(command: list[str], environment: dict[str, str] | None = None) -> Finished:
    peaks: dict[int, float] = {}
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        started = time.perf_counter()
        process = psutil.Popen(command, env=environment, stdout=output, stderr=errors)
        while not _ends_within(process, 0.25):
            with suppress(psutil.Error, OSError):
                for each in (process, *process.children(recursive=True)):
                    peaks[each.pid] = max(peaks.get(each.pid, 0), _peak_mb(each))
        seconds = time.perf_counter() - started
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            raise SystemExit(f"{' '.join(command[:8])} failed:\n{errors.read()[-3000:]}")
        return Finished(seconds, output.read(), peaks.pop(process.pid, 0), max(peaks.values(), default=0))


def _ends_within(process: psutil.Popen, seconds: float) -> bool:
    deadline = time.perf_counter() + seconds
    while process.poll() is None and time.perf_counter() < deadline:
        time.sleep(0.005)
    return process.returncode is not None


def _peak_mb(process: psutil.Process) -> float:
    """Linux's own high-water mark, which no sampling can miss."""
    lines = Path(f"/proc/{process.pid}/status").read_text().splitlines()
    return next((int(line.split()[1]) / 1024 for line in lines if line.startswith("VmHWM")), 0)
