"""How sure Whisper is of each of the English words that it is told were said."""

import json
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from tokenizers import CompiledTokenizer, Tokenizer

from callgauge_workers.pretrained import locate
from callgauge_workers.speech.networks.whisper import next_token_logits
from callgauge_workers.speech.recogniser import padded

MODEL = "whisper-base"
_MOST_TOKENS = 440


class _Vocabulary(NamedTuple):
    tokenizer: CompiledTokenizer
    prompt: list[int]
    end: int


@cache
def _vocabulary() -> _Vocabulary:
    folder = locate(MODEL)
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
    settings = json.loads((folder / "generation_config.json").read_bytes())
    prompt = "<|startoftranscript|><|en|><|transcribe|><|notimestamps|>"
    return _Vocabulary(
        tokenizer, tokenizer.encode(prompt, add_special_tokens=False).ids, settings["eos_token_id"]
    )


def word_confidences(samples: np.ndarray, words: Sequence[str]) -> np.ndarray:
    """The probability of each lower-case word, given the sound and the words before it."""
    tokenizer, prompt, end = _vocabulary()

    def spell(word: str) -> list[int]:
        return tokenizer.encode(f" {word}", add_special_tokens=False).ids

    spellings = list(map(spell, words))
    tokens = [token for spelling in spellings for token in spelling][:_MOST_TOKENS]
    logits = next_token_logits(MODEL, padded(samples), prompt + tokens[:-1])[len(prompt) - 1 :, :end]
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
