"""How easily a recogniser makes out the words that a transcript says the caller spoke, in any language."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from callgauge_workers.extractors.contract import CallContext, FeatureSet, Outcome, Unusable
from callgauge_workers.spans import SAMPLE_RATE, Span
from callgauge_workers.speech.confidence import LAST_LAYER, MODEL, Scored, score_words
from callgauge_workers.speech.encoding import SharedEncoder
from callgauge_workers.speech.networks.whisper import STATE_SECONDS
from callgauge_workers.speech.windows import OverCallerSpeech
from callgauge_workers.speech.words import ways_to_say
from callgauge_workers.text.tokens import phrases_of

_COLUMNS = {
    "confidence": (
        *("token_score_mean", "token_score_median", "token_score_min", "token_score_clipped"),
        *("log_surprise_mean", "word_score_mean", "word_probability_mean", "word_probability_median"),
        *("word_probability_min", "sure_word_share", "missed_word_share"),
    ),
    "rival words": (
        *("first_choice_share", "log_rank_mean", "rival_lead_mean"),
        *("best_score_mean", "entropy_mean", "log_entropy_mean"),
    ),
    "pace": (
        "log_words",
        "log_seconds_per_word",
        "log_seconds_per_letter",
        "log_sounding_per_letter",
        "log_sounding_share",
    ),
}
_MISFIT = Unusable("its transcript does not fit its sound")
_ROUND_NOTES = re.compile(r"\([^()\d]*\)")
_MOST_WORDS_A_SECOND = 6
"""Over a long window. A short response may have twice as many."""
_LEAST_GAIN = 0.5
"""The sound makes a token that was spoken likelier by more than this, and a later one by less."""


class _Heard(NamedTuple):
    scored: Scored
    seconds: float
    sounding_seconds: float


class _Reader:
    """Follows a transcript through the windows of one response."""

    def __init__(self, transcript: str | None, encoder: SharedEncoder) -> None:
        self._remaining, self._encoder = phrases_of(_ROUND_NOTES.sub(" ", transcript or "")), encoder

    def hear(self, window: np.ndarray, *, is_last: bool) -> _Heard | Unusable | None:
        if not self._remaining:
            return None
        seconds = len(window) / SAMPLE_RATE
        most = int(1 + seconds * _MOST_WORDS_A_SECOND * (2 if is_last else 1))
        if is_last and len(self._remaining) > most:
            return _MISFIT
        sound = self._encoder(MODEL, window, range(1, LAST_LAYER + 1), fast=True)[-1]
        scored, said = _score_as_said(sound, self._remaining[:most])
        scored = scored if is_last else scored.first(_count_spoken(scored))
        if scored.words:
            # The window may end in the middle of a number.
            ends = np.cumsum(list(map(len, said)))
            last = int(np.searchsorted(ends, len(scored.words)))
            unsaid = said[last][len(said[last]) - ends[last] + len(scored.words) :]
            self._remaining = [*unsaid, *self._remaining[last + 1 :]]
        return _Heard(scored, seconds, len(sound) * STATE_SECONDS) if scored.words else None


def _score_as_said(sound: np.ndarray, written: list[str]) -> tuple[Scored, list[list[str]]]:
    """Also returns the words for each written one. In English, digits are spelt in the way that fits best."""
    if any(map(str.isdecimal, written)):
        ways = zip(
            *(ways_to_say(each) if each.isdecimal() else ([each],) * 3 for each in written), strict=True
        )
        spellings = {tuple(word for words in way for word in words): list(way) for way in ways}
        scored, said = max(
            ((score_words(sound, words), way) for words, way in spellings.items()),
            key=lambda pair: pair[0].tokens["score"].sum(),
        )
        if scored.language is None and scored.first(_count_spoken(scored)).words:
            return scored, said
    return score_words(sound, written), [[each] for each in written]


def _count_spoken(scored: Scored) -> int:
    """How many of the words most likely lie in the window."""
    tokens = scored.tokens
    fits = np.append(0, np.cumsum(scored.gains() - _LEAST_GAIN)) + np.append(np.minimum(tokens["end"], 0), 0)
    return int(fits[np.flatnonzero(np.diff(tokens["word"], prepend=-1, append=-1))].argmax())


def _describe(responses: list[list[_Heard | Unusable | None]]) -> Outcome:
    told = [window for response in responses for window in response if window]
    if not told:
        return Unusable("it has no transcript of the caller's words")
    windows = [window for window in told if isinstance(window, _Heard)]
    if not windows or sum(window.scored.support() for window in windows) < 0:
        return _MISFIT
    parts = [window.scored.tokens for window in windows]
    tokens = np.concatenate(parts)
    scores, entropies = np.minimum(tokens["score"], 0), np.maximum(tokens["entropy"], 1e-4)
    of_words = np.concatenate([np.bincount(part["word"], part["score"]) for part in parts])
    chances, seconds = np.exp(of_words), sum(window.seconds for window in windows)
    sounding = sum(window.sounding_seconds for window in windows)
    letters = sum(len(word) for window in windows for word in window.scored.words)
    return np.array(
        [
            *(scores.mean(), np.median(scores), scores.min(), np.maximum(scores, -4).mean()),
            *(np.log(0.05 - scores).mean(), of_words.mean(), chances.mean(), np.median(chances)),
            *(chances.min(), np.mean(chances > 0.5), np.mean(chances < 0.05)),
            *(
                np.mean(tokens["rank"] == 0),
                np.log1p(tokens["rank"]).mean(),
                (tokens["best"] - scores).mean(),
            ),
            *(tokens["best"].mean(), entropies.mean(), np.log(entropies).mean()),
            *np.log(
                [
                    len(of_words),
                    seconds / len(of_words),
                    seconds / letters,
                    sounding / letters,
                    sounding / seconds,
                ]
            ),
        ],
        np.float32,
    )


def _start(spans: Sequence[Span], context: CallContext) -> OverCallerSpeech[_Heard | Unusable | None]:
    encoder = SharedEncoder.of(context)
    return OverCallerSpeech(
        spans, context, lambda transcript: _Reader(transcript, encoder), _describe, sampled=True
    )


FEATURE_SET = FeatureSet(
    version=2,
    needs=("sound",),
    columns=tuple(column for columns in _COLUMNS.values() for column in columns),
    groups=tuple(group for group, columns in _COLUMNS.items() for _ in columns),
    start=_start,
    also_reads=("turns", "words"),
    speed=250,
    models=(MODEL,),
    extra="speech",
    needs_modules=("tokenizers", "safetensors"),
)
