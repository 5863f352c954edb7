"""Why an estimate may be worse than its model's score says."""

from collections.abc import Iterable, Sequence
from enum import StrEnum, auto
from typing import NamedTuple


class CautionKind(StrEnum):
    UNFAMILIAR = auto()
    INCOMPLETE = auto()
    MISSING = auto()
    """Only in a stored estimate, which has no ``missing`` of its own."""
    MIXED = auto()
    MAYBE_MIXED = auto()
    SAMPLE_RATE = auto()
    SWAPPED = auto()
    MAYBE_SWAPPED = auto()
    RECOGNISED = auto()
    CHANGED = auto()
    """Only in a stored estimate."""


class Caution(NamedTuple):
    kind: CautionKind
    about: str = ""
    """A stream, or a sample rate."""


_PHRASES = {
    CautionKind.UNFAMILIAR: "it is unlike the training calls in {}",
    CautionKind.INCOMPLETE: "it lacks values that the training calls had in {}",
    CautionKind.MISSING: "it was made without {}",
    CautionKind.MIXED: "both parties share a channel, and the model learned from calls in which they do not",
    CautionKind.MAYBE_MIXED: "it may hold both parties, and the detector of voices could not be fetched",
    CautionKind.SAMPLE_RATE: "its sound is at {} Hz, which no training call was",
    CautionKind.SWAPPED: "its caller seems to be on the other channel (--channel says which)",
    CautionKind.MAYBE_SWAPPED: "nothing shows which of its two voices is the caller's",
    CautionKind.RECOGNISED: "its words were recognised, and the model learned from written ones",
    CautionKind.CHANGED: "the call has changed since, and `callgauge predict` would score it anew",
}


def describe_cautions(cautions: Iterable[Sequence[str]]) -> dict[str, str]:
    """A phrase for each kind. The cautions may be as JSON holds them."""
    about: dict[CautionKind, list[str]] = {}
    for kind, each in cautions:
        about.setdefault(CautionKind(kind), []).append(each)
    return {kind.value: _PHRASES[kind].format(", ".join(each)) for kind, each in about.items()}


def cautions_in_words(stored: Iterable[Sequence[str]] | None) -> str:
    return "; ".join(describe_cautions(stored or ()).values())
