"""Seconds of audio that the speech feature sets describe per CPU second, decoding included.

    python benchmarks/proficiency_speed.py [FOLDER]

Also counts the turns of harper-valley that `proficiency` gives values for.
"""

import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from callgauge_workers.extraction import extract
from callgauge_workers.extractors.contract import CallContext, Outcome
from callgauge_workers.features import FEATURE_SETS
from callgauge_workers.media.probe import probe
from callgauge_workers.spans import Span, Turn
from measuring import DATA

CLIPS = 40


def describe(
    name: str, path: Path, spans: list[Span], context: CallContext, channel: int = 0
) -> list[Outcome]:
    with path.open("rb") as source:
        return extract(source, {name: spans}, context, channel=channel)[name]


def time_clips(study: Path, name: str, *, transcribed: bool = True, count: int = CLIPS) -> None:
    calls = pd.read_csv(study / "calls.csv", dtype=str).sample(count + 1, random_state=0)
    speech, cpu = [], []
    for call in calls.itertuples():
        context = CallContext(transcript=call.transcript if transcribed else None)
        with (study / call.recording).open("rb") as source:
            speech.append(probe(source).duration)
        started = time.process_time()
        describe(name, study / call.recording, [Span()], context)
        cpu.append(time.process_time() - started)
    given = "" if transcribed else ", no transcripts"
    # The first clip loads the models.
    print(f"{name}{given}: {sum(speech[1:]) / sum(cpu[1:]):.1f}x real time on {count} speechocean clips")


def time_turns(study: Path, name: str) -> None:
    """Each party's turns, heard on its own channel as if it were the caller."""
    calls, marked = (
        pd.read_csv(study / table, dtype={"call_id": str}, keep_default_na=False)
        for table in ("calls.csv", "turns.csv")
    )
    outcomes, started = [], time.process_time()
    for call in calls.itertuples():
        for speaker, rows in marked[marked.call_id == call.call_id].groupby("speaker"):
            turns = tuple(Turn("caller", row.start, row.end, row.transcript) for row in rows.itertuples())
            channel = call.caller_channel if speaker == "caller" else 1 - call.caller_channel
            spans = [Span(turn.start, turn.end) for turn in turns]
            outcomes += describe(name, study / call.recording, spans, CallContext(turns), channel)
    speed = (marked.end - marked.start).sum() / (time.process_time() - started)
    words = [
        row[FEATURE_SETS[name].columns.index("words")] for row in outcomes if isinstance(row, np.ndarray)
    ]
    print(
        f"{name}: {speed:.1f}x the turns' own time on harper-valley; "
        f"values for {len(words)} of {len(marked)} turns, and words in {np.count_nonzero(words)}"
    )


def main(data: Path) -> None:
    for name in ("proficiency-fast", "proficiency"):
        time_clips(data / "speechocean", name)
        time_turns(data / "harper-valley", name)
    time_clips(data / "speechocean", "proficiency-fast", transcribed=False, count=CLIPS // 4)
    for name in ("intelligibility", "embedding-fast", "embedding", "embedding-best"):
        time_clips(data / "speechocean", name, count=CLIPS // 4)


if __name__ == "__main__":
    with threadpool_limits(1):
        main(Path(sys.argv[1]) if len(sys.argv) > 1 else DATA)
