"""How a model turns a span's features into its row."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from callgauge_workers.extractors.contract import CallContext, Outcome, Unusable
from callgauge_workers.extractors.sides import SYSTEM_SUFFIX
from callgauge_workers.features import FEATURE_SETS
from callgauge_workers.learning.blocks import Encoder, encode, side_by_side
from callgauge_workers.learning.streams import Stream
from callgauge_workers.models.context import Reading, as_in_training
from callgauge_workers.pretrained import locate
from callgauge_workers.spans import Span
from callgauge_workers.speech.parties import CLIP_SECONDS
from callgauge_workers.speech.turns import DETECTOR_MODELS

NEVER_SEEN = Unusable("no training call had it")
NO_SPEECH = Unusable("it holds no speech")
NO_SOUND = Unusable("its sound is all zeros")
_SPEECH_CHECK = "has-speech"

Row = dict[Stream, Outcome]
"""A span's columns in each stream, or why it lacks the stream."""


class Recognition(NamedTuple):
    """How the turns of a recording get their words."""

    size: str
    language: str | None
    """That of most training calls."""
    as_in_training: bool
    """False if those came with written words."""


@dataclass(frozen=True)
class Inputs:
    level: str
    streams: tuple[Stream, ...]
    encoders: dict[Stream, Encoder] = field(default_factory=dict)
    readings: dict[str, list[Reading]] = field(default_factory=dict)
    """For each set that reads turns, what it got out of them in training."""
    needs_speech: bool = False
    """Whether the sound that it was trained on held speech."""
    separates_parties: bool = True
    """Whether it hears each party alone where they share a channel. Earlier models heard both."""
    recognition: Recognition | None = None
    """None unless it learned from the words of turns."""
    clip_seconds: float = CLIP_SECONDS
    """A shorter recording of one channel is taken for one speaker's."""

    @cached_property
    def sets(self) -> list[str]:
        return list(dict.fromkeys(name for stream in self.streams for name in stream.sets))

    @cached_property
    def unlearned(self) -> Row:
        """The streams that no training call had, which therefore have no encoder."""
        return {each: NEVER_SEEN for each in self.streams if each.is_fitted and each not in self.encoders}

    @cached_property
    def listening(self) -> list[str]:
        """The sets that have nothing but the sound to go by."""
        return [
            name
            for name in self.sets_of("audio")
            if "turns" not in FEATURE_SETS[name].needs
            or not all(each.has_turns for each in self.readings.get(name, [Reading("none")]))
        ]

    @cached_property
    def speech_check(self) -> str | None:
        """The set that tells if there is speech: the caller's, unless the model hears only the system."""
        return next(iter(self.speech_checks), None)

    @cached_property
    def speech_checks(self) -> list[str]:
        """That, and the system's if it is heard too, since it can be judged where the caller is silent."""
        sides = {FEATURE_SETS[name].side for name in self.listening}
        return [_SPEECH_CHECK + SYSTEM_SUFFIX * (side == "system") for side in sorted(sides)]

    @property
    def needs_turns(self) -> bool:
        usual = (each for of_set in self.readings.values() for each in of_set)
        return self.level != "call" or bool(self.recognition) or any(each.has_turns for each in usual)

    def sets_of(self, medium: str | None) -> list[str]:
        return [name for name in self.sets if FEATURE_SETS[name].medium == medium]

    def sets_for(self, span: Span) -> list[str]:
        """All that is extracted of a span. During an exchange, the caller may well be silent."""
        checked = self.level != "exchange" or span == Span()
        return list(dict.fromkeys([*self.sets, *(self.speech_checks if checked else [])]))

    def fetch_pretrained(self, *, to_find_turns: bool = False) -> None:
        """Before workers start, so that each download is announced once."""
        needed = [model for name in self.sets for model in FEATURE_SETS[name].models]
        for model in (*needed, *(DETECTOR_MODELS if to_find_turns else ())):
            locate(model)

    def context_for(self, name: str, context: CallContext) -> CallContext | Unusable:
        if name not in self.readings:
            return context
        return as_in_training(name, context, self.level, self.readings[name])

    def rows(self, spans: Sequence[Mapping[str, Outcome]], encoded: Sequence[Row] = ()) -> list[Row]:
        """From each span's features by set, and those of its streams that are ``encoded`` already."""
        rows = [dict(row) for row in encoded] or [{} for _ in spans]
        for stream in self.streams:
            waiting = []
            for row, outcomes in zip(rows, spans, strict=True):
                if stream not in row:
                    row[stream] = self._joined(stream, outcomes)
                    waiting += [] if isinstance(row[stream], Unusable) else [row]
            found = encode(self.encoders.get(stream), [np.asarray(row[stream]) for row in waiting])
            for row, columns in zip(waiting, found, strict=True):
                row[stream] = columns
        return list(map(self._unless_silent, rows, spans))

    def matrix(self, rows: Sequence[Row], widths: Mapping[str, int]) -> np.ndarray:
        """The rows as a learner takes them, with NaN for a stream that is missing."""
        blocks = [np.full((len(rows), widths[str(each)]), np.nan, np.float32) for each in self.streams]
        for stream, block in zip(self.streams, blocks, strict=True):
            for vector, row in zip(block, rows, strict=True):
                if not isinstance(row[stream], Unusable):
                    vector[:] = row[stream]
        return np.hstack(blocks)

    def hears_speech(self, heard: np.ndarray) -> bool:
        """From the columns of the ``speech_check``."""
        of_clip, of_turn, _ = heard
        return bool(of_turn if self.level == "turn" else of_clip)

    def _joined(self, stream: Stream, outcomes: Mapping[str, Outcome]) -> Outcome:
        parts = []
        for name in stream.sets:
            if isinstance(outcome := outcomes[name], Unusable):
                return outcome
            parts.append(outcome)
        return NEVER_SEEN if stream in self.unlearned else side_by_side(parts)

    def _is_silent(self, heard: Outcome | None) -> bool:
        if not isinstance(heard, np.ndarray):
            return False
        return not (self.hears_speech(heard) or (heard[-1] and not self.needs_speech))

    def _unless_silent(self, row: Row, outcomes: Mapping[str, Outcome]) -> Row:
        """Where the caller speaks, a system that is all static is judged as it sounds."""
        silent = list(takewhile(lambda check: self._is_silent(outcomes.get(check)), self.speech_checks))
        if not silent:
            return row
        sides = {FEATURE_SETS[check].side for check in silent}
        unheard = {name for name in self.listening if FEATURE_SETS[name].side in sides}
        deaf = (stream for stream in self.streams if unheard.intersection(stream.sets))
        return row | dict.fromkeys(deaf, NO_SPEECH if self.needs_speech else NO_SOUND)


def missing_from(row: Row) -> dict[str, str]:
    return {str(stream): part.reason for stream, part in row.items() if isinstance(part, Unusable)}
