"""A call that is still going: its spans, and their estimates from all that has been pushed."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from callgauge_workers.extractors.contract import CallContext, Outcome, Unusable
from callgauge_workers.features import FEATURE_SETS
from callgauge_workers.learning.threads import one_thread
from callgauge_workers.levels import SPEAKER_OF_LEVEL, Timetable
from callgauge_workers.live.following import Features, Follower, OpenSpan, source_of
from callgauge_workers.live.history import SETTLING_SECONDS, History
from callgauge_workers.live.sound import Sound
from callgauge_workers.media.video import Frame
from callgauge_workers.models.context import declaration_of, reading_of
from callgauge_workers.models.inputs import Inputs, Row
from callgauge_workers.models.model import Estimate, Model
from callgauge_workers.spans import OTHER_PARTY, Span, Turn

_UNMARKED = Unusable("pictures are followed only in spans that start_span marks")


@dataclass(eq=False)
class _Marked:
    span: OpenSpan
    turn: Turn | None = None
    """The one that was pushed for it."""
    features: Features | None = None
    """Once nothing can change them."""
    estimate: Estimate | Unusable | None = None
    """In their place, if the model reads no turns."""


def _reads_turns(inputs: Inputs, name: str) -> bool:
    """Whether what is pushed with ``push_turn`` can change the set's values."""
    declared = declaration_of(name)
    if declared.medium != "audio" or {"log", "attributes"} & set(declared.reads):
        return declared.medium != "video"
    return any(
        each != reading_of(name, CallContext(), inputs.level) for each in inputs.readings.get(name, ())
    )


