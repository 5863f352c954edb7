"""Short, stable names for content."""

import hashlib


def digest(*parts: object) -> str:
    """Of plain Python values, whose text is the same in every process."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]
