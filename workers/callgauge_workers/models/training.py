"""Fits a model on all its rows, and calibrates it on groups that were held out."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import compress, product
from typing import NamedTuple

import numpy as np

from callgauge_workers.features import FEATURE_SETS
from callgauge_workers.learning.blocks import Encoder, build_block
from callgauge_workers.learning.calibration import Calibrator
from callgauge_workers.learning.contract import Learner, Problem
from callgauge_workers.learning.familiarity import Familiarity
from callgauge_workers.learning.fitting import Fitted
from callgauge_workers.learning.folds import inner_splits
from callgauge_workers.learning.held_out import fit_fold, rows_of
from callgauge_workers.learning.pooling import pooled_code
from callgauge_workers.learning.streams import Stream
from callgauge_workers.models.card import Card
from callgauge_workers.models.inputs import Inputs
from callgauge_workers.models.model import Model, pattern_of

CALIBRATION_FOLDS = 5
_MOST_STREAMS_TO_COMBINE = 6


class Fold(NamedTuple):
    """All that was fitted on some training rows."""

    fitted: Fitted
    encoders: dict[Stream, Encoder]
    blocks: dict[Stream, np.ndarray]
    """Of every row, training or not."""


@dataclass(frozen=True)
class TrainingData:
    problem: Problem
    rows: np.ndarray
    """Each span's label, mean and group."""
    paths: Mapping[Stream, np.ndarray]
    """Of each stream's features, spans by sets."""
    read: Callable[[str], np.ndarray]
    vectors: dict[Stream, np.ndarray] = field(default_factory=dict)
    """The blocks that are the same in every fold, once they have been read."""

    def folds(self, learner: Learner, trainings: Iterable[np.ndarray]) -> Iterator[Fold]:
        """Fit on each mask of rows in turn, as a run's workers do."""
        # A vocabulary holds all its spans' terms at once anyway. A bag's frames might not fit in memory.
        read_once = cache(self.read)
        for training in trainings:
            blocks, encoders = {}, {}
            for stream, paths in self.paths.items():
                if stream in self.vectors:
                    blocks[stream] = self.vectors[stream]
                    continue
                read = read_once if FEATURE_SETS[stream.sets[0]].vocabulary else self.read
                blocks[stream], encoder = build_block(
                    stream, read, paths.astype(str), training, self.problem.seed
                )
                if encoder is not None:
                    encoders[stream] = encoder
                elif not stream.is_fitted:
                    self.vectors[stream] = blocks[stream]
            yield Fold(fit_fold(learner, self.problem, blocks, self.rows, training), encoders, blocks)


def fit_model(
    card: Card,
    inputs: Inputs,
    learner: Learner,
    data: TrainingData,
    calls: np.ndarray,
    on_fold: Callable[[int], None] = lambda done: None,
) -> Model:
    """``calls`` tells which rows are of one call. ``inputs`` are as yet without encoders."""
    rows, problem = data.rows, data.problem
    patterns = _patterns(inputs) if learner.takes_missing_streams else [(True,) * len(inputs.streams)]
    scores = np.empty((len(patterns), len(rows), len(problem.classes)))
    distances = {stream: np.empty(len(rows)) for stream in inputs.streams}
    splits = inner_splits(rows["label"], rows["group"], problem.seed, CALIBRATION_FOLDS)
    trainings = [np.isin(np.arange(len(rows)), known) for known, _ in splits]
    for done, (training, fold) in enumerate(zip(trainings, data.folds(learner, trainings), strict=True), 1):
        for index, present in enumerate(patterns):
            masked = rows_of(fold.blocks, ~training)
            for columns in compress(fold.fitted.problem.stream_columns.values(), np.logical_not(present)):
                masked[:, columns] = np.nan
            scores[index, ~training] = fold.fitted.assess(masked)[1]
        for stream, block in fold.blocks.items():
            distances[stream][~training] = Familiarity.fit(block[training]).distances(block[~training])
        on_fold(done)

    (whole,) = data.folds(learner, [np.ones(len(rows), bool)])
    return Model(
        card,
        replace(inputs, encoders=whole.encoders),
        whole.fitted,
        *_calibrators(whole.fitted.problem, patterns, scores, rows["label"], calls, card.dropped),
        {str(each): Familiarity.fit(block).limited(distances[each]) for each, block in whole.blocks.items()},
    )


def _calibrators(
    problem: Problem,
    patterns: list[tuple[bool, ...]],
    scores: np.ndarray,
    labels: np.ndarray,
    calls: np.ndarray,
    dropped: list[str],
) -> tuple[dict[str, Calibrator], dict[str, Calibrator]]:
    """For spans and for pooled calls, from held-out ``scores``: patterns by rows by classes."""

    def by_pattern(held_out: np.ndarray, true: np.ndarray) -> dict[str, Calibrator]:
        pairs = zip(patterns, held_out, strict=True)
        return {pattern_of(present): Calibrator.fit(problem, each, true) for present, each in pairs}

    order = np.argsort(calls, kind="stable")
    of_calls = np.split(order, np.flatnonzero(np.diff(calls[order])) + 1)
    if len(of_calls) == len(labels):
        return by_pattern(scores, labels), {}
    pooled = np.stack([scores[:, spans].mean(axis=1) for spans in of_calls], axis=1)
    pooled_labels = np.array(
        [pooled_code(labels[spans], ordered=problem.ordered, dropped=dropped) for spans in of_calls]
    )
    return by_pattern(scores, labels), by_pattern(pooled, pooled_labels)


def _patterns(inputs: Inputs) -> list[tuple[bool, ...]]:
    """Each choice of streams that the model may be given. Of many, those that a lack of some input leaves."""
    if len(inputs.streams) <= _MOST_STREAMS_TO_COMBINE:
        return list(filter(any, product((True, False), repeat=len(inputs.streams))))
    needed = [{each for name in stream.sets for each in _needs(inputs, name)} for stream in inputs.streams]
    kinds = sorted(set().union(*needed))
    given = (set(compress(kinds, chosen)) for chosen in product((True, False), repeat=len(kinds)))
    return list(filter(any, dict.fromkeys(tuple(each <= some for each in needed) for some in given)))


def _needs(inputs: Inputs, name: str) -> Iterator[str]:
    feature_set, usual = FEATURE_SETS[name], inputs.readings.get(name, [])[:1]
    yield feature_set.needs[0] if feature_set.side == "caller" else "the system's sound"
    yield from ("turns" for each in usual if each.has_turns)
    yield from ("words" for each in usual if each.words)
