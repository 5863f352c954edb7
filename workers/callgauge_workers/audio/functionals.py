"""Statistics that sum up a contour."""

from collections.abc import Sequence

import numpy as np

from callgauge_workers.audio.compiling import kernel

FUNCTIONALS = (
    *("max", "min", "range", "maxPos", "minPos", "maxPosShare", "minPosShare", "amean"),
    *("linregc1", "linregc2", "linregerrA", "linregerrQ", "stddev", "skewness", "kurtosis"),
    *("quartile1", "quartile2", "quartile3", "iqr1-2", "iqr2-3", "iqr1-3"),
    *("percentile1.0", "percentile99.0", "pctlrange0-1", "upleveltime75", "upleveltime90"),
)  # fmt: skip


def places(names: Sequence[str]) -> np.ndarray:
    """Where the named functionals stand among the columns of ``summarise``."""
    return np.array([FUNCTIONALS.index(name) for name in names])


@kernel
def _quantile(ordered: np.ndarray, share: float) -> float:
    place = share * (len(ordered) - 1)
    below = int(place)
    return ordered[below] + (place - below) * (ordered[min(below + 1, len(ordered) - 1)] - ordered[below])


@kernel
def _summarise(contours: np.ndarray, sorted_contours: np.ndarray, results: np.ndarray) -> None:
    count = contours.shape[1]
    middle = (count - 1) / 2
    for row in range(len(contours)):
        values, ordered = contours[row], sorted_contours[row]
        low, high = ordered[0], ordered[count - 1]
        spread = np.float64(high) - low
        level75, level90 = np.float32(low + 0.75 * spread), np.float32(low + 0.9 * spread)
        total = 0.0
        low_at = high_at = count
        above75 = above90 = 0
        for at in range(count):
            total += values[at]
            low_at = min(low_at, at if values[at] == low else count)
            high_at = min(high_at, at if values[at] == high else count)
            above75 += values[at] > level75
            above90 += values[at] > level90
        mean = total / count if spread else np.float64(low)
        second = third = fourth = trend = 0.0
        for at in range(count):
            deviation = values[at] - mean
            square = deviation * deviation
            second += square
            third += square * deviation
            fourth += square * square
            trend += deviation * (at - middle)
        slope = trend / (count * (count * float(count) - 1) / 12) if spread else 0.0
        offset = mean - slope * middle
        absolute = squared = 0.0
        for at in range(count):
            residual = values[at] - offset - slope * at
            absolute += abs(residual)
            squared += residual * residual
        variance = second / count
        deviation = np.sqrt(variance)
        skewness = third / count / (variance * deviation) if spread else 0.0
        kurtosis = fourth / count / (variance * variance) if spread else 0.0
        q1, q2, q3 = _quantile(ordered, 0.25), _quantile(ordered, 0.5), _quantile(ordered, 0.75)
        p1, p99 = _quantile(ordered, 0.01), _quantile(ordered, 0.99)
        found = (
            np.float64(high), np.float64(low), spread, float(high_at), float(low_at),
            high_at / count, low_at / count, mean,
            slope, offset, absolute / count, squared / count, deviation, skewness, kurtosis,
            q1, q2, q3, q2 - q1, q3 - q2, q3 - q1,
            p1, p99, p99 - p1, above75 / count, above90 / count,
        )  # fmt: skip
        for place in range(len(found)):
            results[row, place] = found[place]


def summarise(contours: np.ndarray) -> np.ndarray:
    """Contours by ``FUNCTIONALS``. What an empty or level contour leaves undefined is 0."""
    results = np.zeros((len(contours), len(FUNCTIONALS)), np.float32)
    if contours.size:
        contours = np.ascontiguousarray(contours)
        _summarise(contours, np.sort(contours), results)
    return results
