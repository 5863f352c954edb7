"""Who spoke when: reply latencies, interruptions and silences, from a call's turns alone.

It is plain Python, since a call has too few turns for arrays to pay.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from math import inf
from operator import itemgetter
from typing import NamedTuple

from callgauge_workers.levels import Timetable
from callgauge_workers.spans import OTHER_PARTY, Span, Turn
from callgauge_workers.text.tokens import is_acknowledgement, is_noise, words_of

LONG_SILENCE = 2.0
_LONGEST_BACKCHANNEL = 1.0

_Stretch = tuple[float, float]


class Entry(NamedTuple):
    """How a turn began. What the turns' times do not tell is None."""

    latency: float | None = None
    """The wait since the other party stopped, if the turn is a reply."""
    interrupts: bool | None = None
    time_to_stop: float | None = None
    """How long the other party went on, if the turn interrupts."""
    dead_air: float | None = None
    """The silence before it, if that was long, and otherwise 0."""


_NO_ENTRY = Entry(interrupts=False)


def entries(turns: Sequence[Turn], *, overlaps_known: bool = True) -> list[Entry]:
    """One for each turn. Noise and backchannels neither interrupt, reply nor hold the floor.

    Without ``overlaps_known``, an interruption looks like a reply after no wait, so neither is believed.
    """
    found = []
    # When each party's latest speech started and ends. An end that is not known is None.
    began = dict.fromkeys(OTHER_PARTY, -inf)
    ends: dict[str, float | None] = dict(began)
    floor: str | None = None
    quiet_from: float | None = None
    for turn in turns:
        speaker, start, end, transcript = turn[:4]
        other = OTHER_PARTY[speaker]
        own_end, other_end = ends[speaker], ends[other]
        if is_noise(transcript):
            found.append(Entry() if start is None else _NO_ENTRY)
            continue
        silence = None if start is None or quiet_from is None else round(start - quiet_from, 6)
        dead_air = None if silence is None else silence if silence >= LONG_SILENCE else 0.0
        quiet_from = None if end is None else max(end, quiet_from or 0.0)
        if start is None or other_end is None:
            found.append(Entry(dead_air=dead_air))
        elif other_end <= start:
            replies = floor == other and (own_end is None or own_end < other_end)
            found.append(Entry(round(start - other_end, 6) if replies else None, False, None, dead_air))
        elif _is_backchannel(turn, other_end):
            found.append(_NO_ENTRY)
            continue
        elif began[other] == start or (own_end is not None and start < own_end):
            found.append(_NO_ENTRY)
        else:
            found.append(Entry(None, True, round(other_end - start, 6), dead_air))
        began[speaker] = -inf if start is None else start
        ends[speaker] = None if end is None else max(end, own_end or 0.0)
        floor = other if end is not None and other_end is not None and other_end > end else speaker
    return (
        found if overlaps_known else [Entry(each.latency or None, dead_air=each.dead_air) for each in found]
    )


def _is_backchannel(turn: Turn, other_end: float) -> bool:
    """Of a turn that starts while the other party speaks. Without words: brief, and talked over."""
    if turn.transcript:
        return is_acknowledgement(words_of(turn.transcript))
    return turn.end is not None and turn.end < min(other_end, (turn.start or 0) + _LONGEST_BACKCHANNEL)


