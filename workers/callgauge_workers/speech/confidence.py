"""How sure Whisper is of the words that it is told were said."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from scipy.special import softmax

from callgauge_workers.pretrained import locate
from callgauge_workers.spans import SAMPLE_RATE
from callgauge_workers.speech.networks.whisper import encoder_states, next_token_logits
from callgauge_workers.speech.recogniser import RULED_OUT, padded

MODEL = "whisper-base"
LAST_LAYER = 6
TOKEN = np.dtype(
    [("word", "i4"), ("score", "f4"), ("best", "f4"), ("rank", "i4"), ("entropy", "f4"), ("end", "f4")]
)
"""A token of a told word. ``score`` is its log probability, and ``best`` that of Whisper's own choice.
``rank`` counts the tokens that Whisper prefers, and ``end`` is the log odds that speech ends before it."""

_MOST_TOKENS = 440
_MARKS = (",", ".", "?", "!", "...", "-")
_BEYOND_DOUBT = -2.5
"""A mean score. Another utterance's transcript stays under -3.3 in 99 cases of 100."""
_SILENT_SECONDS = 2


@cache
def _tokenizer() -> Any:
    from tokenizers import Tokenizer  # Needs the extra.

    return Tokenizer.from_file(str(locate(MODEL) / "tokenizer.json")).compile()


def _spell(text: str) -> list[int]:
    return list(_tokenizer().encode(text, add_special_tokens=False).ids)


@cache
def _silence() -> np.ndarray:
    return hear(np.zeros(_SILENT_SECONDS * SAMPLE_RATE, np.float32))


def hear(samples: np.ndarray, *, quantised: bool = True) -> np.ndarray:
    """The encoder's last layer, which is the ``sound`` that words are scored against."""
    return encoder_states(MODEL, samples, range(1, LAST_LAYER + 1), quantised=quantised, trimmed=quantised)[
        -1
    ]


@dataclass(frozen=True)
class Scored:
    """Words, scored against a sound."""

    words: Sequence[str]
    tokens: np.ndarray
    """Rows of ``TOKEN``."""
    language: int | None
    """The token of the language that they were scored in, or None for English."""

    def first(self, count: int) -> "Scored":
        return Scored(self.words[:count], self.tokens[self.tokens["word"] < count], self.language)

    def gains(self) -> np.ndarray:
        """For each token, the log of how much likelier the sound makes it than silence does."""
        return self.tokens["score"] - _score(_silence(), self.words, self.language)[0]["score"]

    def support(self) -> float:
        """Below 0, the words are not what was said.

        A low score alone cannot tell a wrong transcript from a strong accent. But however strong the accent,
        the sound makes the right words likelier than silence does.
        """
        margin = float((self.tokens["score"] - _BEYOND_DOUBT).sum())
        return margin if margin > 0 else float(self.gains().sum())


def score_words(sound: np.ndarray, words: Sequence[str]) -> Scored:
    """Lower-case words in any language: at least one, and as many as Whisper's longest text holds."""
    tokens, language = _score(sound, words)
    found = Scored(words[: tokens["word"][-1] + 1], tokens, None)
    if language is None:
        return found
    # An accent is often taken for a language, so the words decide.
    foreign = Scored(found.words, _score(sound, words, language)[0], language)
    return max(found, foreign, key=lambda each: each.tokens["score"].sum())


def word_confidences(samples: np.ndarray, words: Sequence[str]) -> np.ndarray:
    """The probability of each lower-case English word, given the sound and the words before it."""
    tokens, _ = _score(hear(padded(samples), quantised=False), words, quantised=False)
    confidences = np.full(len(words), np.nan)
    confidences[: tokens["word"][-1] + 1] = np.exp(np.bincount(tokens["word"], tokens["score"]))
    return confidences


def _score(
    sound: np.ndarray, words: Sequence[str], language: int | None = None, *, quantised: bool = True
) -> tuple[np.ndarray, int | None]:
    """``language`` is a token, or None for English. Also returns Whisper's, if it rules English out."""
    end, start, english, after_languages, *task = _spell(
        "<|endoftext|><|startoftranscript|><|en|><|translate|><|transcribe|><|notimestamps|>"
    )
    prompt = [start, language or english, *task]
    spellings = [_spell(f" {word}")[:_MOST_TOKENS] for word in words[:_MOST_TOKENS]]
    lengths = np.array(list(map(len, spellings)))
    lengths = lengths[lengths.cumsum() <= _MOST_TOKENS]
    told = np.concatenate(spellings[: len(lengths)])
    logits = next_token_logits(MODEL, sound, [*prompt, *told[:-1]], quantised=quantised)
    languages = softmax(logits[0, english:after_languages])

    logits, ends = logits[len(prompt) - 1 :, :end], logits[len(prompt) - 1 :, end]
    # Capitals and punctuation are not spoken, so they must cost a word nothing.
    logits[:, [_spell(mark)[0] for mark in _MARKS]] = logits.min()
    highest = logits.max(axis=1)
    logits -= highest[:, None]
    odds = np.exp(logits)
    totals = odds.sum(axis=1)
    scores = logits[np.arange(len(told)), told]
    for at, word in zip(lengths.cumsum() - lengths, words, strict=False):
        if (capital := _spell(f" {word.capitalize()}")[0]) != told[at]:
            scores[at] = np.logaddexp(scores[at], logits[at, capital])

    tokens = np.empty(len(told), TOKEN)
    tokens["word"] = np.repeat(range(len(lengths)), lengths)
    tokens["best"] = -np.log(totals)
    tokens["score"] = scores + tokens["best"]
    tokens["rank"] = np.count_nonzero(logits > scores[:, None], axis=1)
    tokens["entropy"] = -np.vecdot(odds, logits) / totals - tokens["best"]
    tokens["end"] = ends - highest + tokens["best"]
    return tokens, english + int(languages.argmax()) if languages[0] < RULED_OUT else None
