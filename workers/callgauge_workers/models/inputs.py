"""How a model turns a span's features into its row."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from callgauge_workers.extractors.contract import CallContext, Outcome, Unusable
from callgauge_workers.features import FEATURE_SETS
from callgauge_workers.learners import LEARNERS
from callgauge_workers.learning.blocks import Encoder, side_by_side
from callgauge_workers.learning.contract import Problem
from callgauge_workers.learning.streams import Stream
from callgauge_workers.models.context import as_in_training, has_turns
from callgauge_workers.pretrained import locate
from callgauge_workers.speech.turns import DETECTOR_MODELS

NO_ATTRIBUTES = Unusable("only the calls of a study have attributes and words")
NEVER_SEEN = Unusable("no training call had it")

Row = dict[Stream, Outcome]
"""A span's columns in each stream, or why it lacks the stream."""


@dataclass(frozen=True)
class Inputs:
    level: str
    streams: tuple[Stream, ...]
    bags: dict[Stream, Encoder]
    readings: dict[str, list[str]]
    """For each set that reads turns or a transcript, what it got out of them in training."""

    @property
    def sets(self) -> list[str]:
        return list(dict.fromkeys(name for stream in self.streams for name in stream.sets))

    @property
    def needs_turns(self) -> bool:
        return self.level != "call" or any(
            has_turns(each) for usual in self.readings.values() for each in usual
        )

    def sets_of(self, medium: str) -> list[str]:
        return [name for name in self.sets if FEATURE_SETS[name].medium == medium]

    def fetch_pretrained(self) -> None:
        """Before workers start, so that each download is announced once."""
        needed = [model for name in self.sets for model in FEATURE_SETS[name].models]
        for model in (*needed, *(DETECTOR_MODELS if self.needs_turns else ())):
            locate(model)

    def context_for(self, name: str, context: CallContext) -> CallContext | Unusable:
        if name not in self.readings:
            return context
        return as_in_training(name, context, self.level, self.readings[name])

    def row(self, outcomes: Mapping[str, Outcome]) -> Row:
        """``outcomes`` are a span's features, by set."""
        return {stream: self.columns(stream, outcomes) for stream in self.streams}

    def columns(self, stream: Stream, outcomes: Mapping[str, Outcome]) -> Outcome:
        parts = []
        for name in stream.sets:
            if isinstance(outcome := outcomes.get(name, NO_ATTRIBUTES), Unusable):
                return outcome
            parts.append(outcome)
        if not stream.is_fitted:
            return np.asarray(parts[0], np.float32)
        if stream not in self.bags:
            return NEVER_SEEN
        return self.bags[stream].transform([side_by_side(parts)])[0]

    def obstacle(self, row: Row, learner: str) -> Unusable | None:
        """Why the learner cannot do without what the row lacks, if so."""
        missing = missing_from(row)
        if not missing or (LEARNERS[learner].takes_missing_streams and len(missing) < len(self.streams)):
            return None
        streams_of: dict[str, list[str]] = {}
        for stream, why in missing.items():
            streams_of.setdefault(why, []).append(stream)
        return Unusable("; ".join(f"no {', '.join(names)}: {why}" for why, names in streams_of.items()))

    def matrix(self, rows: Sequence[Row], problem: Problem) -> np.ndarray:
        """The rows as a learner takes them, with NaN for a stream that is missing."""
        places = problem.stream_columns
        features = np.full((len(rows), sum(width for _, width in problem.streams)), np.nan, np.float32)
        for vector, row in zip(features, rows, strict=True):
            for stream, columns in row.items():
                if not isinstance(columns, Unusable):
                    vector[places[str(stream)]] = columns
        return features


def missing_from(row: Row) -> dict[str, str]:
    return {str(stream): part.reason for stream, part in row.items() if isinstance(part, Unusable)}
