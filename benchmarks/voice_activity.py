"""How well detected turns cover the marked turns of harper-valley, and at what cost.

python benchmarks/voice_activity.py [FOLDER]
"""

import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

from callgauge_workers.media.probe import probe
from callgauge_workers.speech.turns import detect_turns
from measuring import DATA, tuning_callers


def covered(turns: pd.DataFrame, seconds: float) -> np.ndarray:
    """For each party, whether each 10 ms lies in one of its turns."""
    frames = np.zeros((2, round(seconds * 100)), bool)
    for turn in turns.itertuples():
        frames[int(turn.speaker == "system"), round(turn.start * 100) : round(turn.end * 100)] = True
    return frames


def main(folder: Path) -> None:
    calls = pd.read_csv(folder / "calls.csv", dtype={"call_id": str, "caller_id": str})
    marked = pd.read_csv(folder / "turns.csv", dtype={"call_id": str})
    tuning = tuning_callers(calls.caller_id)
    rows = []
    for call in calls.itertuples():
        with (folder / call.recording).open("rb") as source:
            seconds = probe(source).duration
            started = time.process_time()
            turns = detect_turns(source, caller_channel=call.caller_channel)
            cpu = time.process_time() - started
        found = covered(pd.DataFrame(turns), seconds)
        truth = covered(marked[marked.call_id == call.call_id], seconds)
        part = "tuning callers" if call.caller_id in tuning else "other callers"
        rows.append((part, (found & truth).sum(), found.sum(), truth.sum(), seconds / cpu))
    table = pd.DataFrame(rows, columns=["calls", "both", "found", "marked", "speed"])
    sums = pd.concat([table, table.assign(calls="all")]).groupby("calls").sum()
    scores = {
        "precision": sums.both / sums.found,
        "recall": sums.both / sums.marked,
        "F1": 2 * sums.both / (sums.found + sums.marked),
    }
    print(pd.DataFrame(scores).round(3))
    print(f"{table.speed.median():.0f} s of a two-channel call per CPU second (median)")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else DATA / "harper-valley")
