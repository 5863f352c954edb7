"""Live estimation on emodb: its cost, its memory, its agreement with `predict`, and its calibration.

    python benchmarks/live.py [--minutes 60] [--home DIR]

Cost is CPU time for each 100 ms of 44.1 kHz sound, with the estimate read after every push, over turns of
ten seconds. Calibration is measured on the third of the speakers that a second model never heard.
"""

import argparse
import shutil
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import soxr
from sklearn.calibration import CalibratedClassifierCV
from sklearn.metrics import log_loss
from sklearn.model_selection import GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

import callgauge
from callgauge_workers.media.audio import read_audio
from callgauge_workers.models.model import Model
from measuring import DATA, tuning_callers

MODELS = (("voice", "rbf-svm"), ("emobase2010", "svc"), ("emobase2010", "forest"))
RATE = 44_100
EMODB = DATA / "emodb"


def heard(path: Path) -> np.ndarray:
    with path.open("rb") as file:
        return np.concatenate(list(read_audio(file)))


def cost(model: Model, sound: np.ndarray) -> dict[str, float]:
    live, pushes, reads = callgauge.LiveEstimator(model, RATE), [], []
    for number, chunk in enumerate(sound.reshape(-1, RATE // 10)):
        started = time.process_time()
        if number % 100 == 0:
            live.start_span()
        live.push_audio(chunk)
        pushed = time.process_time()
        live.estimate()
        pushes.append(pushed - started)
        reads.append(time.process_time() - pushed)
    both = 1000 * np.add(pushes, reads)[10:]
    return {"push ms": 1000 * np.mean(pushes[10:]), "with read": both.mean(), "95th": np.quantile(both, 0.95)}


def largest_difference(model: Model, files: list[Path]) -> float:
    differences = []
    for path, batch in zip(files, callgauge.predict_files(model, files)["probabilities"], strict=True):
        live, sound = callgauge.LiveEstimator(model), heard(path)
        for chunk in np.split(sound, range(320, len(sound), 320)):
            live.push_audio(chunk)
        differences += [abs(share - batch[name]) for name, share in live.end_span().probabilities.items()]
    return max(differences)


def print_memory(model: Model, minute: np.ndarray, minutes: int) -> None:
    live, held = callgauge.LiveEstimator(model, RATE), []
    tracemalloc.start()
    for _ in range(minutes):
        for second in minute.reshape(-1, RATE):
            live.push_audio(second)
        live.estimate()
        held.append(tracemalloc.get_traced_memory()[0] / 1e6)
    tracemalloc.stop()
    print(f"\nThe voice bag holds {held[0]:.2f} MB after one minute, and {held[-1]:.2f} MB after {minutes}.")


def print_calibration(scratch: Path) -> None:
    calls = pd.read_csv(EMODB / "calls.csv", dtype=str)
    rated = pd.read_csv(EMODB / "ratings.csv", dtype=str)
    labels = calls["call_id"].map(rated.set_index("call_id")["value"])
    unheard = calls["caller_id"].isin(tuning_callers(calls["caller_id"]))
    files = [EMODB / name for name in calls["recording"]]
    (scratch / "part").mkdir()
    shutil.copy(EMODB / "study.toml", scratch / "part")
    calls.assign(recording=files)[~unheard].to_csv(scratch / "part/calls.csv", index=False)
    rated[rated["call_id"].isin(calls["call_id"][~unheard])].to_csv(scratch / "part/ratings.csv", index=False)
    home = callgauge.Home(scratch / "part-home")
    callgauge.ingest_study(home, scratch / "part")
    model = callgauge.train_model(
        home, scratch / "part.model", features="emobase2010", learner="svc", folds=2
    )
    ours = callgauge.predict_files(model.path, list(pd.Series(files)[unheard]))["probabilities"]

    features = callgauge.file_features(files).drop(columns="file").to_numpy()
    folds = GroupKFold(5).split(features[~unheard], groups=calls["caller_id"][~unheard])
    machine = make_pipeline(StandardScaler(), LinearSVC(C=0.01, random_state=0))
    peer = CalibratedClassifierCV(machine, cv=list(folds), ensemble=False)
    peer.fit(features[~unheard], labels[~unheard])
    print(f"\nemobase2010 with a linear SVM, on {unheard.sum()} clips of unheard speakers")
    for name, shares in (
        ("callgauge", pd.DataFrame(list(ours))[peer.classes_].to_numpy()),
        ("CalibratedClassifierCV", peer.predict_proba(features[unheard])),
    ):
        right = np.mean(peer.classes_[shares.argmax(axis=1)] == labels[unheard])
        loss, sure = log_loss(labels[unheard], shares, labels=peer.classes_), shares.max(axis=1).mean()
        print(f"{name:24} log loss {loss:.3f}, mean confidence {sure:.3f}, right {right:.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=60, help="How long a call to measure memory over.")
    parser.add_argument("--home", help="Keep features and runs between calls.")
    arguments = parser.parse_args()
    files = sorted((EMODB / "audio").iterdir())[::12]
    minute = soxr.resample(np.concatenate(list(map(heard, files))), 16_000, RATE)[: 60 * RATE]
    with tempfile.TemporaryDirectory() as scratch:
        home = callgauge.Home(arguments.home or Path(scratch, "home"))
        callgauge.ingest_study(home, EMODB)
        models, rows = [], []
        for features, learner in MODELS:
            card = callgauge.train_model(home, Path(scratch, "m"), features=features, learner=learner)
            models.append(model := callgauge.load_model(card.path))
            difference = {"live - batch": f"{largest_difference(model, files):.0e}"}
            rows.append({"model": f"{features}, {learner}"} | cost(model, minute) | difference)
        print(pd.DataFrame(rows).round(2).to_string(index=False))
        print_memory(models[0], minute, arguments.minutes)
        print_calibration(Path(scratch))
        by_time = callgauge.accuracy_by_time(home, features="voice", learner="rbf-svm").results
        print("\nThe voice bag, by the seconds heard")
        print(by_time[["seconds", "n", "accuracy", "baseline"]].round(3).to_string(index=False, na_rep="all"))


if __name__ == "__main__":
    main()
