"""The phones of American English, as the aligner's dictionary writes them."""

import re
from collections.abc import Callable

import numpy as np

_VOWELS = "AA AE AH AO AW AY EH ER EY IH IY OW OY UH UW"
_CONSONANTS = "B CH D DH F G HH JH K L M N NG P R S SH T TH V W Y Z ZH"
VOWELS = tuple(_VOWELS.split())
MODEL_PHONES = tuple(sorted((*VOWELS, *_CONSONANTS.split(), "SIL", "+NSN+", "+SPN+")))
"""In the order of the acoustic model."""

PHONE = np.dtype([("name", "U2"), ("word", "i4"), ("start", "i4"), ("end", "i4"), ("score", "f4")])
"""An aligned phone: the index of its word, its frames of 10 ms, and its log likelihood."""

_SPELLINGS = {
    **{"ch": "CH", "sh": "SH", "th": "TH", "ph": "F", "ng": "NG", "ck": "K", "qu": "K W", "x": "K S"},
    **{"ee": "IY", "ea": "IY", "oo": "UW", "ou": "AW", "ai": "EY", "ay": "EY", "oi": "OY", "er": "ER"},
    **{"a": "AA", "e": "EH", "i": "IH", "o": "OW", "u": "AH", "y": "IY"},
    **{"c": "K", "h": "HH", "j": "JH", "q": "K"},
}
_LETTERS = re.compile("|".join(sorted(_SPELLINGS, key=len, reverse=True)) + "|[a-z]")
_LONGEST_WORD = 40
_SHORTEST_STEM = 4


def guess_phones(word: str, look_up: Callable[[str], str | None]) -> str:
    """For a word that the dictionary lacks: the longest word that it starts with, then letter by letter."""
    word = word[:_LONGEST_WORD]
    for length in range(len(word), _SHORTEST_STEM - 1, -1):
        if stem := look_up(word[:length]):
            return f"{stem} {guess_phones(word[length:], look_up)}".strip()
    letters = _LETTERS.findall(re.sub(r"([^aeiou])\1+", r"\1", word))
    return " ".join(_SPELLINGS.get(letter, letter.upper()) for letter in letters)
