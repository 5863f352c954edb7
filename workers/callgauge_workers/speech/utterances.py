"""Words and phones of a stretch of speech, with their pitch and power."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from callgauge_workers.audio import mel, pitch
from callgauge_workers.audio.framing import HOP, intensity
from callgauge_workers.speech.confidence import hear, score_words, word_confidences
from callgauge_workers.speech.networks.silero import STEP, speech_probabilities
from callgauge_workers.speech.phones import PHONE
from callgauge_workers.speech.recogniser import Hearing, choose_language
from callgauge_workers.speech.words import Word, spoken_words

_VOICED_FROM = 0.70
_SPEECH_FROM = 0.5
_COST_OF_MISSING = 3.0
_FITS_FROM = -3.3
_ENGLISH_FROM = 0.75


@dataclass(frozen=True)
class Utterance:
    """What was heard in one window."""

    words: list[Word]
    phones: np.ndarray
    """Rows of ``PHONE``. Every word has at least one."""
    language: str
    """English, unless Whisper was asked for the words and ruled that out."""
    semitones: np.ndarray
    """Pitch above 100 Hz every 10 ms, and NaN where there is no voice."""
    decibels: np.ndarray
    confidences: np.ndarray
    """For each word. This and the next two are NaN unless the listener is thorough."""
    opinion_score: float
    speech_probability: float


class _Fit(NamedTuple):
    """Words that were aligned to a window."""

    words: list[Word]
    phones: np.ndarray
    score: float
    """The log likelihood of a frame, less a cost for speech that no word covers. 0 is perfect."""


class Transcriber:
    """Follows a transcript through the windows of a stretch, and asks Whisper where it has none that fits."""

    def __init__(self, transcript: str | None, *, thorough: bool) -> None:
        self._remaining = spoken_words(transcript) if transcript and transcript.strip() else None
        self._thorough = thorough
        self._is_whole = True

    def hear(self, window: np.ndarray, *, is_last: bool) -> Utterance:
        # This needs the extra, and the feature set's columns can be listed without it.
        from callgauge_workers.speech.quality import opinion_score

        self._is_whole &= is_last
        speech = speech_probabilities(window)
        (words, phones, _), language = self._find_words(window, is_last, speech > _SPEECH_FROM)
        confidences = np.full(len(words), np.nan)
        if not self._thorough:
            return Utterance(words, phones, language, *_contours(window), confidences, np.nan, np.nan)
        if words:
            confidences = word_confidences(window, [word.text for word in words])
        quality = (opinion_score(window), float(speech.max()))
        return Utterance(words, phones, language, *_contours(window), confidences, *quality)

    def _find_words(self, window: np.ndarray, is_last: bool, is_speech: np.ndarray) -> tuple[_Fit, str]:
        """With the language that they seem to be in."""
        found, language = _Fit([], np.empty(0, PHONE), -np.inf), "en"
        # A transcript is trusted over the detector, unless its words may lie in another window.
        if self._remaining is None or not (is_speech.any() or self._is_whole):
            told = None
        elif not self._remaining:
            return found, language
        else:
            found = told = _fit(window, self._remaining, is_speech, all_spoken=is_last)
        is_said = bool(told and told.words) and _was_said(window, found)
        # Whisper invents words for silence.
        if is_speech.any() and not (is_said and _looks_english(found.words)):
            hearing = Hearing(window)
            shares = hearing.languages()
            language = choose_language(shares, "en") if max(shares.values()) > 0.5 else "en"
            if not is_said:
                words = spoken_words(hearing.text(hearing.tokens("en")[0]))
                found = _fit(window, words, is_speech, all_spoken=False)
        if told and self._remaining:
            self._remaining = self._remaining[len(told.words) :] if found is told and told.words else None
        return found, language


def _fit(window: np.ndarray, words: list[Word], is_speech: np.ndarray, *, all_spoken: bool) -> _Fit:
    from callgauge_workers.speech.alignment import align

    phones = align(window, [word.text for word in words], all_spoken=all_spoken)
    if not len(phones):
        return _Fit([], phones, -np.inf)
    frames = np.flatnonzero(is_speech) * STEP // HOP
    uncovered = (frames[:, None] < phones["start"]) | (frames[:, None] >= phones["end"])
    missed = uncovered.all(axis=1).sum() / max(len(frames), 1)
    likelihood = phones["score"].sum() / (phones["end"] - phones["start"]).sum()
    return _Fit(words[: phones["word"].max() + 1], phones, float(likelihood - _COST_OF_MISSING * missed))


def _was_said(window: np.ndarray, told: _Fit) -> bool:
    """A strong accent aligns as badly as the wrong words do, so Whisper is asked about a poor fit."""
    words = [word.text for word in told.words]
    return told.score > _FITS_FROM or score_words(hear(window), words).support() >= 0


def _looks_english(words: list[Word]) -> bool:
    from callgauge_workers.speech.alignment import share_in_dictionary

    return share_in_dictionary([word.text for word in words]) > _ENGLISH_FROM


def _contours(window: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    # Padded so that the pitch's long frames are centred on the aligner's short ones, and outlast them.
    lead = (pitch.SUBHARMONIC_WIDTH - mel.WIDTH) // 2
    padded = np.pad(window, (lead, pitch.SUBHARMONIC_WIDTH))
    count = len(window) // HOP + 1
    hertz, voicing = pitch.subharmonic_pitch(padded, count)
    power = intensity(padded[lead:], count, mel.HAMMING)
    hertz = pitch.without_blips(hertz * (voicing > _VOICED_FROM))
    return 12 * np.log2(np.where(hertz > 0, hertz, np.nan) / 100), 10 * np.log10(np.maximum(power, 1e-10))
