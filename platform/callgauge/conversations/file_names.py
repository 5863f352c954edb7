"""Which files are transcripts or logs, and which recording each belongs to."""

from pathlib import Path, PurePath

from callgauge.languages import language_code
from callgauge_workers.media.suffixes import MEDIA_SUFFIXES

LINES_SUFFIXES = (".jsonl", ".ndjson")
# A recogniser often writes all three side by side, and the first says most.
_TRANSCRIPT_SUFFIXES = (".json", ".vtt", ".srt")
SUFFIXES = (*_TRANSCRIPT_SUFFIXES, *LINES_SUFFIXES)


def transcript_beside(recording: Path) -> Path | None:
    """``c1.json``, ``c1.vtt`` or ``c1.srt`` for ``c1.wav``, if there is one. Or ``c1.wav.vtt``, and so on."""
    names = (name + suffix for suffix in _TRANSCRIPT_SUFFIXES for name in (recording.stem, recording.name))
    return next((path for path in map(recording.with_name, names) if path.is_file()), None)


def name_of_recording(transcript: str) -> str:
    """``a/c1`` for ``a/c1.vtt``, ``a/c1.wav.vtt``, ``a/c1.en.vtt`` or ``a/c1.transcript.vtt``."""
    name = transcript.rpartition(".")[0]
    inner = PurePath(name).suffix.lower()
    is_tag = inner in (*MEDIA_SUFFIXES, ".transcript") or (
        len(inner.partition("-")[0]) == 3 and language_code(inner[1:])
    )
    return name[: -len(inner)] if is_tag else name
