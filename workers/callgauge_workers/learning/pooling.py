"""From the values of a call's turns to the call's own."""

from collections import Counter
from collections.abc import Collection, Iterable


def pooled_code(codes: Iterable[int], *, ordered: bool, dropped: Collection[str] = ()) -> int:
    """On a scale, the point nearest the mean that is not ``dropped``, and the higher of equals.

    Of labels, the commonest, and the earliest of equals.
    """
    counts = Counter(map(int, codes))
    if not ordered:
        return counts.most_common(1)[0][0]
    points = (point for point in range(max(counts), min(counts) - 1, -1) if str(point) not in dropped)
    total, number = sum(counts.elements()), counts.total()
    return min(points, key=lambda point: abs(point * number - total))
