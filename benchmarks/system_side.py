"""Whether ``auto`` hears the system: harper-valley with its agent's channel degraded at five known levels.

    python benchmarks/system_side.py

The labels are constructed. Each call appears at every level, with the caller's channel untouched.
"""

import shutil
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.io import wavfile

from callgauge_workers.media.audio import read_audio
from callgauge_workers.spans import SAMPLE_RATE
from commands import callgauge
from measuring import DATA

SOURCE = DATA / "harper-valley"
LEVELS = range(1, 6)


def noise(samples: np.ndarray, level: int, random: np.random.Generator) -> np.ndarray:
    """From 0 dB under the agent's own mean level at 1, to 40 dB at 5."""
    return samples + random.normal(0, samples.std() * 10 ** ((1 - level) / 2), len(samples))


def dropouts(samples: np.ndarray, level: int, random: np.random.Generator) -> np.ndarray:
    """From 40% of 20 ms packets lost at 1, to none at 5."""
    packet = SAMPLE_RATE // 50
    kept = random.random(len(samples) // packet + 1) >= (5 - level) / 10
    return samples * kept.repeat(packet)[: len(samples)]


def write_study(folder: Path, degrade) -> None:
    random, calls = np.random.default_rng(0), []
    for call in pd.read_csv(SOURCE / "calls.csv").itertuples():
        with (SOURCE / call.recording).open("rb") as file:
            caller, agent = (np.concatenate(list(read_audio(file, channel=side))) for side in (0, 1))
        for level in LEVELS:
            name = f"{call.call_id}-{level}"
            stereo = np.column_stack([caller, degrade(agent, level, random)]).astype(np.float32)
            wavfile.write(folder / f"{name}.wav", SAMPLE_RATE, stereo)
            calls.append((name, call.caller_id, f"{name}.wav", call.call_id, level))
    table = pd.DataFrame(calls, columns=["call_id", "caller_id", "recording", "original", "value"])
    table.iloc[:, :3].to_csv(folder / "calls.csv", index=False)
    turns = pd.read_csv(SOURCE / "turns.csv").rename(columns={"call_id": "original"})
    table[["call_id", "original"]].merge(turns).drop(columns="original").to_csv(
        folder / "turns.csv", index=False
    )
    rated = table[["call_id", "value"]].assign(rater_id="constructed", role="expert", rubric="clarity")
    rated.to_csv(folder / "ratings.csv", index=False)
    (folder / "study.toml").write_text(
        'name = "degraded"\ncaller_channel = 0\n[rubrics.clarity]\nscale = [1, 5]\n'
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder, home = Path(scratch, "study"), Path(scratch, "home")
        for degrade in (noise, dropouts):
            folder.mkdir()
            write_study(folder, degrade)
            callgauge(home, "ingest", folder)
            sets = ("--features", "auto", "--features", "emobase2010", "--learner", "auto")
            for row in callgauge(home, "run", *sets, "--json").json()["results"]:
                print(
                    degrade.__name__,
                    row["features"],
                    f"accuracy {row['accuracy']:.2f}, r {row['pearson'] and round(row['pearson'], 2)}",
                )
            shutil.rmtree(folder)
            shutil.rmtree(home)


if __name__ == "__main__":
    main()
