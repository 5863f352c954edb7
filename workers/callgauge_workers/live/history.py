"""The turns and sound of a live call so far, for the sets that read turns.

Such a set is told a call's turns before it hears any sound, so it is run again, as on a recording, over what
has been kept. What it made of a span is remembered until a later turn could change it.
"""

from bisect import insort
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from tempfile import SpooledTemporaryFile
from weakref import finalize

import numpy as np

from callgauge_workers.extraction import describe
from callgauge_workers.extractors.contract import CallContext, Outcome, Unusable
from callgauge_workers.features import FEATURE_SETS
from callgauge_workers.levels import in_order
from callgauge_workers.models.context import reading_of
from callgauge_workers.models.inputs import Inputs
from callgauge_workers.spans import SAMPLE_RATE, Span, Turn, to_samples

_PIECE = 10 * SAMPLE_RATE
_BYTES_IN_MEMORY = 32 << 20
_SAMPLE_BYTES = 4
SETTLING_SECONDS = 1.0
"""A span's last frames depend a little on what follows it. After so long, nothing more can change it."""


class _Tape:
    """One speaker's sound: in memory and, past a few minutes, in a temporary file with no name."""

    def __init__(self) -> None:
        self._file = SpooledTemporaryFile(_BYTES_IN_MEMORY)  # noqa: SIM115
        finalize(self, self._file.close)
        self.samples = 0

    def add(self, samples: np.ndarray) -> None:
        self._file.seek(self.samples * _SAMPLE_BYTES)
        self._file.write(samples.tobytes())
        self.samples += len(samples)

    def play(self, start: int, last_samples: np.ndarray) -> Iterator[np.ndarray]:
        """From time zero, with silence in place of the pieces before sample ``start``."""
        silence = np.zeros(_PIECE, np.float32)
        for first in range(0, self.samples, _PIECE):
            if first + _PIECE <= min(start, self.samples):
                yield silence
            else:
                self._file.seek(first * _SAMPLE_BYTES)
                yield np.frombuffer(bytearray(self._file.read(_PIECE * _SAMPLE_BYTES)), np.float32)
        if len(last_samples):
            yield last_samples


def _first(samples: int, pieces: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    for piece in pieces:
        yield piece[:samples]
        if (samples := samples - len(piece)) <= 0:
            return


class History:
    def __init__(self, inputs: Inputs, speakers: Iterable[str], known: CallContext) -> None:
        """It keeps the sound of those ``speakers``. ``known`` is all of the call but its turns."""
        self._inputs, self._context = inputs, known
        self._tapes = {speaker: _Tape() for speaker in speakers}
        self.turns: list[Turn] = []
        self._has_times = True
        self._said_until = 0
        """The samples that had been heard when words last came."""
        self._kinds: set[tuple[str, bool]] = set()
        self._known: dict[Span, dict[str, Outcome]] = {}

    def hear(self, samples: np.ndarray, speaker: str) -> None:
        if speaker in self._tapes:
            self._tapes[speaker].add(samples)

    def add_transcript(self, transcript: str | None) -> None:
        self._context = replace(self._context, transcript=transcript)
        self._note_words(0)
        self._known.clear()

    def _note_words(self, end: float) -> None:
        self._said_until = max(self._said_until, to_samples(end), *(t.samples for t in self._tapes.values()))

    def add(self, turn: Turn) -> None:
        """Turns are pushed as they end, and kept in the order in which they start."""
        self._note_words(turn.end or 0)
        self._has_times = self._has_times and turn.start is not None
        if self._has_times:
            insort(self.turns, turn, key=lambda each: each.start or 0.0)
        else:
            self.turns = in_order([*self.turns, turn])
            if self.turns[-1] is not turn:
                # Spans go by the turns' numbers, and those have moved.
                self._known.clear()
        # A party's first turn or first words change what a set is shown of the whole call.
        if (kind := (turn.speaker, bool(turn.transcript))) not in self._kinds:
            self._kinds.add(kind)
            self._known.clear()
        start = turn.start or 0.0
        self._known = {
            span: each for span, each in self._known.items() if span.turn or (span.end or 0) < start
        }

    def outcomes(
        self, names: Sequence[str], spans: Sequence[Span], last_samples: Mapping[str | None, np.ndarray]
    ) -> list[dict[str, Outcome]]:
        """Each span's features, as if the call ended after each speaker's ``last_samples``."""
        found = {span: dict(self._known.get(span, {})) for span in spans}
        for name in names:
            if wanted := [span for span, known in found.items() if name not in known]:
                for span, outcome in zip(wanted, self._describe(name, wanted, last_samples), strict=True):
                    found[span][name] = outcome
        heard = (
            min((tape.samples for tape in self._tapes.values() if tape.samples), default=0)
            if self._tapes
            else np.inf
        )
        for span, known in found.items():
            if span.turn or (span.end is not None and to_samples(span.end + SETTLING_SECONDS) <= heard):
                self._known[span] = known
        return [found[span] for span in spans]

    def _describe(
        self, name: str, spans: list[Span], last_samples: Mapping[str | None, np.ndarray]
    ) -> list[Outcome]:
        feature_set = FEATURE_SETS[name]
        pieces: Iterable[np.ndarray] = ()
        whole = replace(self._context, turns=tuple(self.turns))
        context = self._inputs.context_for(name, whole)
        if isinstance(context, Unusable):
            return [context] * len(spans)
        if feature_set.medium and (tape := self._tapes[feature_set.side]).samples:
            start = max(min(span.start for span in spans) - SETTLING_SECONDS, 0)
            pieces = tape.play(to_samples(start), last_samples[feature_set.side])
            if context.transcript and self._said_until and reading_of(name, context, "call").words:
                # Speech whose words are still to come would pass for slowness.
                pieces = _first(self._said_until + to_samples(SETTLING_SECONDS), pieces)
        elif not feature_set.works_without_media(context):
            return [Unusable(f"it has no {' or '.join(feature_set.needs)}")] * len(spans)
        return describe(pieces, {name: spans}, context)[name]
