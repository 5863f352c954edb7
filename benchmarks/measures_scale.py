"""Times ``measures`` on synthetic calls of 16 turns, with times, words and recognition errors.

python benchmarks/measures_scale.py [CALLS]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from commands import callgauge

TURNS = 16


def write_study(folder: Path, calls: int) -> None:
    random, size = np.random.default_rng(0), calls * TURNS
    vocabulary = np.array([f"word{number}" for number in range(5000)], object)
    # Nearly every sentence is new, which is the hardest case: nothing is found in a cache.
    words = vocabulary[random.zipf(1.3, (size, 12)) % len(vocabulary)]
    said = [" ".join(row[:length]) for row, length in zip(words, random.integers(2, 13, size), strict=True)]
    lengths = random.uniform(0.8, 5, (calls, TURNS))
    ends = np.cumsum(lengths + random.uniform(-0.3, 2.5, lengths.shape).clip(0), axis=1)
    turns = pd.DataFrame(
        {
            "call_id": np.repeat([f"call-{number}" for number in range(calls)], TURNS),
            "speaker": np.tile(["system", "caller"], size // 2),
            "start": (ends - lengths).ravel().round(2),
            "end": ends.ravel().round(2),
            "transcript": said,
        }
    )
    misheard = turns["transcript"].where(random.random(size) < 0.6, turns["transcript"] + " word1")
    turns.assign(heard=misheard.where(turns["speaker"] == "caller")).to_csv(folder / "turns.csv", index=False)
    (folder / "study.toml").write_text('name = "turns"\nsynthetic = true\n')


def main(calls: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder, home = Path(scratch, "study"), Path(scratch, "home")
        folder.mkdir()
        write_study(folder, calls)
        for words in (
            ("ingest", folder),
            ("measures", "--out", Path(scratch, "calls.csv")),
            ("measures", "--level", "turn", "--out", Path(scratch, "turns.parquet")),
        ):
            done = callgauge(home, *words)
            name = " ".join(map(str, words[:-2] or words[:1]))
            print(
                f"{name}: {done.seconds:.1f} s, {done.coordinator_mb:.0f} MB, {done.worker_mb:.0f} a worker"
            )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100_000)
