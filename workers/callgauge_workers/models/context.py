"""Keeps the sets that read turns or a transcript from being given what they never had in training."""

from collections import Counter
from collections.abc import Iterator, Sequence

from callgauge_workers.extractors.contract import CallContext, Unusable

_TIMING = "timing"
_DEAF_TO_WORDS = (_TIMING, "embedding", "embedding-best")
_USUAL_SHARE = 0.1
_TURNS = ("no turns", "the caller's turns alone", "both speakers' turns")
_WITH_WORDS = "a transcript"


def reading_of(name: str, context: CallContext, level: str) -> str:
    """What the set gets out of ``context``, in words."""
    turns, words = context.turns, any(turn.transcript for turn in context.turns)
    speakers = 2 if any(turn.speaker == "system" for turn in turns) else 1 if turns else 0
    # Speech sets hear a transcribed monologue whole, whatever its turns.
    if name != _TIMING and context.transcript and not words and speakers <= (level == "call"):
        speakers, words = 0, True
    # And they hear a turn by itself.
    parts = ["one turn" if level == "turn" and name != _TIMING else _TURNS[speakers]]
    if name not in _DEAF_TO_WORDS:
        parts.append(_WITH_WORDS if words else "no transcript")
    return " and ".join(parts)


def usual_readings(name: str, contexts: Sequence[CallContext], level: str) -> list[str]:
    """The readings that enough training calls had for a model to know them."""
    counts = Counter(reading_of(name, context, level) for context in contexts)
    return [reading for reading, count in counts.most_common() if count >= _USUAL_SHARE * len(contexts)]


def has_turns(reading: str) -> bool:
    return reading.startswith(_TURNS[1:])


def as_in_training(
    name: str, context: CallContext, level: str, usual: Sequence[str]
) -> CallContext | Unusable:
    """``context``, less what training calls did not have. Unusable if it lacks what they did."""
    for poorer in _poorer(context):
        if reading_of(name, poorer, level) in usual:
            return poorer
    return Unusable(f"it was trained with {usual[0]}, and here has {reading_of(name, context, level)}")


def _poorer(context: CallContext) -> Iterator[CallContext]:
    for turns in (context.turns, tuple(turn for turn in context.turns if turn.speaker == "caller"), ()):
        yield CallContext(turns, context.transcript)
        yield CallContext(tuple(turn._replace(transcript=None) for turn in turns))
