"""Each party's words, pairs of words and runs of characters, in any language and with no download."""

from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import pairwise
from zlib import crc32

import numpy as np

from callgauge_workers.extractors.contract import FeatureSet, Outcome, VocabularySettings
from callgauge_workers.extractors.routing import WithoutMedia
from callgauge_workers.extractors.terms import TERM
from callgauge_workers.spans import Span
from callgauge_workers.text.reading import NO_WORDS, Reader
from callgauge_workers.text.tokens import words_of

_CHARACTERS = (1, 2, 3)


def _ngrams(text: str) -> Iterator[tuple[int, str]]:
    """Each n-gram after its family: 0 for words, and 1 for characters."""
    words = words_of(text)
    yield from ((0, word) for word in words)
    yield from ((0, f"{first} {second}") for first, second in pairwise(("^", *words, "$")))
    # As written, since case and punctuation are much of a typed dialog's style.
    padded = f" {' '.join(text.split())} "
    for size in _CHARACTERS:
        yield from ((1, padded[at : at + size]) for at in range(len(padded) - size + 1))


@lru_cache(1 << 13)
def _keys(speaker: str, text: str) -> np.ndarray:
    """The family stands in the upper half of a key."""
    party = 2 * (speaker == "system")
    return np.array([(party + kind) << 32 | crc32(ngram.encode()) for kind, ngram in _ngrams(text)], "u8")


def _describe(reader: Reader, span: Span) -> Outcome:
    if not (passages := reader.passages(span)):
        return NO_WORDS
    found = [_keys(passage.speaker, passage.text) for passage in passages]
    keys, places = np.unique(np.concatenate(found), return_inverse=True)
    terms = np.empty(len(keys), TERM)
    terms["key"], terms["family"] = keys, keys >> 32
    terms["value"] = np.bincount(places, np.repeat([each.weight for each in passages], list(map(len, found))))
    return terms


FEATURE_SET = FeatureSet(
    version=1,
    needs=("words",),
    columns=("component*",),
    start=lambda spans, context: WithoutMedia(spans, partial(_describe, Reader(context))),
    vocabulary=VocabularySettings(components=128),
    one_unit=True,
)
