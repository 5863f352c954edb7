"""The JSON of Whisper, and of WhisperX, whose segments may name their speakers."""

from typing import Any

from callgauge.conversations.conversation import Conversation
from callgauge.conversations.cues import turns_of_cues
from callgauge_workers.spans import Turn


def read(transcript: dict[str, Any]) -> Conversation | None:
    segments = transcript.get("segments")
    if not isinstance(segments, list) or not all(
        isinstance(each, dict) and "text" in each for each in segments
    ):
        return None
    cues = [Turn(_label(each), each.get("start"), each.get("end"), each["text"]) for each in segments]
    return Conversation(turns_of_cues(cues), language=transcript.get("language"))


def _label(segment: dict[str, Any]) -> str:
    return "" if segment.get("speaker") is None else str(segment["speaker"])
