"""What the video benchmarks share: the clips of faces, and scoring on unseen people."""

import io
import sys
from pathlib import Path

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.impute import SimpleImputer
from sklearn.model_selection import LeaveOneGroupOut

from callgauge_workers.extraction import extract
from callgauge_workers.extractors.contract import CallContext, Outcome
from callgauge_workers.features import FEATURE_SETS
from callgauge_workers.learning.bag import Bag
from callgauge_workers.media.video import read_video
from callgauge_workers.spans import Span
from measuring import DATA

sys.path.append(str(Path(__file__).parents[1] / "tests" / "support"))
from media_files import recording

__all__ = ["clips", "describe", "person", "pictures_of", "predict_unseen", "recording"]


def clips() -> list[Path]:
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else DATA / "faces"
    return sorted(folder.glob("*.mpg"))


def person(clip: Path) -> str:
    """Two of the GRID clips appear to show one man."""
    return "pwij3p" if clip.stem == "id2_vcd_swwp2s" else clip.stem


def pictures_of(clip: Path) -> list[np.ndarray]:
    with clip.open("rb") as file:
        return [frame.rgb() for frame in read_video(file)]


def describe(video: bytes, names: list[str], spans: list[Span]) -> dict[str, list[Outcome]]:
    return extract(io.BytesIO(video), dict.fromkeys(names, spans), CallContext())


def predict_unseen(
    name: str, outcomes: list, labels: np.ndarray, people: np.ndarray, learner: BaseEstimator, seed: int = 0
) -> np.ndarray:
    """Predict each column of ``labels`` for each person from the others, who also give the codebook."""
    bag, width = FEATURE_SETS[name].bag, len(FEATURE_SETS[name].columns)
    # A span with no features still counts: it gets whatever the learner makes of nothing.
    nothing = np.full((1, width) if bag else width, np.nan, np.float32)
    outcomes = [each if isinstance(each, np.ndarray) else nothing for each in outcomes]
    predicted = np.empty_like(labels)
    for train, test in LeaveOneGroupOut().split(labels, groups=people):
        encoder = Bag(bag.size, (bag,), (width,), seed) if bag else SimpleImputer()
        rows = encoder.fit([outcomes[index] for index in train]).transform(outcomes)
        for column in range(labels.shape[1]):
            predicted[test, column] = learner.fit(rows[train], labels[train, column]).predict(rows[test])
    return predicted
