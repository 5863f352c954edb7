"""Finds people's ids inside other text, such as a file name or a comment."""

import re
from collections.abc import Callable, Iterable
from typing import Any

# Mechanical Turk's and Prolific's ids are at least this long, and never part of something else by chance.
UNMISTAKABLE_LENGTH = 12


def is_distinctive(person: str) -> bool:
    """False of ids such as 7, 0036 and Al, which in other text are more likely to mean something else."""
    letters, digits = any(map(str.isalpha, person)), any(map(str.isdigit, person))
    return len(person) >= (2 if letters and digits else 4 if letters else 6)


class Mentions:
    """Replaces ids in any letter case: long ones wherever they stand, and short ones as whole words.

    It is given the ids' lengths and a function that knows one when it sees it, in lower case,
    since of a forgotten person there is no more than that.
    """

    def __init__(self, lengths: Iterable[int], replacement: Callable[[str], str | None]) -> None:
        self._replacement = replacement
        self._candidates = [
            re.compile(
                rf"(?=(.{{{length}}}))"
                if length >= UNMISTAKABLE_LENGTH
                else rf"(?<![^\W_])(?=(.{{{length}}})(?![^\W_]))"
            )
            for length in set(lengths)
        ]

    def replace(self, value: Any) -> Any:
        """Text, or lists and dictionaries that hold text. Anything else comes back as it is."""
        if isinstance(value, dict):
            return {self.replace(name): self.replace(item) for name, item in value.items()}
        if isinstance(value, list):
            return [self.replace(item) for item in value]
        return self._replace_in_text(value) if isinstance(value, str) else value

    def _replace_in_text(self, text: str) -> str:
        found = [
            (match.start(1), match.end(1), replacement)
            for pattern in self._candidates
            for match in pattern.finditer(text)
            if (replacement := self._replacement(match[1].lower()))
        ]
        pieces, done = [], 0
        # Where one id begins another, the longer is meant.
        for start, end, replacement in sorted(found, key=lambda mention: (mention[0], -mention[1])):
            if start >= done:
                pieces += [text[done:start], replacement]
                done = end
        return "".join([*pieces, text[done:]])
