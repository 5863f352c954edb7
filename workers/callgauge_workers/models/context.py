"""Keeps the sets that read turns from being given more or less than they had in training."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from callgauge_workers.extractors.contract import CallContext, FeatureSet, Unusable
from callgauge_workers.extractors.sides import SYSTEM_SUFFIX
from callgauge_workers.features import FEATURE_SETS

USUAL_SHARE = 0.1
_TURNS = {
    "none": "no turns",
    "caller": "the caller's turns alone",
    "both": "both speakers' turns",
    "one": "one turn",
}


class Reading(NamedTuple):
    """What a feature set gets out of a call besides its media."""

    turns: Literal["none", "caller", "both", "one"]
    words: bool | None = None
    """None if the set's values mean the same with and without them."""

    @property
    def has_turns(self) -> bool:
        return self.turns in ("caller", "both")

    def __str__(self) -> str:
        words = {None: "", True: " and a transcript", False: " and no transcript"}[self.words]
        return _TURNS[self.turns] + words


def declaration_of(name: str) -> FeatureSet:
    """What a set reads is the same on either side. The system's also uses turns to find its sound."""
    return FEATURE_SETS[name.removesuffix(SYSTEM_SUFFIX)]


def has_readings(name: str) -> bool:
    """Whether its values mean something else when a call has other turns or words."""
    declared = declaration_of(name)
    return "turns" in declared.reads or "words" in declared.also_reads


def reading_of(name: str, context: CallContext, level: str) -> Reading:
    declared, speakers = declaration_of(name), {turn.speaker for turn in context.turns}
    reading = Reading(
        "both" if "system" in speakers else "caller" if speakers else "none",
        any(turn.transcript for turn in context.turns),
    )
    if declared.needs == ("sound",):
        # A set that listens hears a transcribed monologue whole, and a turn by itself.
        is_monologue = not speakers or (reading.turns == "caller" and level == "call")
        if context.transcript and is_monologue and not reading.words:
            reading = Reading("none", True)
        if level == "turn":
            reading = reading._replace(turns="one")
    needs_words = "words" in declared.reads and "words" not in declared.refined_by
    return reading if needs_words else reading._replace(words=None)


def usual_readings(name: str, contexts: Sequence[CallContext], level: str) -> list[Reading]:
    """The readings that enough training calls had for a model to know them."""
    counts = Counter(reading_of(name, context, level) for context in contexts)
    return [reading for reading, count in counts.most_common() if count >= USUAL_SHARE * len(contexts)]


def as_in_training(
    name: str, context: CallContext, level: str, usual: Sequence[Reading]
) -> CallContext | Unusable:
    """``context``, less what training calls did not have. Unusable if it lacks what they did."""
    found = reading_of(name, context, level)
    if found == Reading("caller", True) and found not in usual and Reading("none", True) in usual:
        # A monologue's words serve whether they come as its turns or as its transcript.
        said = [turn.transcript or "" for turn in context.turns]
        if all(said) and level == "call":
            return replace(context, turns=(), transcript=context.transcript or " ".join(said))
    for reduced in _reductions(context):
        if reading_of(name, reduced, level) in usual:
            return reduced
    if found._replace(words=True) in usual:
        return Unusable("it was trained with a transcript, and here has none")
    return Unusable(f"it was trained with {usual[0]}, and here has {found}")


def _reductions(context: CallContext) -> Iterator[CallContext]:
    """The context, then without its words, the system's turns, and all turns."""
    for speakers in (("caller", "system"), ("caller",), ()):
        turns = tuple(turn for turn in context.turns if turn.speaker in speakers)
        yield replace(context, turns=turns)
        yield replace(context, turns=tuple(turn._replace(transcript=None) for turn in turns), transcript=None)
