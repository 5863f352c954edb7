"""Who speaks when in one recording that came without turns."""

from collections.abc import Sequence
from functools import cache
from typing import BinaryIO

from callgauge_workers.errors import CallgaugeError
from callgauge_workers.pretrained import locate
from callgauge_workers.spans import Turn
from callgauge_workers.speech.first_words import LISTENER_MODELS, scores_by_ear, scores_in_transcript
from callgauge_workers.speech.parties import Basis, Parties
from callgauge_workers.speech.roles import BY_OPENING, Evidence, assign_roles
from callgauge_workers.speech.sizes import has_recogniser

DETECTOR_MODELS = ("silero-vad", "pyannote-segmentation")


def find_parties(
    source: BinaryIO, *, caller_channel: int | None = None, voices: str | None = None
) -> Parties:
    """The caller and the system in a recording, on a channel each or on one. Raises ``MediaError``.

    ``caller_channel`` or ``voices`` (system-first, caller-first or caller-only) says who is who, or else
    their first words do, or else who opens: see the result's ``basis``. A single voice is the caller's.
    """
    # Imported here so that the platform can read the name above without loading FFmpeg and numba.
    from callgauge_workers.speech.voices import find_voices

    return parties_of(source, Evidence(find_voices(source), caller_channel, voices))


def parties_of(
    source: BinaryIO, evidence: Evidence, cues: Sequence[Turn] = (), usual_opener: str | None = None
) -> Parties:
    """Of a recording in no study. If only who opens tells, the ``cues`` are read, or it is listened to.

    Failing that, the ``usual_opener`` opens it.
    """
    (parties,) = assign_roles([evidence])
    if parties.basis in BY_OPENING and (cues or (has_recogniser() and can_fetch(LISTENER_MODELS))):
        heard = evidence.detection
        scores = scores_in_transcript(cues, heard) if cues else scores_by_ear(source, heard)
        (parties,) = assign_roles([evidence._replace(word_scores=scores)])
    if parties.basis in BY_OPENING and usual_opener:
        return assign_roles([evidence._replace(opener=usual_opener)])[0]._replace(basis=Basis.USUAL_OPENER)
    return parties


@cache
def can_fetch(models: tuple[str, ...]) -> bool:
    try:
        return all(map(locate, models))
    except CallgaugeError:
        return False


def detect_turns(source: BinaryIO, *, caller_channel: int | None) -> list[Turn]:
    """The turns of a recording, in time order. See ``find_parties``."""
    return find_parties(source, caller_channel=caller_channel).turns
