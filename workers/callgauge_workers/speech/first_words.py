"""How much each voice's first words sound like the system's. The words themselves are not kept."""

from collections.abc import Sequence
from typing import BinaryIO

from callgauge_workers.spans import Turn
from callgauge_workers.speech.parties import Basis, Detection, Parties, with_speakers
from callgauge_workers.speech.sizes import RECOGNISER, models_to_transcribe
from callgauge_workers.stretches import Said, Track
from callgauge_workers.text.role_cues import system_score

_SIZE = "tiny"
"""It catches set phrases about as well as the next size, in half the time."""
LISTENER = f"first-words-4-{RECOGNISER}"
"""Change it whenever ``scores_by_ear`` gives other results: stored ones are keyed by it."""
LISTENER_MODELS = models_to_transcribe(_SIZE)

_SECONDS_OF_A_VOICE = 10.0
_LABELS = ("caller", "system")
"""For the two main voices, as yet without meaning."""


def scores_in_transcript(cues: Sequence[Turn], detection: Detection) -> list[int]:
    """The ``system_score`` of each main voice, from a timed transcript that names nobody."""
    named = with_speakers(cues, _turns(detection))
    return [system_score(cue.transcript for cue in named if cue.speaker == label) for label in _LABELS]


def scores_by_ear(source: BinaryIO, detection: Detection) -> list[int]:
    """The same, from what Whisper hears each of them say first."""
    from callgauge_workers.speech.transcription import transcribe_turns

    left, heard = dict.fromkeys(_LABELS, _SECONDS_OF_A_VOICE), {}
    for speaker, start, end, *_ in _turns(detection):
        if left[speaker] > 0 and start is not None and end is not None:
            # All from the mix, so that one pass of the recogniser hears both.
            heard[Said(Track(), start, min(end, start + left[speaker] + 1))] = speaker
            left[speaker] -= end - start + 0.5
    transcript = transcribe_turns(source, list(heard), size=_SIZE, retry=False)
    texts = list(zip(heard.values(), transcript.texts, strict=True))
    return [system_score(text for speaker, text in texts if speaker == label) for label in _LABELS]


def _turns(detection: Detection) -> list[Turn]:
    voices = tuple(detection.main_voices)
    return Parties(voices, _LABELS[: len(voices)], Basis.GUESS).turns
