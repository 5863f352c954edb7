"""The ``--features`` expression: streams joined by ``+``.

A stream is one block of columns: a feature set (``emobase2010``), a bag with its codebook size
(``voice:32``), or one bag over the frames of several sets side by side (``voice/face/gaze:64``).
"""

import re
from typing import NamedTuple

from callgauge_workers.errors import CallgaugeError
from callgauge_workers.features import FEATURE_SETS

MAX_CODEBOOK_SIZE = 4096


class Stream(NamedTuple):
    sets: tuple[str, ...]
    size: int | None = None
    """Words in the codebook; None for a set of vectors."""

    def __str__(self) -> str:
        return "/".join(self.sets) + ("" if self.size is None else f":{self.size}")

    @property
    def is_fitted(self) -> bool:
        """Whether its columns come from a codebook or a vocabulary, and so depend on the training spans."""
        return not FEATURE_SETS[self.sets[0]].is_vector


def split_outside_brackets(text: str, separator: str) -> list[str]:
    """What stands in brackets, such as an encoder's folder, may hold any separator."""
    return [part.strip() for part in re.split(rf"{re.escape(separator)}(?![^(]*\))", text)]


def parse_streams(expression: str) -> tuple[Stream, ...]:
    return tuple(map(_parse_stream, split_outside_brackets(expression, "+")))


def _parse_stream(text: str) -> Stream:
    joined, *sizes = split_outside_brackets(text, ":")
    size = ":".join(sizes)
    names = tuple(split_outside_brackets(joined, "/"))
    sets = [FEATURE_SETS[name] for name in names]
    if len(sets) > 1 and not all(each.framer for each in sets):
        raise CallgaugeError(f"{text!r}: only sets of 10 ms frames can share a codebook. Join these with +.")
    bag = sets[0].bag
    if not bag:
        if size:
            raise CallgaugeError(f"{text!r}: {joined} is not a bag, so it takes no codebook size.")
        return Stream(names)
    if size and not (size.strip().isdecimal() and 2 <= int(size) <= MAX_CODEBOOK_SIZE):
        raise CallgaugeError(f"{text!r}: a codebook size is a whole number from 2 to {MAX_CODEBOOK_SIZE}.")
    return Stream(names, int(size) if size else bag.size)
