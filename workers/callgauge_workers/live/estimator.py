"""Estimates for a call that is still going."""

import logging
from collections.abc import Mapping
from math import inf
from numbers import Real
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from callgauge_workers.errors import CallgaugeError
from callgauge_workers.extractors.contract import CallContext, Unusable
from callgauge_workers.live.call import LiveCall
from callgauge_workers.media.video import Frame
from callgauge_workers.models.cautions import describe_cautions
from callgauge_workers.models.model import Estimate, Model, marked, obstacle
from callgauge_workers.models.model_file import load_model
from callgauge_workers.spans import OTHER_PARTY, SAMPLE_RATE, Attributes, Turn


class LiveEstimator:
    """Scores a call while it is going. Push its sound, pictures and turns, and read an estimate at any time.

    A model of whole calls needs nothing else. For a model of turns or exchanges, mark each with
    ``start_span`` and ``end_span``; if it reads turns and none is marked, the pushed turns are used. Use an
    estimator from one thread at a time.

    Args:
        model: A model's file, or what ``load_model`` returned.
        sample_rate: Of the sound that will be pushed, in Hz.
        attributes: The call's attributes, if the model was trained on any.
        overlaps_known: False if the turns' times cannot show when both parties speak, as when they were told
            apart in a mix. Interruptions and overlaps are then not counted.

    Example:
        >>> live = LiveEstimator("experience.model")
        >>> live.push_turn("system", "What would you like?")
        >>> live.push_turn("caller", "a pizza")
        >>> live.estimate().value in range(1, 6)
        True
    """

    def __init__(
        self,
        model: Model | str | Path,
        sample_rate: int = SAMPLE_RATE,
        *,
        attributes: Mapping[str, float | str] | None = None,
        overlaps_known: bool = True,
    ) -> None:
        self.model = model if isinstance(model, Model) else load_model(model)
        if obstacle(self.model.outdated, self.model.fitted):
            self.model.require_current()
        known = CallContext(attributes=self._known(attributes), overlaps_known=overlaps_known)
        self._call = LiveCall(self.model, sample_rate, known)
        self._cautions = self.model.card.cautions_on_sound(sample_rate)
        for phrase in describe_cautions(self._cautions).values():
            logging.getLogger("callgauge").warning("The model's score does not hold here: %s.", phrase)
        self.reason: str | None = None
        """Why the estimate that was last asked for was None."""

    @property
    def seconds(self) -> float:
        """How much of the call has been pushed: of its sound, or without sound, of its pictures."""
        return self._call.seconds

    @property
    def spans(self) -> list[Estimate | None]:
        """The estimate of each span that has ended, in order."""
        return list(map(self._if_usable, self._call.estimates(ended=True)))

    def push_audio(self, chunk: ArrayLike, speaker: str = "caller") -> None:
        """Any number of samples, or samples by channels: floats from -1 to 1, or integers of 8 to 32 bits.

        Each ``speaker``'s sound runs from the start of the call, silences included.
        """
        channel = self.model.card.caller_channel
        if channel is not None and np.ndim(chunk) == 2 and min(np.shape(chunk)) > 1:
            raise CallgaugeError(
                f"This model was trained on the caller alone. Push that channel, as in chunk[:, {channel}]."
            )
        self._call.hear(chunk, _checked(speaker))

    def push_video(self, picture: np.ndarray | Frame, time: float | None = None) -> None:
        """uint8 RGB, height by width by 3, at ``time`` seconds into the call: by default, now."""
        if time is None and not isinstance(picture, Frame) and not self.model.inputs.sets_of("audio"):
            raise CallgaugeError("This model hears no sound to tell the time by. Give each picture its time.")
        self._call.see(
            picture if isinstance(picture, Frame) else Frame(picture, self.seconds if time is None else time)
        )

    def push_turn(
        self,
        speaker: str,
        transcript: str | None = None,
        *,
        start: float | None = None,
        end: float | None = None,
        heard: str | None = None,
        dialog_state: str | None = None,
        attributes: Mapping[str, float | str] | None = None,
    ) -> None:
        """A turn of the ``caller`` or the ``system`` that has ended, as a row of turns.csv gives it.

        Times are in seconds into the call. By default a turn whose span was marked starts with that, and
        one that has a start ends now. Typed turns need no times.
        """
        if (start is not None or end is not None) and not _are_times(start, start if end is None else end):
            raise CallgaugeError(
                f"A turn cannot start at {start!r} and end at {end!r}. Give seconds into the call."
            )
        texts = (transcript, heard, dialog_state)
        if not all(each is None or isinstance(each, str) for each in texts):
            raise CallgaugeError("A turn's transcript, heard and dialog_state are text, or None.")
        transcript, heard, dialog_state = map(_cleaned, texts)
        self._call.add_turn(
            Turn(_checked(speaker), start, end, transcript, heard, dialog_state, self._known(attributes))
        )

    def push_transcript(self, transcript: str) -> None:
        """All that has been said so far, as the ``transcript`` of calls.csv. It replaces the last one."""
        if not isinstance(transcript, str):
            raise CallgaugeError("A transcript is text.")
        self._call.add_transcript(_cleaned(transcript))

    def start_span(self) -> None:
        """A turn or an exchange starts now. It ends the one before; what came before the first is dropped."""
        self._call.start_span()

    def end_span(self) -> Estimate | None:
        """The open span ends now. Return what `predict` gives for it in a recording that ends here."""
        if not self._call.is_open:
            raise CallgaugeError("No span is open. Call start_span() first.")
        self._call.end_span()
        return self.estimate()

    def estimate(self) -> Estimate | None:
        """Of the open span so far, or else of the last one. None, with a ``reason``, if it cannot judge."""
        return self._if_usable(self.model.pool(self._call.estimates(last=True)))

    def call_estimate(self) -> Estimate | None:
        """Of the call so far: its spans pooled, the open one included."""
        return self._if_usable(self.model.pool(self._call.estimates()))

    def _if_usable(self, found: Estimate | Unusable) -> Estimate | None:
        found = marked(found, self._cautions)
        self.reason = found.reason if isinstance(found, Unusable) else None
        return found if isinstance(found, Estimate) else None

    def _known(self, attributes: Mapping[str, float | str] | None) -> Attributes:
        given = attributes or {}
        return tuple(
            (name, given[name]) for name in sorted(self.model.card.attributes) if given.get(name) is not None
        )


def _cleaned(text: str | None) -> str | None:
    """Text that arrives in pieces may end in half an emoji, which no encoder takes."""
    return (text or "").encode(errors="replace").decode().strip() or None


def _are_times(start: object, end: object) -> bool:
    return isinstance(start, Real) and isinstance(end, Real) and 0 <= float(start) <= float(end) < inf


def _checked(speaker: str) -> str:
    if speaker not in OTHER_PARTY:
        raise CallgaugeError(f"A speaker is caller or system, not {speaker!r}.")
    return speaker
