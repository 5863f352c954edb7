"""A 500-tree forest on our emobase2010 and on openSMILE's IS10, callers kept apart in ten folds.

python benchmarks/emobase_accuracy.py [DATA]      (needs: pip install opensmile)
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import cohen_kappa_score
from sklearn.model_selection import GroupKFold, cross_val_predict

from emobase_peer import PAIRS, decode, read_calls
from measuring import DATA


def labels(study: Path, calls: pd.DataFrame, rubric: str) -> np.ndarray:
    ratings = pd.read_csv(study / "ratings.csv", dtype={"call_id": str}).query("rubric == @rubric")
    values = ratings.groupby("call_id").value
    label = values.first() if rubric == "emotion" else (values.median() + 0.5).astype(int)
    return label[calls.call_id].to_numpy()


def score(vectors: np.ndarray, truth: np.ndarray, callers: pd.Series) -> str:
    forest = RandomForestClassifier(500, random_state=0, n_jobs=-1)
    predicted = cross_val_predict(forest, vectors, truth, groups=callers, cv=GroupKFold(10))
    if truth.dtype.kind == "i":
        return f"QWK {cohen_kappa_score(truth, predicted, labels=range(11), weights='quadratic'):.3f}"
    return f"accuracy {np.mean(predicted == truth):.3f}"


def main(data: Path) -> None:
    pair = PAIRS["emobase2010"]
    for name, rubric in (("emodb", "emotion"), ("speechocean", "fluency")):
        calls = read_calls(data / name)
        clips, truth = decode(data / name, calls), labels(data / name, calls, rubric)
        for source, describe in (("emobase2010", pair.ours), ("openSMILE's IS10", pair.peer)):
            vectors = np.array([describe(clip) for clip in clips])
            print(f"{name}, {source}: {score(vectors, truth, calls.caller_id)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else DATA)
