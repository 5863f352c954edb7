"""A public study's features and labels as arrays, for the benchmarks of learners."""

import argparse
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from callgauge_workers.extraction import extract
from callgauge_workers.extractors.contract import CallContext
from callgauge_workers.features import FEATURE_SETS
from callgauge_workers.learners import LEARNERS
from callgauge_workers.learning.contract import Problem
from callgauge_workers.learning.fitting import Fitted, fit
from callgauge_workers.spans import Span
from measuring import DATA


class Rated(NamedTuple):
    problem: Problem
    features: np.ndarray
    labels: np.ndarray
    means: np.ndarray
    callers: np.ndarray

    def take(self, rows: np.ndarray) -> "Rated":
        return Rated(self.problem, *(column[rows] for column in self[1:]))

    def fit(self, learner: str) -> Fitted:
        groups = np.unique(self.callers, return_inverse=True)[1]
        return fit(
            LEARNERS[learner], self.problem, self.features, self.labels, means=self.means, groups=groups
        )


def add_data_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--data", type=Path, default=DATA, help="the folder of public studies")
    parser.add_argument("--cache", type=Path, help="a folder that keeps features as <study>_<set>.npz")


def load(arguments: argparse.Namespace, name: str, rubric: str, sets: list[str]) -> Rated:
    study = arguments.data / name
    calls = pd.read_csv(study / "calls.csv", dtype=str).set_index("call_id")
    ratings = pd.read_csv(study / "ratings.csv", dtype={"call_id": str}).query("rubric == @rubric")
    values = pd.to_numeric(ratings["value"], errors="coerce")
    ordered = bool(values.notna().all())
    values = values if ordered else pd.Series(pd.factorize(ratings["value"], sort=True)[0], ratings.index)
    by_call = values.groupby(ratings["call_id"])
    labels = np.floor(by_call.median()[calls.index] + 0.5).to_numpy(int)
    blocks = [_features(study, calls, each, arguments.cache) for each in sets]
    streams = tuple((each, block.shape[1]) for each, block in zip(sets, blocks, strict=True))
    return Rated(
        Problem(tuple(range(labels.min(), labels.max() + 1)), ordered, streams),
        np.hstack(blocks),
        labels,
        by_call.mean()[calls.index].to_numpy(),
        calls["caller_id"].to_numpy(str),
    )


def _features(study: Path, calls: pd.DataFrame, name: str, cache: Path | None) -> np.ndarray:
    path = cache / f"{study.name}_{name}.npz" if cache else None
    if path and path.exists():
        with np.load(path) as saved:
            return saved["X"][pd.Index(saved["call_id"]).get_indexer(calls.index)].astype(np.float32)
    features = np.full((len(calls), len(FEATURE_SETS[name].columns)), np.nan, dtype=np.float32)
    for row, call in enumerate(calls.to_dict("records")):
        with (study / call["recording"]).open("rb") as recording:
            outcome = extract(recording, {name: [Span()]}, CallContext(transcript=call.get("transcript")))[
                name
            ][0]
        if isinstance(outcome, np.ndarray):
            features[row] = outcome
    if path:
        np.savez(path, X=features, call_id=calls.index.to_numpy(str))
    return features
