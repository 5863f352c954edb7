"""Fits a model on all its rows, and calibrates it on groups that were held out."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from itertools import compress, product

import numpy as np

from callgauge_workers.learners import LEARNERS
from callgauge_workers.learning.blocks import Encoder, build_block
from callgauge_workers.learning.calibration import Calibrator
from callgauge_workers.learning.contract import Problem
from callgauge_workers.learning.fitting import Fitted, fit
from callgauge_workers.learning.folds import inner_splits
from callgauge_workers.learning.pooling import pooled_code
from callgauge_workers.learning.streams import Stream
from callgauge_workers.models.model import pattern_of

CALIBRATION_FOLDS = 5
_MOST_STREAMS_TO_COMBINE = 6


def gather_features(
    problem: Problem,
    stored: Mapping[Stream, np.ndarray],
    read: Callable[[str], np.ndarray],
    training: np.ndarray,
) -> tuple[Problem, np.ndarray, dict[Stream, Encoder]]:
    """The problem with its streams' widths, the ``training`` rows, and the codebooks fitted on them.

    ``stored`` has the paths of each stream's features.
    """
    blocks, bags = {}, {}
    for stream, inputs in stored.items():
        paths = inputs[training].astype(str)
        blocks[stream], bag = build_block(stream, read, paths, np.ones(len(paths), bool), problem.seed)
        if bag is not None:
            bags[stream] = bag
    widths = tuple((str(stream), block.shape[1]) for stream, block in blocks.items())
    return replace(problem, streams=widths), np.hstack(list(blocks.values())), bags


def fit_rows(learner: str, problem: Problem, features: np.ndarray, rows: np.ndarray) -> Fitted:
    """``rows`` has label, mean and group."""
    return fit(LEARNERS[learner], problem, features, rows["label"], means=rows["mean"], groups=rows["group"])


def calibrate(
    learner: str,
    problem: Problem,
    features: np.ndarray,
    rows: np.ndarray,
    calls: np.ndarray,
    on_fold: Callable[[int], None],
) -> tuple[dict[str, Calibrator], dict[str, Calibrator]]:
    """The calibrators for spans and for pooled calls. ``calls`` tells which rows are of one call."""
    patterns = list(_patterns(learner, len(problem.streams)))
    scores = np.empty((len(patterns), len(rows), len(problem.classes)))
    splits = inner_splits(rows["label"], rows["group"], problem.seed, CALIBRATION_FOLDS)
    for fold, (known, unseen) in enumerate(splits):
        on_fold(fold)
        fitted = fit_rows(learner, problem, features[known], rows[known])
        for index, present in enumerate(patterns):
            masked = features[unseen]
            for columns in compress(problem.stream_columns.values(), np.logical_not(present)):
                masked[:, columns] = np.nan
            scores[index, unseen] = fitted.assess(masked)[1]

    def by_pattern(held_out: np.ndarray, labels: np.ndarray) -> dict[str, Calibrator]:
        pairs = zip(patterns, held_out, strict=True)
        return {pattern_of(present): Calibrator.fit(problem, each, labels) for present, each in pairs}

    order = np.argsort(calls, kind="stable")
    of_calls = np.split(order, np.flatnonzero(np.diff(calls[order])) + 1)
    if len(of_calls) == len(rows):
        return by_pattern(scores, rows["label"]), {}
    pooled = np.stack([scores[:, spans].mean(axis=1) for spans in of_calls], axis=1)
    labels = np.array([pooled_code(rows["label"][spans], ordered=problem.ordered) for spans in of_calls])
    return by_pattern(scores, rows["label"]), by_pattern(pooled, labels)


def _patterns(learner: str, streams: int) -> Iterator[tuple[bool, ...]]:
    """Each choice of streams that the model may be given."""
    copes = LEARNERS[learner].takes_missing_streams and streams <= _MOST_STREAMS_TO_COMBINE
    return filter(any, product((True, False) if copes else (True,), repeat=streams))
