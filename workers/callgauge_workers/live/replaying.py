"""Plays a recording to a live estimator."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from math import inf
from typing import Any

import numpy as np

from callgauge_workers.errors import MediaError
from callgauge_workers.extractors.contract import Unusable
from callgauge_workers.features import FEATURE_SETS
from callgauge_workers.live.estimator import LiveEstimator
from callgauge_workers.live.opening import LooseCall, Opened, open_call
from callgauge_workers.media.audio import read_audio
from callgauge_workers.media.video import Frame, read_video
from callgauge_workers.models.model import Estimate, Model, marked
from callgauge_workers.spans import SAMPLE_RATE, to_samples
from callgauge_workers.tasks import open_file

_NOT_BEGUN = Unusable("no span has begun")

Timeline = dict[float, Estimate | Unusable]


@dataclass(frozen=True)
class ReplayCall:
    """Returns the call's estimate at each multiple of ``every`` seconds, and at its end."""

    call: LooseCall
    model: Model
    every: float

    def run(self) -> Timeline:
        opened, card = open_call(self.call, self.model.inputs), self.model.card
        if self.call.path is None or any(turn.start is None for turn in opened.context.turns):
            raise MediaError("only a recording, with times for any turns, can be played. Leave out --every")
        # It is fed at 16 kHz whatever the file's rate, which is what a caution should be about.
        live = LiveEstimator(
            replace(self.model, card=replace(card, sample_rates=[])),
            overlaps_known=opened.context.overlaps_known,
        )
        cautions = card.cautions_on_sound(
            opened.sample_rate, mixed=opened.mixed, swapped=opened.seems_swapped
        ) + list(opened.cautions)
        player, events = _Player(self.call.path, opened, live), _events(opened, live)

        def estimate() -> Estimate | Unusable:
            return marked(live.call_estimate() or Unusable(str(live.reason)), cautions)

        timeline: Timeline = {}
        for moment in (round(step * self.every, 6) for step in count(1)):
            while events and events[-1][0] < moment:
                time, act = events.pop()
                player.play_until(time)
                act()
            if not player.play_until(moment):
                break
            timeline[moment] = estimate() if moment > opened.spans[0].start else _NOT_BEGUN
        for _, act in reversed(events):
            act()
        return timeline | {round(min(opened.duration, moment), 6): estimate()}


def _events(opened: Opened, live: LiveEstimator) -> list[tuple[float, Callable[[], object]]]:
    """What a dialog manager would tell the estimator, the latest first."""
    turns, spans = (opened.transcribed or opened.context).turns, opened.spans
    events: list[tuple[float, Callable[[], object]]] = []
    for at, turn in enumerate(turns):
        fields: dict[str, Any] = turn._asdict() | {"attributes": None}
        end = turn.end or (turns[at + 1].start if at + 1 < len(turns) else inf)
        events.append((end or 0.0, partial(live.push_turn, **fields)))
    # Spans may overlap, and the start of one then ends the one before.
    for span, following in zip(spans, [*(each.start for each in spans[1:]), inf], strict=True):
        events.append((span.start, live.start_span))
        if span.end is not None and span.end <= following:
            events.append((span.end, live.end_span))
    # The call's own transcript has no times, so it is known only at the end.
    if opened.context.transcript:
        events.append((inf, partial(live.push_transcript, opened.context.transcript)))
    return sorted(events, key=lambda event: event[0])[::-1]


class _Player:
    def __init__(self, path: str, opened: Opened, live: LiveEstimator) -> None:
        def sound(speaker: str) -> Iterator[np.ndarray]:
            with open_file(path) as source:
                channel, without = opened.tracks[speaker]
                yield from read_audio(source, channel=channel, without=without, refuse_two_parties=True)

        def pictures() -> Iterator[Frame]:
            with open_file(path) as source:
                yield from read_video(source)

        inputs, self._live = live.model.inputs, live
        speakers: set[str] = {"caller", *(FEATURE_SETS[name].side for name in inputs.sets)}
        self._sounds = {speaker: sound(speaker) for speaker in opened.tracks if speaker in speakers}
        self._samples = {speaker: next(pieces, None) for speaker, pieces in self._sounds.items()}
        self._pictures = pictures() if opened.has_video and inputs.sets_of("video") else iter(())
        self._picture = next(self._pictures, None)
        self._played = 0

    def play_until(self, time: float) -> bool:
        """Return whether anything is left after that."""
        while (waiting := self._waiting()) and (wanted := to_samples(time) - self._played) > 0:
            # A second at a time, so that the pictures never fall far behind.
            length = min(wanted, SAMPLE_RATE, *map(len, waiting.values()))
            self._played += length
            self._show_until(self._played / SAMPLE_RATE)
            for speaker, samples in waiting.items():
                self._live.push_audio(samples[:length], speaker)
                rest = samples[length:]
                self._samples[speaker] = rest if len(rest) else next(self._sounds[speaker], None)
        self._show_until(time)
        return bool(self._waiting()) or self._picture is not None

    def _waiting(self) -> dict[str, np.ndarray]:
        return {speaker: samples for speaker, samples in self._samples.items() if samples is not None}

    def _show_until(self, time: float) -> None:
        while self._picture is not None and self._picture.time < time:
            self._live.push_video(self._picture)
            self._picture = next(self._pictures, None)