class TurnTaking:
    """The facts of any span of one call. ``turns`` are in order."""

    def __init__(self, turns: Sequence[Turn], *, overlaps_known: bool = True) -> None:
        self._turns, self._overlaps_known = turns, overlaps_known
        self.entries = entries(turns, overlaps_known=overlaps_known)
        self._timetable = Timetable(turns)
        spoken = [turn for turn in turns if not is_noise(turn.transcript)]
        self._has_both = len({turn.speaker for turn in spoken}) == 2
        timed = [(who, start, end) for who, start, end, *_ in spoken if start is not None and end is not None]
        self._talk: dict[str | None, list[_Stretch]] = {}
        if timed and len(timed) == len(spoken):
            for speaker in (*OTHER_PARTY, None):
                self._talk[speaker] = _merged(each[1:] for each in timed if speaker in (None, each[0]))

    def facts(self, span: Span, call_end: float | None = None) -> dict[str, float]:
        """In seconds, counts and shares of the span. A fact that the turns do not define is left out.

        With no ``call_end``, as where nothing was recorded, the call lasts from its first turn to its last.
        """
        facts = self._replies(span) if self._has_both else {}
        start, end = span.start, call_end if span.end is None else span.end
        if end is None and self._timetable.has_times and self._turns:
            start = max(start, self._turns[0].start or 0)
            end = max(turn.end or turn.start or 0 for turn in self._turns)
        if end is None or span.turn:
            return facts
        facts["duration"] = end - start
        return facts | self._shares(start, end) if self._talk and end > start else facts

    def _replies(self, span: Span) -> dict[str, float]:
        inside = self._timetable.turns_in(span)
        # An exchange ends as its reply starts, and the wait for that reply is its own.
        following = self._turns[inside.stop : inside.stop + 1]
        last = inside.stop + any(span.end is not None and turn.start == span.end for turn in following)
        facts: dict[str, float] = {}
        for speaker, other in OTHER_PARTY.items():
            own = [self.entries[at] for at in range(inside.start, last) if self._turns[at].speaker == speaker]
            is_timed = self._talk or any(
                each.interrupts is not None and each.dead_air is not None for each in own
            )
            if is_timed and self._overlaps_known:
                facts[f"{speaker}_interruptions"] = sum(bool(each.interrupts) for each in own)
            if waits := sorted(each.latency for each in own if each.latency is not None):
                facts[f"{speaker}_latency_mean"] = sum(waits) / len(waits)
                facts[f"{speaker}_latency_median"] = _quantile(waits, 0.5)
                facts[f"{speaker}_latency_p90"] = _quantile(waits, 0.9)
                facts[f"{speaker}_latency_max"] = waits[-1]
            if stops := sorted(each.time_to_stop for each in own if each.time_to_stop is not None):
                facts[f"{other}_time_to_stop"] = _quantile(stops, 0.5)
        if quiet := [self.entries[at].dead_air for at in inside if self.entries[at].dead_air is not None]:
            facts["dead_air"] = sum(filter(None, quiet))
        return facts

    def _shares(self, start: float, end: float) -> dict[str, float]:
        talk = {speaker: _within(stretches, start, end) for speaker, stretches in self._talk.items()}
        seconds = {speaker: sum(last - first for first, last in talk[speaker]) for speaker in talk}
        edges = [start, *(edge for stretch in talk[None] for edge in stretch), end]
        silences = [round(last - first, 6) for first, last in zip(edges[::2], edges[1::2], strict=True)]
        facts = {
            "silence_share": sum(silences) / (end - start),
            "longest_silence": max(silences),
            "long_silences": sum(silence >= LONG_SILENCE for silence in silences),
        }
        for speaker in OTHER_PARTY:
            if self._talk[speaker]:
                facts[f"{speaker}_turns"] = len(talk[speaker])
                facts[f"{speaker}_talk_share"] = seconds[speaker] / (end - start)
            if talk[speaker]:
                facts[f"{speaker}_turn_mean"] = seconds[speaker] / len(talk[speaker])
        if self._has_both:
            total = seconds["caller"] + seconds["system"]
            if self._overlaps_known:
                facts["overlap_share"] = max(total - seconds[None], 0) / (end - start)
            if total:
                facts["caller_share_of_talk"] = seconds["caller"] / total
        return facts


def _merged(stretches: Iterable[_Stretch]) -> list[_Stretch]:
    """In order, with those that overlap joined."""
    merged: list[_Stretch] = []
    for start, end in sorted(stretches):
        if merged and start < merged[-1][1]:
            merged[-1] = merged[-1][0], max(merged[-1][1], end)
        else:
            merged.append((start, end))
    return merged


def _within(stretches: list[_Stretch], start: float, end: float) -> list[_Stretch]:
    near = stretches[bisect_right(stretches, start, key=itemgetter(1)) : bisect_left(stretches, (end,))]
    return [(max(first, start), min(last, end)) for first, last in near if first < last]


def _quantile(ascending: list[float], share: float) -> float:
    """Interpolated, as NumPy's is."""
    below, part = divmod(share * (len(ascending) - 1), 1)
    low = ascending[int(below)]
    return low + part * (ascending[int(below) + 1] - low) if part else low
