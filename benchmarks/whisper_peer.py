"""The strongest simple peer: whisper-tiny with a ridge regression, callers kept apart in ten folds.

    python benchmarks/whisper_peer.py [DATA]

A clip is the mean and deviation over time of the encoder's layers, with no padding. The network runs through
callgauge's loader, which the tests check against OpenAI's outputs; the rest is plain scikit-learn. The last
layer alone and all four are both shown.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import RidgeClassifierCV, RidgeCV
from sklearn.metrics import cohen_kappa_score
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from callgauge_workers.media.audio import read_audio
from callgauge_workers.spans import SAMPLE_RATE
from callgauge_workers.speech.networks.whisper import LONGEST_SECONDS, encoder_states
from measuring import DATA

ALPHAS = np.logspace(0, 5, 11)


def describe(recording: Path) -> np.ndarray:
    """Layers by columns."""
    with recording.open("rb") as file:
        samples = np.concatenate(list(read_audio(file, channel=None)))[: LONGEST_SECONDS * SAMPLE_RATE]
    states = encoder_states("whisper-tiny", samples, (1, 2, 3, 4))
    return np.array([np.concatenate([state.mean(axis=0), state.std(axis=0)]) for state in states])


def score(vectors: np.ndarray, ratings: pd.DataFrame, calls: pd.DataFrame) -> str:
    def predict(learner: object, target: pd.Series) -> np.ndarray:
        pipeline = make_pipeline(StandardScaler(), learner)
        return cross_val_predict(pipeline, vectors, target, groups=calls.caller_id, cv=GroupKFold(10))

    numbers = pd.to_numeric(ratings.value, errors="coerce")
    if numbers.isna().all():
        truth = ratings.groupby("call_id").value.first()[calls.call_id]
        return f"accuracy {np.mean(predict(RidgeClassifierCV(ALPHAS), truth) == truth):.3f}"
    values = numbers.groupby(ratings.call_id)
    mean, label = values.mean()[calls.call_id], (values.median() + 0.5).astype(int)[calls.call_id]
    expected = predict(RidgeCV(ALPHAS), mean)
    rounded = np.rint(expected).clip(0, 10).astype(int)
    qwk = cohen_kappa_score(label, rounded, labels=range(11), weights="quadratic")
    return f"QWK {qwk:.3f}, Pearson {np.corrcoef(expected, mean)[0, 1]:.3f}"


def main(data: Path) -> None:
    for name, rubric in (("emodb", "emotion"), ("speechocean", "fluency")):
        calls = pd.read_csv(data / name / "calls.csv", dtype=str)
        ratings = pd.read_csv(data / name / "ratings.csv", dtype=str)
        layers = np.array([describe(data / name / recording) for recording in calls.recording])
        for title, vectors in (("last layer", layers[:, -1]), ("all layers", layers.reshape(len(calls), -1))):
            print(f"{name}, {title}: {score(vectors, ratings[ratings.rubric == rubric], calls)}", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else DATA)
