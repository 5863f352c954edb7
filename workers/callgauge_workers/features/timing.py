"""Who spoke when, from a call's turns, and where it has sound, its clipping and noise."""

from collections.abc import Sequence

import numpy as np

from callgauge_workers.extractors.contract import CallContext, FeatureSet, Outcome, Unusable
from callgauge_workers.extractors.routing import PerSpan
from callgauge_workers.spans import SAMPLE_RATE, Span
from callgauge_workers.text.turn_taking import TurnTaking

SOUND_COLUMNS = ("clipping_share", "speech_level_db", "noise_level_db", "snr_db")
_GROUPS = {
    "talk share": (
        *("duration", "caller_turns", "system_turns", "caller_turn_mean", "system_turn_mean"),
        *("caller_talk_share", "system_talk_share", "caller_share_of_talk"),
    ),
    "response latency": tuple(
        f"{speaker}_latency_{statistic}"
        for speaker in ("system", "caller")
        for statistic in ("mean", "median", "max")
    ),
    "overlap": ("overlap_share", "caller_interruptions", "system_interruptions"),
    "silence": ("silence_share", "longest_silence", "long_silences"),
    "clipping and noise": SOUND_COLUMNS,
}
COLUMNS = tuple(column for columns in _GROUPS.values() for column in columns)

_FRAME = SAMPLE_RATE // 50
_CLIPPED = 0.97
"""Of full scale. G.711 telephone audio reaches only 0.98."""
_QUIETEST = 1e-10


class _Levels:
    """Reduces a span's sound to its duration and the four columns of clipping and noise."""

    def __init__(self) -> None:
        self._held = np.empty(0, np.float32)
        self._powers: list[np.ndarray] = []
        self._clipped = self._length = 0

    def push(self, rows: np.ndarray) -> None:
        self._length += len(rows)
        self._clipped += int(np.count_nonzero(np.abs(rows) >= _CLIPPED))
        samples = np.concatenate((self._held, rows))
        whole, self._held = np.split(samples, [len(samples) // _FRAME * _FRAME])
        self._powers.append(whole.reshape(-1, _FRAME).var(axis=1))

    def finish(self) -> Outcome:
        if self._length < _FRAME:
            return Unusable("it is too short")
        levels = 10 * np.log10(np.maximum(np.concatenate(self._powers), _QUIETEST))
        noise = np.quantile(levels, 0.1)
        # The louder half of the range, so that the level does not depend on how little the caller says.
        speech = np.median(levels[levels >= (noise + levels.max()) / 2])
        return np.array(
            [self._length / SAMPLE_RATE, self._clipped / self._length, speech, noise, speech - noise]
        )


class _Timing:
    def __init__(self, spans: Sequence[Span], context: CallContext) -> None:
        self._spans, self._taking = spans, TurnTaking(context.turns, overlaps_known=context.overlaps_known)
        self._levels = PerSpan(spans, _Levels)
        self._has_sound = False

    def push(self, piece: np.ndarray) -> None:
        self._has_sound = True
        self._levels.push(piece)

    def finish(self) -> list[Outcome]:
        return list(map(self._describe, self._spans, self._levels.finish()))

    def _describe(self, span: Span, levels: Outcome) -> Outcome:
        if not self._has_sound or span.turn:
            facts = self._taking.facts(span)
        elif isinstance(levels, Unusable):
            return levels
        else:
            facts = self._taking.facts(span, span.start + float(levels[0]))
            facts |= zip(SOUND_COLUMNS, levels[1:], strict=True)
        values = np.array([facts.get(column, np.nan) for column in COLUMNS], np.float32)
        return values if np.isfinite(values).any() else Unusable("its turns have no times")


FEATURE_SET = FeatureSet(
    version=2,
    needs=("turns", "sound"),
    also_reads=("words",),
    refined_by=("words",),
    columns=COLUMNS,
    groups=tuple(group for group, columns in _GROUPS.items() for _ in columns),
    start=_Timing,
)
