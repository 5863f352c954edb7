"""All the words and phones of a span on one clock, with the gaps between them."""

from collections.abc import Callable, Sequence

import numpy as np

from callgauge_workers.extractors.routing import FRAME_RATE
from callgauge_workers.speech.phones import VOWELS
from callgauge_workers.speech.utterances import Utterance
from callgauge_workers.speech.words import FILLERS

SHORTEST_SILENCE = 0.15
_LONGEST_SILENCE = 5.0
"""A longer gap is taken to be a wait for the other party, like the gap between two responses."""


class Timeline:
    """Arrays over phones, words or syllables, as their names say. Times are in seconds."""

    def __init__(self, responses: Sequence[Sequence[Utterance]]) -> None:
        self.utterances = [utterance for response in responses for utterance in response]
        self.words = [word for utterance in self.utterances for word in utterance.words]
        self.semitones = np.concatenate([utterance.semitones for utterance in self.utterances])
        self.decibels = np.concatenate([utterance.decibels for utterance in self.utterances])
        self.phones = _joined(self.utterances)
        self.phone_seconds = (self.phones["end"] - self.phones["start"]) / FRAME_RATE
        self.is_vowel = np.isin(self.phones["name"], VOWELS)
        self.is_filler = np.array([word.text in FILLERS for word in self.words], bool)

        indices = np.arange(len(self.words))
        starts = self.phones["start"][np.searchsorted(self.phones["word"], indices)]
        ends = self.phones["end"][np.searchsorted(self.phones["word"], indices, "right") - 1]
        self.word_seconds = (ends - starts) / FRAME_RATE
        response = np.repeat(
            range(len(responses)), [sum(len(one.words) for one in response) for response in responses]
        )
        gaps = (starts - np.roll(ends, 1)) / FRAME_RATE
        self.opens_response = (np.diff(response, prepend=-1) > 0) | (gaps > _LONGEST_SILENCE)
        self.gap_before = np.where(self.opens_response, 0.0, gaps)
        self.follows_silence = self.gap_before >= SHORTEST_SILENCE
        self.word_chunk = np.cumsum(self.opens_response | self.follows_silence) - 1
        """A chunk is a run of words with no silence in it."""
        self.seconds = self.word_seconds.sum() + self.gap_before.sum()

        # A syllable runs from its vowel to the next, or to the end of its chunk.
        self.vowels = self.phones[self.is_vowel]
        self.syllable_chunk = self.word_chunk[self.vowels["word"]]
        chunk_end = ends[np.searchsorted(self.word_chunk, self.syllable_chunk, "right") - 1]
        self.ends_chunk = np.diff(self.syllable_chunk, append=-1) != 0
        syllable_end = np.where(self.ends_chunk, chunk_end, np.roll(self.vowels["start"], -1))
        self.syllable_seconds = (syllable_end - self.vowels["start"]) / FRAME_RATE
        spoken_before = np.cumsum(self.word_seconds + self.gap_before) - self.word_seconds
        self.syllable_time = (spoken_before - starts / FRAME_RATE)[self.vowels["word"]]
        self.syllable_time += self.vowels["start"] / FRAME_RATE

    def over_vowels(self, statistic: Callable[[np.ndarray], float], contour: np.ndarray) -> np.ndarray:
        """A statistic of each vowel's defined frames."""
        spans = zip(self.vowels["start"], self.vowels["end"], strict=True)
        return np.array([summary(statistic, contour[start:end]) for start, end in spans])


def _joined(utterances: Sequence[Utterance]) -> np.ndarray:
    parts, frames, words = [], 0, 0
    for utterance in utterances:
        phones = utterance.phones.copy()
        phones["start"] += frames
        phones["end"] += frames
        phones["word"] += words
        parts.append(phones)
        frames, words = frames + len(utterance.decibels), words + len(utterance.words)
    return np.concatenate(parts)


def summary(statistic: Callable[[np.ndarray], float], values: np.ndarray, *, fewest: int = 1) -> float:
    """The statistic of the values that are not NaN, or NaN when there are too few of them."""
    values = values[~np.isnan(values)]
    return float(statistic(values)) if len(values) >= fewest else np.nan


def mean(values: np.ndarray) -> float:
    return summary(np.mean, values)


def deviation(values: np.ndarray) -> float:
    return summary(np.std, values, fewest=2)


def ratio(amount: float, whole: float) -> float:
    return float(amount / whole) if whole else np.nan
