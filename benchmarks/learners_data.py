"""A public study's features and labels as arrays, for the benchmarks of learners."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from callgauge_workers.extraction import extract
from callgauge_workers.features.contract import CallContext
from callgauge_workers.learners.contract import Problem
from callgauge_workers.spans import Span


class Rated(NamedTuple):
    problem: Problem
    features: np.ndarray
    labels: np.ndarray
    means: np.ndarray
    callers: np.ndarray

    def take(self, rows: np.ndarray) -> "Rated":
        return Rated(self.problem, *(column[rows] for column in self[1:]))


def load(study: Path, rubric: str, sets: list[str], cache: Path) -> Rated:
    """``cache`` keeps each set's features as ``<study>_<set>.npz``."""
    calls = pd.read_csv(study / "calls.csv", dtype=str).set_index("call_id")
    ratings = pd.read_csv(study / "ratings.csv", dtype={"call_id": str}).query("rubric == @rubric")
    values = pd.to_numeric(ratings["value"], errors="coerce")
    ordered = bool(values.notna().all())
    values = values if ordered else pd.Series(pd.factorize(ratings["value"], sort=True)[0], ratings.index)
    by_call = values.groupby(ratings["call_id"])
    labels = np.floor(by_call.median()[calls.index] + 0.5).to_numpy(int)
    blocks = [_features(study, calls, name, cache) for name in sets]
    streams = tuple((name, block.shape[1]) for name, block in zip(sets, blocks, strict=True))
    return Rated(
        Problem(tuple(range(labels.min(), labels.max() + 1)), ordered, streams),
        np.hstack(blocks),
        labels,
        by_call.mean()[calls.index].to_numpy(),
        calls["caller_id"].to_numpy(str),
    )


def _features(study: Path, calls: pd.DataFrame, name: str, cache: Path) -> np.ndarray:
    path = cache / f"{study.name}_{name}.npz"
    if not path.exists():
        rows = []
        for call in calls.to_dict("records"):
            with (study / call["recording"]).open("rb") as recording:
                context = CallContext(transcript=call.get("transcript"))
                rows.append(extract(recording, {name: [Span()]}, context)[name][0])
        np.savez(path, X=np.array(rows), call_id=calls.index.to_numpy(str))
    with np.load(path) as saved:
        return saved["X"][pd.Index(saved["call_id"]).get_indexer(calls.index)].astype(np.float32)
