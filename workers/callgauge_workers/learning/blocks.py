"""A stream's block of columns, from the stored features of many spans."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from callgauge_workers.features import FEATURE_SETS
from callgauge_workers.learning.bag import Bag
from callgauge_workers.learning.contract import Problem
from callgauge_workers.learning.streams import Stream
from callgauge_workers.learning.vocabulary import Vocabulary

Encoder = Bag | Vocabulary
"""What is fitted to turn a span's frames or terms into columns."""


def side_by_side(frames: Sequence[np.ndarray]) -> np.ndarray:
    """Frames of several sets on one clock, for as long as all of them last."""
    if len(frames) == 1:
        return frames[0]
    length = min(map(len, frames))
    return np.hstack([part[:length] for part in frames])


@dataclass(frozen=True)
class StoredFrames(Sequence[np.ndarray]):
    """Each span's frames, read when asked for: a study's frames need not fit in memory."""

    read: Callable[[str], np.ndarray]
    paths: np.ndarray
    """Spans by feature sets."""

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, span: Any) -> Any:
        return side_by_side([self.read(path) for path in self.paths[span]])


def new_encoder(stream: Stream, seed: int) -> Encoder:
    """For a stream that ``is_fitted``."""
    sets = [FEATURE_SETS[name] for name in stream.sets]
    if settings := sets[0].vocabulary:
        return Vocabulary(settings, sets[0].columns[:-1], seed)
    assert stream.size is not None
    bags = tuple(feature_set.bag for feature_set in sets if feature_set.bag)
    return Bag(stream.size, bags, tuple(len(feature_set.columns) for feature_set in sets), seed)


def build_block(
    stream: Stream, read: Callable[[str], np.ndarray], paths: np.ndarray, training: np.ndarray, seed: int
) -> tuple[np.ndarray, Encoder | None]:
    """A row for each span, and the codebook or vocabulary, if any, fitted on the ``training`` spans alone.

    ``paths`` is spans by the stream's sets. A span with an empty path lacks the stream: its row is NaN.
    """
    present = (paths != "").all(axis=1)
    encoder, width = None, len(FEATURE_SETS[stream.sets[0]].columns)
    if stream.is_fitted:
        if not (present & training).any():
            return np.full((len(paths), 1), np.nan, np.float32), None
        encoder = new_encoder(stream, seed).fit(StoredFrames(read, paths[present & training]))
        width = encoder.width_
    block = np.full((len(paths), width), np.nan, np.float32)
    for span, columns in zip(
        np.flatnonzero(present), encode(encoder, StoredFrames(read, paths[present])), strict=True
    ):
        block[span] = columns
    return block, encoder


def encode(encoder: Encoder | None, spans: Sequence[np.ndarray]) -> Iterable[np.ndarray]:
    """Each span's columns in one stream, for a run and for a trained model alike."""
    return encoder.transform(spans) if encoder and len(spans) else spans


def problem_for(problem: Problem, blocks: Mapping[Stream, np.ndarray]) -> Problem:
    """The problem, told of the blocks that its rows are made of."""
    return replace(
        problem,
        streams=tuple((str(stream), block.shape[1]) for stream, block in blocks.items()),
        one_unit=tuple(str(stream) for stream in blocks if FEATURE_SETS[stream.sets[0]].one_unit),
    )
