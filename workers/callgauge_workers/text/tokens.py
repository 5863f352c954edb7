"""A transcript's words, in any script, and the turns that say nothing."""

import unicodedata
from functools import lru_cache

import regex

_NOTES = regex.compile(r"\[[^\[\]]*\]|<[^<>]*>|\{[^{}]*\}")
# Scripts that put no space between words are read a character at a time.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = rf"[\w--[{_UNSPACED}]]"
_WORD = regex.compile(rf"(?V1)[{_UNSPACED}]\p{{M}}*|{_LETTER}+(?:'{_LETTER}+)*|\p{{Extended_Pictographic}}")
_SPACE_WITHIN_SCRIPT = regex.compile(rf"(?<=[{_UNSPACED}]\p{{M}}*) (?=[{_UNSPACED}])")
_PHRASE = regex.compile(rf"(?:[{_UNSPACED}]\p{{M}}*){{1,12}}|\S+")
_QUESTION_MARKS = frozenset("?\uff1f\u061f")

_NOISES = frozenset(
    (word,)
    for word in (
        *("noise", "silence", "sil", "static", "music", "beep", "breathing", "cough", "coughs"),
        *("laughter", "laughs", "inaudible", "unintelligible", "crosstalk"),
    )
)
"""What transcribers also write for a whole turn in round brackets, or in none."""

_ACKNOWLEDGEMENTS = (
    *("mhm", "mm", "mmm", "hm", "hmm", "mmhmm", "uh", "huh", "um", "ah", "oh", "aha", "ok", "okay"),
    *("yes", "yeah", "yep", "yup", "right", "alright", "all right", "sure", "i see", "got it", "wow"),
    *("ja", "genau", "ach so", "oui", "ouais", "d'accord", "sí", "si", "sì", "vale", "claro", "ajá", "certo"),
    *("sim", "tak", "да", "ага", "угу", "evet", "はい", "うん", "ええ", "嗯", "对", "好", "네", "응"),  # noqa: RUF001
)
_MOST_ACKNOWLEDGING_WORDS = 4


@lru_cache(1 << 14)
def words_of(transcript: str | None) -> tuple[str, ...]:
    """Lower-case words, without punctuation and without notes such as ``[noise]``."""
    if not transcript:
        return ()
    plain = unicodedata.normalize("NFKC", transcript).casefold().replace("\u2019", "'")
    words = tuple(_WORD.findall(_NOTES.sub(" ", plain)))
    return () if words in _NOISES else words


def phrases_of(transcript: str | None) -> list[str]:
    """``words_of``, but with the characters of a script that has no spaces left together, a few at a time."""
    return _PHRASE.findall(_SPACE_WITHIN_SCRIPT.sub("", " ".join(words_of(transcript))))


def has_question(text: str) -> bool:
    return not _QUESTION_MARKS.isdisjoint(text)


def is_noise(transcript: str | None) -> bool:
    """Whether a turn was transcribed and holds no word."""
    return bool(transcript) and not words_of(transcript)


_ONLY_ACKNOWLEDGES = regex.compile(
    r"(?:\L<said> )+", said=[" ".join(words_of(each)) for each in _ACKNOWLEDGEMENTS]
)


def is_acknowledgement(words: tuple[str, ...]) -> bool:
    """Whether the words only say that the speaker is listening, as "uh huh" and "okay" do."""
    return len(words) <= _MOST_ACKNOWLEDGING_WORDS and bool(
        _ONLY_ACKNOWLEDGES.fullmatch(" ".join(words) + " ")
    )
