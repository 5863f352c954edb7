"""Preloaded into workers: logs each piece of work, and holds it for as long as a gate file names it."""

import os
import time
from pathlib import Path

from callgauge_workers.tasks import ExtractCall, FitFold

GATES = Path(os.environ["TEST_GATES"])


def gate(kind, name_of):
    run = kind.run

    def run_when_open(task):
        name = name_of(task)
        while (GATES / name).exists():
            (GATES / f"{name}.holds").write_text(str(os.getpid()))
            time.sleep(0.05)
        with (GATES / "work").open("a") as log:
            print(name, file=log)
        return run(task)

    kind.run = run_when_open


gate(ExtractCall, lambda task: task.sha256)
gate(FitFold, lambda task: task.learner)
