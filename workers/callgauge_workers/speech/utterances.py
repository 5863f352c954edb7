"""Words and phones of a stretch of speech, with their pitch and power."""

from dataclasses import dataclass

import numpy as np

from callgauge_workers.audio import mel, pitch
from callgauge_workers.audio.framing import HOP, intensity
from callgauge_workers.speech.networks.silero import speech_probabilities
from callgauge_workers.speech.phones import PHONE
from callgauge_workers.speech.words import Word, spoken_words

_VOICED_FROM = 0.70
_SPEECH_FROM = 0.5


@dataclass(frozen=True)
class Utterance:
    """What was heard in one window."""

    words: list[Word]
    phones: np.ndarray
    """Rows of ``PHONE``. Every word has at least one."""
    semitones: np.ndarray
    """Pitch above 100 Hz every 10 ms, and NaN where there is no voice."""
    decibels: np.ndarray
    confidences: np.ndarray
    """For each word. This and the next two are NaN unless the listener is thorough."""
    opinion_score: float
    speech_probability: float


class Transcriber:
    """Follows a transcript through the windows of a stretch, and asks Whisper where it has none that fits."""

    def __init__(self, transcript: str | None, *, thorough: bool) -> None:
        self._remaining = spoken_words(transcript) if transcript and transcript.strip() else None
        self._thorough = thorough
        self._is_whole = True

    def hear(self, window: np.ndarray, *, is_last: bool) -> Utterance:
        # These need the extra, and the feature set's columns can be listed without it.
        from callgauge_workers.speech.quality import opinion_score
        from callgauge_workers.speech.recognition import word_confidences

        self._is_whole &= is_last
        speech = float(speech_probabilities(window).max())
        words, phones = self._find_words(window, is_last, speech > _SPEECH_FROM)
        confidences = np.full(len(words), np.nan)
        if not self._thorough:
            return Utterance(words, phones, *_contours(window), confidences, np.nan, np.nan)
        if words:
            confidences = word_confidences(window, [word.text for word in words])
        return Utterance(words, phones, *_contours(window), confidences, opinion_score(window), speech)

    def _find_words(
        self, window: np.ndarray, is_last: bool, has_speech: bool
    ) -> tuple[list[Word], np.ndarray]:
        from callgauge_workers.speech.recognition import transcribe

        # A transcript is trusted over the detector, unless its words may lie in another window.
        if self._remaining is not None and (has_speech or self._is_whole):
            words, phones = _fit(window, self._remaining, all_spoken=is_last)
            if words or not self._remaining:
                del self._remaining[: len(words)]
                return words, phones
            self._remaining = None
        if not has_speech:  # Whisper invents words for silence.
            return [], np.empty(0, PHONE)
        return _fit(window, spoken_words(transcribe(window)), all_spoken=False)


def _fit(window: np.ndarray, words: list[Word], *, all_spoken: bool) -> tuple[list[Word], np.ndarray]:
    from callgauge_workers.speech.alignment import align

    phones = align(window, [word.text for word in words], all_spoken=all_spoken)
    return words[: phones["word"].max(initial=-1) + 1], phones


def _contours(window: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    # Padded so that the pitch's long frames are centred on the aligner's short ones, and outlast them.
    lead = (pitch.SUBHARMONIC_WIDTH - mel.WIDTH) // 2
    padded = np.pad(window, (lead, pitch.SUBHARMONIC_WIDTH))
    count = len(window) // HOP + 1
    hertz, voicing = pitch.subharmonic_pitch(padded, count)
    power = intensity(padded[lead:], count, mel.HAMMING)
    hertz = pitch.without_blips(hertz * (voicing > _VOICED_FROM))
    return 12 * np.log2(np.where(hertz > 0, hertz, np.nan) / 100), 10 * np.log10(np.maximum(power, 1e-10))
