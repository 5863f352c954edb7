"""What workers are asked to find in a stored recording. Each task imports its own heavy libraries."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from callgauge_workers.speech.first_words import scores_by_ear
from callgauge_workers.speech.parties import Detection
from callgauge_workers.store import Store
from callgauge_workers.stretches import Said

if TYPE_CHECKING:
    from callgauge_workers.speech.transcription import Transcript


@dataclass(frozen=True)
class FindVoices:
    store_url: str
    sha256: str

    def run(self) -> Detection:
        from callgauge_workers.speech.voices import find_voices

        with Store(self.store_url).open_recording(self.sha256) as source:
            return find_voices(source)


@dataclass(frozen=True)
class ScoreFirstWords:
    store_url: str
    sha256: str
    detection: Detection

    def run(self) -> list[int]:
        with Store(self.store_url).open_recording(self.sha256) as source:
            return scores_by_ear(source, self.detection)


@dataclass(frozen=True)
class DetectLanguage:
    store_url: str
    sha256: str
    size: str

    def run(self) -> dict[str, float]:
        from callgauge_workers.speech.transcription import languages_in

        with Store(self.store_url).open_recording(self.sha256) as source:
            return languages_in(source, size=self.size)


@dataclass(frozen=True)
class Transcribe:
    store_url: str
    sha256: str
    turns: list[Said]
    size: str
    language: str | None
    usual_language: str | None

    def run(self) -> "Transcript":
        from callgauge_workers.speech.transcription import transcribe_turns

        with Store(self.store_url).open_recording(self.sha256) as source:
            return transcribe_turns(
                source, self.turns, size=self.size, language=self.language, usual_language=self.usual_language
            )
