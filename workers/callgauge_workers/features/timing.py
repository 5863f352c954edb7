"""A call's measured facts: who spoke when, from its turns, and clipping and noise, from its sound."""

from collections.abc import Sequence

import numpy as np

from callgauge_workers.extractors.contract import CallContext, FeatureSet, Outcome, Unusable
from callgauge_workers.extractors.routing import PerSpan
from callgauge_workers.spans import SAMPLE_RATE, Span, Turn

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
    "clipping and noise": ("clipping_share", "speech_level_db", "noise_level_db", "snr_db"),
}
COLUMNS = tuple(column for columns in _GROUPS.values() for column in columns)

_LONG_SILENCE = 2.0
_FRAME = SAMPLE_RATE // 50
_CLIPPED = 0.97
"""Of full scale. G.711 telephone audio reaches only 0.98."""
_QUIETEST = 1e-10


def turn_facts(turns: Sequence[Turn], start: float, end: float) -> dict[str, float]:
    """The columns that need no sound, for the stretch from ``start`` to ``end``, in seconds and shares.

    A fact that the turns do not define is left out.
    """
    facts = {"duration": end - start}
    if not turns or end <= start or any(turn.end is None for turn in turns):
        return facts
    whole = {speaker: _merged(turns, speaker) for speaker in ("caller", "system")}
    talk = {speaker: _within(stretches, start, end) for speaker, stretches in whole.items()}
    spoken = {speaker: np.diff(stretches).sum() for speaker, stretches in talk.items()}
    anyone = _within(_merged(turns), start, end)
    silences = np.diff(np.r_[start, anyone.ravel(), end])[::2]
    facts |= {
        "silence_share": silences.sum() / (end - start),
        "longest_silence": silences.max(),
        "long_silences": (silences >= _LONG_SILENCE).sum(),
    }
    for speaker, stretches in talk.items():
        if len(whole[speaker]):
            facts[f"{speaker}_turns"] = len(stretches)
            facts[f"{speaker}_talk_share"] = spoken[speaker] / (end - start)
        if len(stretches):
            facts[f"{speaker}_turn_mean"] = spoken[speaker] / len(stretches)
    if not all(map(len, whole.values())):
        return facts
    total = spoken["caller"] + spoken["system"]
    facts["overlap_share"] = max(total - np.diff(anyone).sum(), 0) / (end - start)
    if total:
        facts["caller_share_of_talk"] = spoken["caller"] / total
    for speaker, other in (("caller", "system"), ("system", "caller")):
        starts = whole[speaker][:, 0]
        latencies, interrupts = _entries(whole[speaker], whole[other])
        inside = (starts >= start) & (starts <= end)
        facts[f"{speaker}_interruptions"] = (interrupts & inside).sum()
        if len(latencies := latencies[inside & ~np.isnan(latencies)]):
            facts[f"{speaker}_latency_mean"] = latencies.mean()
            facts[f"{speaker}_latency_median"] = np.median(latencies)
            facts[f"{speaker}_latency_max"] = latencies.max()
    return facts


def _merged(turns: Sequence[Turn], speaker: str | None = None) -> np.ndarray:
    """Rows of start and end, in order, with overlapping turns joined."""
    stretches: list[list[float]] = []
    for start, end in sorted(
        (turn.start or 0, turn.end or 0) for turn in turns if speaker in (None, turn.speaker)
    ):
        if stretches and start < stretches[-1][1]:
            stretches[-1][1] = max(stretches[-1][1], end)
        else:
            stretches.append([start, end])
    return np.array(stretches, float).reshape(-1, 2)


def _within(stretches: np.ndarray, start: float, end: float) -> np.ndarray:
    clipped = stretches.clip(start, end)
    return clipped[clipped[:, 1] > clipped[:, 0]]


def _entries(own: np.ndarray, other: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each own stretch, its wait after the other party (NaN if it is no reply) and whether it cuts in."""
    other_end = np.r_[-np.inf, other[:, 1]][np.searchsorted(other[:, 0], own[:, 0])]
    interrupts = other_end > own[:, 0]
    replies = ~interrupts & (other_end > np.r_[-np.inf, own[:-1, 1]])
    return np.where(replies, own[:, 0] - other_end, np.nan), interrupts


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
        self._spans, self._turns = spans, context.turns
        self._levels = PerSpan(spans, _Levels)

    def push(self, piece: np.ndarray) -> None:
        self._levels.push(piece)

    def finish(self) -> list[Outcome]:
        return list(map(self._describe, self._spans, self._levels.finish()))

    def _describe(self, span: Span, levels: Outcome) -> Outcome:
        if isinstance(levels, Unusable):
            return levels
        facts = turn_facts(self._turns, span.start, span.start + levels[0] if span.end is None else span.end)
        facts |= zip(_GROUPS["clipping and noise"], levels[1:], strict=True)
        return np.array([facts.get(column, np.nan) for column in COLUMNS], np.float32)


FEATURE_SET = FeatureSet(
    version=1,
    medium="audio",
    columns=COLUMNS,
    groups=tuple(group for group, columns in _GROUPS.items() for _ in columns),
    start=_Timing,
    reads_context=True,
)
