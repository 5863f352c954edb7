"""From the values of a call's turns to the call's own."""

from collections import Counter
from collections.abc import Iterable


def pooled_code(codes: Iterable[int], *, ordered: bool) -> int:
    """On a scale the mean, with halves rounded up; otherwise the commonest, and the earliest of equals."""
    counts = Counter(map(int, codes))
    if not ordered:
        return counts.most_common(1)[0][0]
    return (2 * sum(counts.elements()) + counts.total()) // (2 * counts.total())
