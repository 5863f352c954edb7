"""Who speaks when in one recording that came without turns."""

from typing import BinaryIO

from callgauge_workers.spans import Turn
from callgauge_workers.speech.parties import Parties
from callgauge_workers.speech.roles import Evidence, assign_roles

DETECTOR_MODELS = ("silero-vad", "pyannote-segmentation")


def find_parties(
    source: BinaryIO, *, caller_channel: int | None = None, voices: str | None = None
) -> Parties:
    """The caller and the system in a recording, on a channel each or on one. Raises ``MediaError``.

    The system is whoever opens, unless ``caller_channel`` or ``voices`` (system-first, caller-first or
    caller-only) says otherwise. A single voice is the caller's.
    """
    # Imported here so that the platform can read the name above without loading FFmpeg and numba.
    from callgauge_workers.speech.voices import find_voices

    return assign_roles([Evidence(find_voices(source), caller_channel, voices)])[0]


def detect_turns(source: BinaryIO, *, caller_channel: int | None) -> list[Turn]:
    """The turns of a recording, in time order. See ``find_parties``."""
    return find_parties(source, caller_channel=caller_channel).turns
