"""Which files are transcripts or logs, and which recording each belongs to."""

from collections import defaultdict
from pathlib import Path, PurePath

from callgauge.languages import language_code
from callgauge_workers.media.suffixes import MEDIA_SUFFIXES

LINES_SUFFIXES = (".jsonl", ".ndjson")
# A recogniser often writes all three side by side, and the first says most.
_TRANSCRIPT_SUFFIXES = (".json", ".vtt", ".srt")
SUFFIXES = (*_TRANSCRIPT_SUFFIXES, *LINES_SUFFIXES)


class FilesBeside:
    """Finds the words that lie beside recordings. Each folder is listed once."""

    def __init__(self) -> None:
        self._folders: dict[Path, dict[str, list[Path]]] = {}

    def transcripts(self, recording: Path) -> list[Path]:
        """``c1.json``, ``c1.wav.vtt``, ``c1.en.srt`` and so on for ``c1.wav``, in the order of preference."""
        return [path for suffix in _TRANSCRIPT_SUFFIXES for path in self._with(recording, suffix)]

    def plain_text(self, recording: Path) -> Path | None:
        return next(iter(self._with(recording, ".txt")), None)

    def _with(self, recording: Path, suffix: str) -> list[Path]:
        if (folder := recording.parent) not in self._folders:
            self._folders[folder] = defaultdict(list)
            for path in sorted(folder.glob("*.*")):
                if path.suffix.lower() in (*_TRANSCRIPT_SUFFIXES, ".txt") and path.is_file():
                    for name in {path.stem, name_of_recording(path.name)}:
                        self._folders[folder][name].append(path)
        return [path for path in self._folders[folder][recording.stem] if path.suffix.lower() == suffix]


def name_of_recording(transcript: str) -> str:
    """``a/c1`` for ``a/c1.vtt``, ``a/c1.wav.vtt``, ``a/c1.en.vtt`` or ``a/c1.transcript.vtt``."""
    name = transcript.rpartition(".")[0]
    inner = PurePath(name).suffix.lower()
    is_tag = inner in (*MEDIA_SUFFIXES, ".transcript") or (
        len(inner.partition("-")[0]) == 3 and language_code(inner[1:])
    )
    return name[: -len(inner)] if is_tag else name
