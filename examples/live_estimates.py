"""Rate a caller's turns while the call is going, as a dialog manager would.

    python examples/live_estimates.py

It needs no data and downloads nothing: it trains on a small synthetic study, and plays one of its calls.
"""

import csv
import tempfile
from pathlib import Path

import callgauge
from callgauge_workers.media.audio import read_audio
from callgauge_workers.spans import SAMPLE_RATE

CHUNK = SAMPLE_RATE // 50


def train(folder: Path) -> Path:
    callgauge.simulate_study(folder / "study", calls=40)
    home = callgauge.Home(folder / "home")
    callgauge.ingest_study(home, folder / "study")
    settings = {"rubric": "engagement", "level": "turn", "features": "voice:16", "learner": "ridge"}
    return callgauge.train_model(home, folder / "engagement.model", folds=3, **settings).path


def follow(model: Path, recording: Path, turns: list[tuple[float, float]]) -> None:
    live = callgauge.LiveEstimator(model, SAMPLE_RATE)
    was_speaking = False
    with recording.open("rb") as file:
        for sound in read_audio(file, channel=0):
            # A telephone line delivers 20 ms at a time, and a dialog manager knows when the caller speaks.
            for first in range(0, len(sound), CHUNK):
                is_speaking = any(start <= live.seconds < end for start, end in turns)
                if is_speaking and not was_speaking:
                    live.start_span()
                elif was_speaking and not is_speaking and (turn := live.end_span()):
                    print(f"{live.seconds:5.1f} s  expected rating of the turn: {turn.expected:.2f}")
                was_speaking = is_speaking
                live.push_audio(sound[first : first + CHUNK])
    if call := live.call_estimate():
        shares = ", ".join(f"{point}: {share:.0%}" for point, share in call.probabilities.items())
        print(f"expected rating of the call: {call.expected:.2f} ({shares})")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        model = train(Path(scratch))
        with Path(scratch, "study/turns.csv").open(encoding="utf-8") as table:
            spoken = [row for row in csv.DictReader(table) if row["speaker"] == "caller"]
        name = spoken[len(spoken) // 2]["call_id"]
        turns = [(float(row["start"]), float(row["end"])) for row in spoken if row["call_id"] == name]
        follow(model, Path(scratch, f"study/audio/{name}.flac"), turns)
