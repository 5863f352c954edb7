"""Estimates for a call that is still going."""

import logging
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from callgauge_workers.errors import CallgaugeError
from callgauge_workers.extractors.contract import CallContext, Unusable
from callgauge_workers.features import FEATURE_SETS
from callgauge_workers.live.following import Follower, OpenSpan
from callgauge_workers.live.sound import Sound
from callgauge_workers.media.video import Frame
from callgauge_workers.models.inputs import NEVER_SEEN, NO_ATTRIBUTES, Inputs, Row
from callgauge_workers.models.model import Estimate, Model
from callgauge_workers.models.model_file import load_model
from callgauge_workers.spans import SAMPLE_RATE

_SETTLING_SECONDS = 1.0
"""A span's last frames depend a little on what follows it. After so long, nothing more can change it."""


def lacking_live(inputs: Inputs) -> Row:
    """The streams that need more than sound and pictures, with the reason."""
    lacking: Row = {}
    for stream in inputs.streams:
        for name in stream.sets:
            given = (
                NO_ATTRIBUTES if not FEATURE_SETS[name].medium else inputs.context_for(name, CallContext())
            )
            if isinstance(given, Unusable):
                lacking[stream] = given
    return lacking


def require_live(inputs: Inputs, learner: str) -> None:
    if obstacle := inputs.obstacle(lacking_live(inputs), learner):
        raise CallgaugeError(
            f"This model cannot run live, where it has {obstacle.reason}. "
            "Train one on sets that need only the recording, such as voice or emobase2010."
        )


class LiveEstimator:
    """Follows one call: push its sound and pictures as they come, and read an estimate at any time.

    A span is open from the start, so a model of whole calls needs nothing else. For a model of turns or
    exchanges, mark each with ``start_span`` and ``end_span``. Use it from one thread at a time.
    """

    def __init__(self, model: Model | str | Path, sample_rate: int = SAMPLE_RATE) -> None:
        self.model = model if isinstance(model, Model) else load_model(model)
        inputs = self.model.inputs
        require_live(inputs, self.model.card.learner)
        unfitted = [stream for stream in inputs.streams if stream.is_fitted and stream not in inputs.bags]
        self._lacking = lacking_live(inputs) | dict.fromkeys(unfitted, NEVER_SEEN)
        self._follower = Follower(inputs, [each for each in inputs.streams if each not in self._lacking])
        self._sound = Sound(sample_rate)
        if warning := self.model.card.unfamiliar_band(sample_rate):
            logging.getLogger("callgauge").warning(warning)
        self._last_picture = self._picture_seconds = 0.0
        self._open: OpenSpan | None = self._follower.open(0.0)
        self._is_marked = False
        self._ended: list[Estimate | Unusable] = []
        self._settling: dict[OpenSpan, int] = {}

    @property
    def seconds(self) -> float:
        """How much of the call has been pushed: of its sound, or without sound, of its pictures."""
        return self._sound.seconds or self._last_picture

    @property
    def spans(self) -> list[Estimate | None]:
        """The estimate of each span that has ended, in order."""
        return list(map(_if_usable, self._ended_so_far()))

    def push_audio(self, chunk: ArrayLike) -> None:
        """Any number of samples, or samples by channels: floats from -1 to 1, or integers of 8 to 32 bits."""
        channel = self.model.card.caller_channel
        if channel is not None and np.ndim(chunk) == 2 and min(np.shape(chunk)) > 1:
            raise CallgaugeError(
                f"This model was trained on the caller alone. Push that channel, as in chunk[:, {channel}]."
            )
        self._follower.hear(self._sound.push(chunk))
        self._settle()

    def push_video(self, picture: np.ndarray | Frame, time: float | None = None) -> None:
        """uint8 RGB, height by width by 3, at ``time`` seconds into the call: by default, now."""
        if time is None and not isinstance(picture, Frame) and not self.model.inputs.sets_of("audio"):
            raise CallgaugeError("This model hears no sound to tell the time by. Give each picture its time.")
        frame = (
            picture if isinstance(picture, Frame) else Frame(picture, self.seconds if time is None else time)
        )
        if frame.time > self._last_picture:
            self._last_picture, self._picture_seconds = frame.time, frame.time - self._last_picture
        self._follower.see(frame)
        self._settle()

    def start_span(self) -> None:
        """A turn or an exchange starts now. It ends the one before; what came before the first is dropped."""
        if self._open and self._is_marked:
            self.end_span()
        elif self._open:
            self._follower.spans.remove(self._open)
        self._open, self._is_marked = self._follower.open(self.seconds), True

    def end_span(self) -> Estimate | None:
        """The open span ends now. Return what `predict` gives for it in a recording that ends here."""
        if self._open is None:
            raise CallgaugeError("No span is open. Call start_span() first.")
        span, self._open = self._open, None
        # Without sound the time is the last picture's, which belongs to the span for as long as it shows.
        shown = 0.0 if self._sound.seconds else self._picture_seconds
        span.bounds = span.bounds._replace(end=self.seconds + shown)
        self._follower.hear(np.empty(0, np.float32))
        self._settling[span] = len(self._ended)
        self._ended.append(self._read(span))
        return _if_usable(self._ended[-1])

    def estimate(self) -> Estimate | None:
        """Of the open span so far, or else of the last one. None while there is too little to go by."""
        return _if_usable(self._read(self._open) if self._open else self._ended_so_far()[-1])

    def call_estimate(self) -> Estimate | None:
        """Of the call so far: its spans pooled, the open one included."""
        going = [self._read(self._open)] if self._open else []
        return _if_usable(self.model.pool(self._ended_so_far() + going))

    def _read(self, span: OpenSpan) -> Estimate | Unusable:
        return self.model.estimate([self._follower.row(span, self._sound.held_back()) | self._lacking])[0]

    def _ended_so_far(self) -> list[Estimate | Unusable]:
        for span, index in self._settling.items():
            self._ended[index] = self._read(span)
        return self._ended

    def _settle(self) -> None:
        for span in list(self._settling):
            if (span.bounds.end or 0) + _SETTLING_SECONDS <= self.seconds:
                self._ended[self._settling.pop(span)] = self._read(span)
                self._follower.spans.remove(span)


def _if_usable(found: Estimate | Unusable) -> Estimate | None:
    return found if isinstance(found, Estimate) else None
