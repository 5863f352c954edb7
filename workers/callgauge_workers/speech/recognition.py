"""English words from speech, and how sure Whisper is of each."""

import json
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from tokenizers import CompiledTokenizer, Tokenizer

from callgauge_workers.pretrained import locate
from callgauge_workers.spans import SAMPLE_RATE
from callgauge_workers.speech.networks.whisper import LONGEST_SECONDS, next_token_logits

MODEL = "whisper-base"
_PADDING_SECONDS = 3
"""Enough silence for Whisper to hear that the speech has ended, at a fraction of the cost of all 30 s."""
_SHORTEST_TO_TRANSCRIBE = 14
"""Seconds. With less, Whisper drops or repeats words unless it is told them."""
_MOST_TOKENS = 440
_TOKENS_A_SECOND = 8
_MOST_REPEATS = 4


class _Vocabulary(NamedTuple):
    tokenizer: CompiledTokenizer
    prompt: list[int]
    end: int
    banned: list[int]
    """Symbols that stand for no speech."""


@cache
def _vocabulary() -> _Vocabulary:
    folder = locate(MODEL)
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
    settings = json.loads((folder / "generation_config.json").read_bytes())
    prompt = "<|startoftranscript|><|en|><|transcribe|><|notimestamps|>"
    end = settings["eos_token_id"]
    banned = [index for index in settings["suppress_tokens"] if index < end]
    return _Vocabulary(tokenizer, tokenizer.encode(prompt, add_special_tokens=False).ids, end, banned)


def _padded(samples: np.ndarray, *, shortest: int = 0) -> np.ndarray:
    padding = max(_PADDING_SECONDS * SAMPLE_RATE, shortest * SAMPLE_RATE - len(samples))
    return np.pad(samples, (0, padding))[: LONGEST_SECONDS * SAMPLE_RATE]


def transcribe(samples: np.ndarray) -> str:
    """The likeliest text of up to 30 s, taken a token at a time."""
    tokenizer, prompt, end, banned = _vocabulary()
    padded = _padded(samples, shortest=_SHORTEST_TO_TRANSCRIBE)
    tokens: list[int] = []
    for _ in range(5 + len(samples) * _TOKENS_A_SECOND // SAMPLE_RATE):
        logits = next_token_logits(MODEL, padded, prompt + tokens)[-1, : end + 1]
        logits[banned] = -np.inf
        if (token := int(logits.argmax())) == end:
            break
        tokens.append(token)
        if loop := _loop_length(tokens):
            del tokens[-loop * (_MOST_REPEATS - 1) :]
            break
    return tokenizer.decode(tokens)


def _loop_length(tokens: list[int]) -> int:
    """Whisper sometimes repeats a phrase without end. The length of such a phrase, or else 0."""
    lengths = range(2, len(tokens) // _MOST_REPEATS + 1)
    return next((n for n in lengths if tokens[-n * _MOST_REPEATS :] == tokens[-n:] * _MOST_REPEATS), 0)


def word_confidences(samples: np.ndarray, words: Sequence[str]) -> np.ndarray:
    """The probability of each lower-case word, given the sound and the words before it."""
    tokenizer, prompt, end, _ = _vocabulary()

    def spell(word: str) -> list[int]:
        return tokenizer.encode(f" {word}", add_special_tokens=False).ids

    spellings = list(map(spell, words))
    tokens = [token for spelling in spellings for token in spelling][:_MOST_TOKENS]
    logits = next_token_logits(MODEL, _padded(samples), prompt + tokens[:-1])[len(prompt) - 1 :, :end]
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    # Capitals and punctuation are not spoken, so they must cost a word nothing.
    marks = (",", ".", "?", "!", "...", "-")
    odds[:, [tokenizer.encode(mark, add_special_tokens=False).ids[0] for mark in marks]] = 0
    shares = odds / np.maximum(odds.sum(axis=1, keepdims=True), 1e-30)
    confidences = np.full(len(words), np.nan)
    at = 0
    for index, (word, spelling) in enumerate(zip(words, spellings, strict=True)):
        if at + len(spelling) > len(tokens):
            break
        opening = shares[at, list({spelling[0], spell(word.capitalize())[0]})].sum()
        confidences[index] = opening * shares[range(at + 1, at + len(spelling)), spelling[1:]].prod()
        at += len(spelling)
    return confidences
