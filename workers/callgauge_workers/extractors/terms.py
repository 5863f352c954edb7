"""Terms: the outcome of a set whose columns are not known in advance, such as words or dialog states.

A term is kept under a hash of its name, so that neither the cache nor a model holds a study's text.
"""

import hashlib
from collections.abc import Iterable
from functools import lru_cache

import numpy as np

TERM = np.dtype([("key", "u8"), ("family", "u8"), ("value", "f4")])
"""A span that has any term of a family has 0 for the family's others. Otherwise those are unknown."""


@lru_cache(1 << 16)
def key_of(name: str) -> int:
    return int(hashlib.sha256(repr((name,)).encode()).hexdigest()[:16], 16)


def as_terms(values: Iterable[tuple[str, str, float]]) -> np.ndarray:
    """From the name, family and value of each term."""
    return np.array([(key_of(name), key_of(family), value) for name, family, value in values], TERM)
