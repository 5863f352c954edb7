"""Stores a study's measures, given LEVEL and STUDY_ID. It prints its progress and any error, a line each."""

import os
import signal
import sys
import threading
from contextlib import suppress

from callgauge.cluster.connecting import ALL_CORES
from callgauge.features.measures import measure_table
from callgauge.home import Home
from callgauge.study.filters import EVERY_CALL
from callgauge_workers.errors import CallgaugeError

REFUSED = 3
"""The exit code after an error that is meant for the user."""


def _stop_with_dashboard() -> None:
    while os.read(sys.stdin.fileno(), 1):
        pass
    signal.raise_signal(signal.SIGINT)


def main(level: str, study_id: str) -> None:
    def progress(stage: str, done: int, total: int) -> None:
        print(f"{stage}: {done:,} of {total:,}.", flush=True)

    if hasattr(os, "nice"):
        os.nice(5)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=_stop_with_dashboard, daemon=True).start()
    try:
        with suppress(KeyboardInterrupt, BrokenPipeError):
            measure_table(
                Home(),
                int(study_id),
                "turn" if level == "turn" else "call",
                EVERY_CALL,
                ALL_CORES,
                None,
                progress,
            )
    except CallgaugeError as error:
        print(" ".join(str(error).split()), flush=True)
        sys.exit(REFUSED)


if __name__ == "__main__":
    main(*sys.argv[1:])
