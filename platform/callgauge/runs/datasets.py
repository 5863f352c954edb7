"""What a cell learns from: which of its target's spans, and where their features are."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from callgauge.digests import digest
from callgauge.features.cache import Need
from callgauge.results.frozen import Examples, StoredTarget
from callgauge.runs.freezing import groups_of
from callgauge_workers.extractors.contract import Unusable
from callgauge_workers.features import FEATURE_SETS
from callgauge_workers.learning.bag import BAG_VERSION
from callgauge_workers.learning.splits import ROW, TRAINING_ONLY, Split
from callgauge_workers.learning.streams import Stream


@dataclass(frozen=True, eq=False)
class NamedArray:
    """An array, with the digest that names it in the store and in fingerprints."""

    array: np.ndarray

    @cached_property
    def digest(self) -> str:
        return digest(self.array.shape, hashlib.sha256(np.ascontiguousarray(self.array).data).hexdigest())


@dataclass(frozen=True, eq=False)
class Dataset:
    """The spans that some cells have in common."""

    examples: pd.DataFrame
    rows: NamedArray
    streams: dict[Stream, NamedArray] = field(default_factory=dict)
    """The paths of each stream's features, spans by sets."""

    def block_name(self, stream: Stream, split: Split) -> str:
        inputs = self.streams[stream].digest
        return (
            inputs
            if not stream.is_fitted
            else digest(inputs, stream.size, self.rows.digest, tuple(split), BAG_VERSION)
        )

    def splits(self, share: float, seed: int) -> list[Split]:
        folds = np.unique(self.rows.array["fold"]).tolist()
        return [Split(fold, share, seed) for fold in folds if fold != TRAINING_ONLY]

    @property
    def tested(self) -> np.ndarray:
        """Which spans get a prediction."""
        return self.rows.array["fold"] != TRAINING_ONLY


class TargetFeatures:
    """Where each feature set is for each of a target's spans, and the datasets that follow from that."""

    def __init__(
        self,
        examples: Examples,
        names: set[str],
        paths: Mapping[Need, str | Unusable],
    ) -> None:
        self.examples = examples
        self._datasets: dict[bytes, Dataset] = {}
        self._paths: dict[str, np.ndarray] = {}
        self._present: dict[str, np.ndarray] = {}
        self.left_out: list[dict[str, Any]] = []
        for name in sorted(names):
            found = [paths[Need(*span, name)] for span in examples.spans]
            self._paths[name] = np.array(
                ["" if isinstance(each, Unusable) else each for each in found], dtype=bytes
            )
            self._present[name] = self._paths[name] != b""
            self.left_out += [
                {"example_id": example_id, "feature_set": name, "reason": each.reason}
                for example_id, each in zip(examples.frame["id"].tolist(), found, strict=True)
                if isinstance(each, Unusable)
            ]

    def dataset(self, streams: tuple[Stream, ...], *, takes_missing_streams: bool) -> Dataset:
        frame = self.examples.frame
        present = np.array(
            [np.all([self._present[name] for name in stream.sets], axis=0) for stream in streams]
        )
        chosen = (present.any(axis=0) if takes_missing_streams else present.all(axis=0)) & frame[
            "fold"
        ].notna().to_numpy()
        if (dataset := self._datasets.get(chosen.tobytes())) is None:
            rows = np.zeros(chosen.sum(), ROW)
            for name in ("label", "mean", "fold"):
                rows[name] = frame[name][chosen]
            rows["group"] = groups_of(frame, self.examples.target.group_by)[chosen]
            dataset = self._datasets[chosen.tobytes()] = Dataset(frame[chosen], NamedArray(rows))
        for stream in streams:
            if stream not in dataset.streams:
                dataset.streams[stream] = NamedArray(self._inputs(stream)[chosen])
        return dataset

    def _inputs(self, stream: Stream) -> np.ndarray:
        return np.column_stack([self._paths[name] for name in stream.sets])


def obstacle(dataset: Dataset, splits: list[Split], target: StoredTarget) -> str | None:
    """Why these spans cannot be cross-validated, if so."""
    rows = dataset.rows.array
    if not len(rows):
        return "no span has these features"
    if not np.ptp(rows["fold"]):
        if column := target.labelling.get("fold_column"):
            return f"{column} puts all the usable spans on one side"
        hint = "; grouping by call would mix that caller's calls" if target.group_by == "caller" else ""
        units = "callers" if target.group_by == "caller" else "calls"
        return f"too few {units}: all spans fall in one fold{hint}"
    if not all(np.ptp(rows["label"][split.training(rows)]) for split in splits):
        return "a training fold has only one class"
    return None


def width_of(stream: Stream) -> int:
    """Roughly, for a vocabulary."""
    return stream.size or max(len(FEATURE_SETS[stream.sets[0]].columns), 100 * stream.is_fitted)
