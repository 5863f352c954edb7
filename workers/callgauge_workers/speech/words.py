"""The spoken words of a transcript, and what its wording shows of clauses and repairs."""

import re
import unicodedata
from typing import NamedTuple

FILLERS = frozenset(("uh", "um", "uhm", "umm", "er", "erm", "ah", "eh", "hm", "hmm", "mm"))
_CLAUSE_OPENERS = frozenset(
    "and but or so because if when while although though unless since until then "  # noqa: SIM905
    "that which who where what why how".split()
)
_NOTES = re.compile(r"\[[^\[\]]*\]|<[^<>]*>|\([^()]*\)|\{[^{}]*\}")
_TOKENS = re.compile(
    r"(?P<word>[a-z]+(?:'[a-z]+)*)(?P<cut>-(?![\w-]))?|(?P<number>\d+(?:,\d{3})*)|(?P<stop>[.,;:?!](?!\d))"
)
_UNITS = (
    *("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven"),
    *("twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen"),
)
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")


class Word(NamedTuple):
    text: str
    opens_clause: bool = False
    is_edit: bool = False
    """Cut off, or the start of one or two words that are then said again."""


def spoken_words(transcript: str) -> list[Word]:
    """Lower-case English words, with numbers spelt out and notes such as ``[noise]`` dropped."""
    plain = unicodedata.normalize("NFKD", transcript.lower().replace("\u2019", "'"))
    plain = _NOTES.sub(" ", "".join(letter for letter in plain if not unicodedata.combining(letter)))
    words: list[Word] = []
    after_stop = True
    for token in _TOKENS.finditer(plain):
        if token["stop"]:
            after_stop = True
            continue
        for text in [token["word"]] if token["word"] else _number(token["number"]):
            words.append(Word(text, after_stop or text in _CLAUSE_OPENERS, bool(token["cut"])))
            after_stop = False
    said = [index for index, word in enumerate(words) if word.text not in FILLERS]
    texts = [words[index].text for index in said]
    for at, index in enumerate(said):
        is_repeated = any(texts[at : at + size] == texts[at + size : at + 2 * size] for size in (1, 2))
        if is_repeated and texts[at] not in _UNITS:
            words[index] = words[index]._replace(is_edit=True)
    return words


def _number(written: str) -> list[str]:
    digits = written.replace(",", "")
    # Telephone and account numbers are read out a digit at a time.
    if len(digits) > (9 if "," in written else 4) or int(digits[0]) == 0:
        return [_UNITS[int(digit)] for digit in digits]
    return _amount(int(digits))


def ways_to_say(digits: str) -> tuple[list[str], list[str], list[str]]:
    """In English: as an amount, a digit at a time, and in two parts, as a year or a time is."""
    singly = [_UNITS[int(digit)] for digit in digits]
    in_parts = len(digits) in (3, 4) and int(digits[0]) and int(digits[-2])
    return _number(digits), singly, _number(digits[:-2]) + _number(digits[-2:]) if in_parts else singly


def _amount(value: int) -> list[str]:
    for size, name in ((10**6, "million"), (1000, "thousand"), (100, "hundred")):
        if value >= size:
            return [*_amount(value // size), name, *_amount(value % size)]
    if value >= 20:
        return [_TENS[value // 10 - 2], *_amount(value % 10)]
    return [_UNITS[value]] if value else []
