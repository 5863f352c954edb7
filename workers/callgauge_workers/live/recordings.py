"""Tasks that give a model a file which is in no study, as nearly as can be as it had its training calls."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np

from callgauge_workers.errors import MediaError
from callgauge_workers.extraction import extract
from callgauge_workers.extractors.contract import CallContext, Outcome, Unusable
from callgauge_workers.levels import spans_of
from callgauge_workers.live.estimator import LiveEstimator
from callgauge_workers.media.audio import read_audio
from callgauge_workers.media.probe import probe
from callgauge_workers.media.video import Frame, read_video
from callgauge_workers.models.inputs import Inputs, Row
from callgauge_workers.models.model import Estimate, Model
from callgauge_workers.spans import SAMPLE_RATE, Span, to_samples
from callgauge_workers.speech.turns import detect_turns
from callgauge_workers.tasks import open_file
from callgauge_workers.text.turn_taking import TurnTaking

_ONE_SCENE_OVERLAP = 0.8
"""Where this much of the system's speech is also the caller's, the channels are ordinary stereo."""


class LooseCall(NamedTuple):
    path: str
    channel: int | None
    """The caller's, as the user gave it."""
    usual_channel: int | None
    """The training calls', which serves for any file that has several channels."""


class _Opened(NamedTuple):
    media: set[str]
    duration: float
    sample_rate: int
    channel: int | None
    context: CallContext
    spans: list[Span]


def _open(call: LooseCall, inputs: Inputs) -> _Opened:
    with open_file(call.path) as source:
        info = probe(source)
        channel = call.usual_channel if call.channel is None and info.channels > 1 else call.channel
        turns = detect_turns(source, caller_channel=channel) if inputs.needs_turns and info.channels else []
    facts = TurnTaking(turns).facts(Span(), info.duration)
    if facts.get("overlap_share", 0) > _ONE_SCENE_OVERLAP * facts.get("system_talk_share", 1):
        turns = [turn for turn in turns if turn.speaker == "caller"]
    context = CallContext(tuple(turns), _transcript(Path(call.path)) if inputs.readings else None)
    media = {medium for medium, has in (("audio", info.channels), ("video", info.has_video)) if has}
    # With no turn of the right speaker, the file may be a clip of one turn or exchange.
    spans = spans_of(turns, inputs.level) or [Span()]
    return _Opened(media, info.duration, info.sample_rate, channel, context, spans)


def _refusals(inputs: Inputs) -> dict[str, bool]:
    """A model that also watches has something to go by when the sound is dead."""
    return {"refuse_two_parties": True, "refuse_silence": not inputs.sets_of("video")}


def _transcript(recording: Path) -> str | None:
    beside = recording.with_suffix(".txt")
    try:
        return beside.read_text(encoding="utf-8-sig").strip() or None if beside.is_file() else None
    except UnicodeError:
        raise MediaError(f"its transcript {beside.name} is not in UTF-8. Save it as that") from None


@dataclass(frozen=True)
class DescribeCall:
    """Returns the file's sample rate, and the row of each of its spans."""

    call: LooseCall
    inputs: Inputs

    def run(self) -> tuple[int, dict[Span, Row]]:
        opened = _open(self.call, self.inputs)
        found: dict[str, list[Outcome]] = {}
        passes: dict[tuple[str, CallContext], list[str]] = defaultdict(list)
        for medium in ("audio", "video"):
            for name in self.inputs.sets_of(medium):
                given = self.inputs.context_for(name, opened.context)
                if medium not in opened.media:
                    given = Unusable(f"it has no {medium}")
                if isinstance(given, Unusable):
                    found[name] = [given] * len(opened.spans)
                else:
                    passes[medium, given].append(name)
        for (_, context), names in passes.items():
            with open_file(self.call.path) as source:
                wanted = dict.fromkeys(names, opened.spans)
                found |= extract(source, wanted, context, channel=opened.channel, **_refusals(self.inputs))
        return opened.sample_rate, {
            span: self.inputs.row({name: outcomes[index] for name, outcomes in found.items()})
            for index, span in enumerate(opened.spans)
        }


@dataclass(frozen=True)
class ReplayCall:
    """Plays the file to a live estimator. Returns its sample rate, and the call's estimate by time."""

    call: LooseCall
    model: Model
    every: float

    def run(self) -> tuple[int, dict[float, Estimate | None]]:
        opened = _open(self.call, self.model.inputs)
        # It is fed at 16 kHz whatever the file's rate, which is what a warning should be about.
        live = LiveEstimator(replace(self.model, card=replace(self.model.card, sample_rates=[])))
        # At one instant, a span ends before the next one starts.
        marks = sorted(
            [(span.end, "end") for span in opened.spans if span.end is not None]
            + [(span.start, "start") for span in opened.spans],
            reverse=True,
        )
        player, timeline, is_counting = _Player(self.call.path, opened, live), {}, False
        for moment in (round(step * self.every, 6) for step in count(1)):
            while marks and marks[-1][0] < moment:
                time, mark = marks.pop()
                player.play_until(time)
                live.start_span() if mark == "start" else live.end_span()
                is_counting = True
            if not player.play_until(moment):
                break
            timeline[moment] = live.call_estimate() if is_counting else None
        return opened.sample_rate, timeline | {round(min(opened.duration, moment), 6): live.call_estimate()}


class _Player:
    def __init__(self, path: str, opened: _Opened, live: LiveEstimator) -> None:
        def sound() -> Iterator[np.ndarray]:
            with open_file(path) as source:
                yield from read_audio(source, channel=opened.channel, **_refusals(live.model.inputs))

        def pictures() -> Iterator[Frame]:
            with open_file(path) as source:
                yield from read_video(source)

        self._live = live
        self._sound = sound() if "audio" in opened.media else iter(())
        self._pictures = (
            pictures() if "video" in opened.media and live.model.inputs.sets_of("video") else iter(())
        )
        self._samples, self._picture = next(self._sound, None), next(self._pictures, None)
        self._played = 0

    def play_until(self, time: float) -> bool:
        """Return whether anything is left after that."""
        while self._samples is not None and (wanted := to_samples(time) - self._played) > 0:
            # A second at a time, so that the pictures never fall far behind.
            piece = self._samples[: min(wanted, SAMPLE_RATE)]
            self._played += len(piece)
            self._show_until(self._played / SAMPLE_RATE)
            self._live.push_audio(piece)
            rest = self._samples[len(piece) :]
            self._samples = rest if len(rest) else next(self._sound, None)
        self._show_until(time)
        return self._samples is not None or self._picture is not None

    def _show_until(self, time: float) -> None:
        while self._picture is not None and self._picture.time < time:
            self._live.push_video(self._picture)
            self._picture = next(self._pictures, None)