class LiveCall:
    """It works on one thread as workers do, since a quantised network magnifies a change in rounding."""

    def __init__(self, model: Model, sample_rate: int, known: CallContext) -> None:
        self._model, inputs = model, model.inputs
        self._lacking: Row = inputs.unlearned | model.outdated
        streams = [each for each in inputs.streams if each not in self._lacking]
        replayed = [each for each in streams if any(_reads_turns(inputs, name) for name in each.sets)]
        self._followed = [each for each in streams if each not in replayed]
        self._replayed = list(dict.fromkeys(name for stream in replayed for name in stream.sets))
        self._follower = Follower(inputs, self._followed)
        # Spans that come from turns are known only afterwards, so all their sound is kept.
        kept = inputs.sets if replayed and inputs.level != "call" else self._replayed
        speakers = {FEATURE_SETS[name].side for name in kept if FEATURE_SETS[name].medium == "audio"}
        self._history = History(inputs, speakers, known)
        self._sounds = {speaker: Sound(sample_rate) for speaker in OTHER_PARTY}
        self._last_picture = self._picture_seconds = 0.0
        self._marked = [_Marked(self._follower.open(0.0))]
        self._settled = 0
        self._has_marks = False

    @property
    def seconds(self) -> float:
        return max(sound.seconds for sound in self._sounds.values()) or self._last_picture

    @property
    def is_open(self) -> bool:
        return self._marked[-1].span.bounds.end is None

    @one_thread()
    def hear(self, chunk: ArrayLike, speaker: str) -> None:
        samples = self._sounds[speaker].push(chunk)
        self._follower.hear(samples, speaker)
        self._history.hear(samples, speaker)
        self._settle()

    def see(self, frame: Frame) -> None:
        if frame.time > self._last_picture:
            self._last_picture, self._picture_seconds = frame.time, frame.time - self._last_picture
        self._follower.see(frame)
        self._settle()

    def add_turn(self, turn: Turn) -> None:
        """A turn of the speaker whose spans are marked belongs to one, and takes the times that it lacks."""
        if not self._replayed:
            return
        owner = self._owner_of(turn)
        if owner and self.seconds and turn.start is None:
            turn = turn._replace(start=owner.span.bounds.start)
        if turn.start is not None and turn.end is None:
            end = owner.span.bounds.end if owner and self._model.card.level == "turn" else None
            turn = turn._replace(end=end or self.seconds) if (end or self.seconds) > turn.start else turn
        if owner:
            owner.turn = turn
        self._history.add(turn)

    def add_transcript(self, transcript: str | None) -> None:
        self._history.add_transcript(transcript)

    def start_span(self) -> None:
        if self.is_open and self._has_marks:
            self.end_span()
        elif self.is_open:
            self._follower.spans.remove(self._marked.pop().span)
        self._marked.append(_Marked(self._follower.open(self.seconds)))
        self._has_marks = True

    @one_thread()
    def end_span(self) -> None:
        # Without sound the time is the last picture's, which belongs to the span for as long as it shows.
        shown = 0.0 if any(sound.seconds for sound in self._sounds.values()) else self._picture_seconds
        span = self._marked[-1].span
        span.bounds = span.bounds._replace(end=self.seconds + shown)
        for speaker in OTHER_PARTY:
            self._follower.hear(np.empty(0, np.float32), speaker)

    @one_thread()
    def estimates(self, *, last: bool = False, ended: bool = False) -> list[Estimate | Unusable]:
        """Of all spans in order, of only the ``last``, or of those that have ``ended``."""
        level, turns = self._model.card.level, self._history.turns
        if turns and level != "call" and not self._has_marks and self.is_open:
            spans = Timetable(turns).spans(level)
            return self._of_turns(spans[-1:] if last else spans)
        chosen = self._marked[-1:] if last else self._marked[: -1 if ended and self.is_open else None]
        found = iter(self._of_marked([each for each in chosen if each.estimate is None]))
        return [each.estimate or next(found) for each in chosen]

    def _owner_of(self, turn: Turn) -> _Marked | None:
        if not self._has_marks or turn.speaker != SPEAKER_OF_LEVEL[self._model.card.level]:
            return None
        begun = (
            each for each in reversed(self._marked) if turn.end is None or each.span.bounds.start < turn.end
        )
        owner = next(begun, None)
        return owner if owner and owner.turn is None else None

    def _of_turns(self, spans: Sequence[Span]) -> list[Estimate | Unusable]:
        inputs = self._model.inputs
        watching = dict.fromkeys(inputs.sets_of("video"), _UNMARKED)
        names = [name for name in inputs.sets_for(Span(turn=1)) if name not in watching]
        outcomes = [each | watching for each in self._history.outcomes(names, spans, self._held_back())]
        return self._model.estimate(inputs.rows(outcomes, [self._lacking] * len(spans)))

    def _of_marked(self, marked: Sequence[_Marked]) -> list[Estimate | Unusable]:
        if not marked:
            return []
        inputs, last_samples = self._model.inputs, self._held_back()
        followed = [each.features or self._follower.features(each.span, last_samples) for each in marked]
        replayed: list[dict[str, Outcome]] = [{}] * len(marked)
        if self._replayed:
            replayed = self._history.outcomes(self._replayed, self._in_turns(marked), last_samples)
        outcomes = [own.outcomes | more for own, more in zip(followed, replayed, strict=True)]
        if inputs.level == "exchange" and self._has_marks:
            outcomes = [{name: each[name] for name in each.keys() & inputs.sets} for each in outcomes]
        lacking = self._lacking | self._unheard()
        return self._model.estimate(inputs.rows(outcomes, [each.encoded | lacking for each in followed]))

    def _in_turns(self, marked: Sequence[_Marked]) -> list[Span]:
        """The spans as the call's turns give them, since those may have no times, or not quite the marks'."""
        level, turns = self._model.card.level, self._history.turns
        if level == "call" and len(self._marked) == 1 and not marked[0].span.bounds.start:
            return [Span()]
        timetable, places = Timetable(turns), {id(turn): at for at, turn in enumerate(turns)}
        spans = []
        for each in marked:
            bounds = each.span.bounds
            span = timetable.span_of_turn(places[id(each.turn)], level) if each.turn else bounds
            spans.append(span._replace(end=bounds.end) if span.end is None and not span.turn else span)
        return spans

    def _unheard(self) -> Row:
        silent = [speaker for speaker, sound in self._sounds.items() if not sound.seconds]
        return {
            stream: Unusable(f"no sound of the {source} has been pushed")
            for stream in self._followed
            for name in stream.sets
            if (source := source_of(FEATURE_SETS[name])) in silent
        }

    def _held_back(self) -> dict[str | None, np.ndarray]:
        return {speaker: sound.held_back() for speaker, sound in self._sounds.items()}

    def _settle(self) -> None:
        for each in self._marked[self._settled :]:
            bounds = each.span.bounds
            if bounds.end is None or self.seconds < bounds.end + SETTLING_SECONDS:
                return
            if self._replayed:
                each.features = self._follower.features(each.span, self._held_back())
            else:
                (each.estimate,) = self._of_marked([each])
            self._follower.spans.remove(each.span)
            each.span = OpenSpan(bounds, {})
            self._settled += 1
