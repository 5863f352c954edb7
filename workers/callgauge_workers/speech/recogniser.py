"""Whisper as a recogniser of up to 30 s: the language, the words, and when each was said."""

from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from callgauge_workers.errors import MediaError
from callgauge_workers.pretrained import locate
from callgauge_workers.spans import SAMPLE_RATE
from callgauge_workers.speech.networks.whisper import LONGEST_SECONDS, STATE_SECONDS, log_mel
from callgauge_workers.speech.sizes import MODELS_OF_SIZE

_PADDING_SECONDS = 3
"""Enough silence for Whisper to hear that the speech has ended, at a fraction of the cost of all 30 s."""
_SHORTEST_SECONDS = 14
"""With less, Whisper drops or repeats words unless it is told them."""
RULED_OUT = 0.025
_TOKENS_A_SECOND = 8
_MOST_REPEATS = 4
_RENAMED = {"jw": "jv"}
"""Where Whisper's code for a language is not ISO's."""


class Word(NamedTuple):
    text: str
    """With its punctuation, and the space before it if the language has spaces."""
    end: float


@cache
def _load(size: str) -> tuple[Any, Any]:
    from tokenizers import Tokenizer  # These need the extra.

    from callgauge_workers.speech.networks.whisper_engine import load_engine

    weights, tokens = (locate(MODELS_OF_SIZE[size][at]) for at in (0, -1))
    tokenizer = Tokenizer.from_file(str(tokens / "tokenizer.json")).compile()
    return load_engine(weights / "model.safetensors", tokens), tokenizer


def padded(samples: np.ndarray, *, shortest: int = 0) -> np.ndarray:
    padding = max(_PADDING_SECONDS * SAMPLE_RATE, shortest * SAMPLE_RATE - len(samples))
    return np.pad(samples, (0, padding))[: LONGEST_SECONDS * SAMPLE_RATE]


def choose_language(shares: Mapping[str, float], usual: str | None) -> str:
    """The ``usual`` language unless it is ruled out, since Whisper often takes an accent for a language."""
    return usual if usual and shares.get(usual, 0) >= RULED_OUT else max(shares, key=shares.__getitem__)


class Hearing:
    """One sound, encoded once for all that is asked of it."""

    def __init__(self, samples: np.ndarray, *, size: str = "base") -> None:
        from ctranslate2 import StorageView

        self._engine, self._tokenizer = _load(size)
        self._seconds = len(samples) / SAMPLE_RATE
        mel = np.ascontiguousarray(log_mel(padded(samples, shortest=_SHORTEST_SECONDS)).T[None], np.float32)
        self._encoded = self._engine.encode(StorageView.from_array(mel))

    def languages(self) -> dict[str, float]:
        """The probability of each language that Whisper knows, by its ISO 639 code."""
        found = (
            (token.strip("<|>"), share) for token, share in self._engine.detect_language(self._encoded)[0]
        )
        return {_RENAMED.get(code, code): share for code, share in found}

    def tokens(self, language: str) -> tuple[list[int], bool]:
        """The likeliest text, and whether it is whole: Whisper sometimes repeats a phrase without end."""
        prompt = [*self._prompt(language), *self._numbers("<|notimestamps|>")]
        most = 5 + int(self._seconds * _TOKENS_A_SECOND * (1 if language == "en" else 3))
        # The engine writes at most half of its length.
        result = self._engine.generate(self._encoded, [prompt], beam_size=1, max_length=min(2 * most, 448))
        (end,) = self._numbers("<|endoftext|>")
        tokens = [token for token in result[0].sequences_ids[0] if token < end]
        for length in range(2 * _MOST_REPEATS, len(tokens) + 1):
            if loop := _loop_length(tokens[:length]):
                return tokens[: length - loop * (_MOST_REPEATS - 1)], False
        return tokens, len(tokens) < min(most, 224)

    def text(self, tokens: list[int]) -> str:
        return self._tokenizer.decode(tokens)

    def words(self, tokens: list[int], language: str) -> list[Word]:
        """The text in words, or in characters where the language has no spaces."""
        if not tokens:
            return []
        frames = max(int(self._seconds * 100), 2)
        steps = self._engine.align(self._encoded, self._prompt(language), [tokens], frames)[0].alignments
        ends = {token: frame * STATE_SECONDS for token, frame in steps}
        has_spaces = language not in ("zh", "ja", "th", "lo", "my", "km", "bo")
        words: list[Word] = []
        first = 0
        for at in range(len(tokens)):
            text = self.text(tokens[first : at + 1])
            if text.endswith("\ufffd") and at + 1 < len(tokens):
                continue  # A character may take several tokens.
            is_spoken = any(map(str.isalnum, text))
            if words and not (text.startswith(" ") or (is_spoken and not has_spaces)):
                words[-1] = words[-1]._replace(text=words[-1].text + text)
            else:
                words.append(Word(text, ends.get(at, self._seconds)))
            first = at + 1
        return words

    def _prompt(self, language: str) -> list[int]:
        code = next((theirs for theirs, ours in _RENAMED.items() if ours == language), language)
        if len(self._numbers(f"<|{code}|>")) > 1:
            raise MediaError(f"Whisper does not know its language, {language}. Check the setting language")
        return self._numbers(f"<|startoftranscript|><|{code}|><|transcribe|>")

    def _numbers(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)


def _loop_length(tokens: list[int]) -> int:
    """The length of a phrase that the tokens end in again and again, or else 0."""
    lengths = range(2, len(tokens) // _MOST_REPEATS + 1)
    return next((n for n in lengths if tokens[-n * _MOST_REPEATS :] == tokens[-n:] * _MOST_REPEATS), 0)
