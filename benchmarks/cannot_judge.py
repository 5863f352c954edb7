"""Does a model judge real speech, refuse other sounds, and mark speech that is unlike its training clips?

    python benchmarks/cannot_judge.py

The model is `emobase2010` with `svc`, trained on emodb without the tuning third of its speakers.
"""

import shutil
import sys
import tempfile
from pathlib import Path

import pandas as pd
from scipy.io import wavfile

import callgauge
from measuring import DATA, tuning_callers

sys.path.append(str(Path(__file__).parents[1] / "tests" / "support"))
from non_speech import RATE, sounds

SEEDS = range(1000, 1020)


def clips_of(study: str) -> pd.DataFrame:
    calls = pd.read_csv(DATA / study / "calls.csv", dtype=str)
    is_tuning = calls["caller_id"].isin(tuning_callers(calls["caller_id"]))
    return calls.assign(path=[DATA / study / name for name in calls["recording"]], is_tuning=is_tuning)


def train(scratch: Path, calls: pd.DataFrame) -> Path:
    folder = shutil.copytree(DATA / "emodb", scratch / "emodb")
    ratings = pd.read_csv(folder / "ratings.csv", dtype=str)
    ratings[ratings["call_id"].isin(calls["call_id"])].to_csv(folder / "ratings.csv", index=False)
    home = callgauge.Home(scratch / "home")
    callgauge.ingest_study(home, folder)
    return callgauge.train_model(home, scratch / "m", features="emobase2010", learner="svc", folds=3).path


def main(scratch: Path) -> None:
    emodb, speechocean = clips_of("emodb"), clips_of("speechocean")
    model = train(scratch, emodb[~emodb["is_tuning"]])
    (scratch / "other").mkdir()
    for seed in SEEDS:
        for name, sound in sounds(seed).items():
            wavfile.write(scratch / "other" / f"{name} {seed}.wav", RATE, sound)
    inputs = {
        "emodb, training speakers": emodb["path"][~emodb["is_tuning"]],
        "emodb, the tuning third": emodb["path"][emodb["is_tuning"]],
        "speechocean, the tuning third": speechocean["path"][speechocean["is_tuning"]],
        "speechocean, the rest": speechocean["path"][~speechocean["is_tuning"]],
        "synthetic tones, noises and silences": scratch / "other",
    }
    rows = {}
    for name, paths in inputs.items():
        found = callgauge.predict_files(model, paths)
        kinds = pd.Series([kind for each in found["cautions"].dropna() for kind in each]).value_counts()
        rows[name] = {"files": len(found), "scored": found["value"].count(), **kinds}
    print(pd.DataFrame(rows).T.fillna(0).astype(int).to_string())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
