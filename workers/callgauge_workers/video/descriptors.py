"""Histograms of gradients around interest points: 3D SIFT (Scovanner, Ali and Shah 2007) and HOG."""

from itertools import combinations, product

import numpy as np

from callgauge_workers.video.stills import Stills

SIFT_RADIUS = 6
SIFT_CELLS = 8
SIFT_SIGMA = 5.0
SIFT_SHARPNESS = 20
"""A vote is shared among its three nearest bins by their cosines raised to this power."""

HOG_RADIUS = 16
HOG_CELLS = 16
HOG_BINS = 9
_HOG_CELL_SIDE = 8


def _icosphere_directions() -> np.ndarray:
    """The centres of the 80 faces of an icosahedron whose every face is split in four."""

    def unit(vectors: np.ndarray) -> np.ndarray:
        return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)

    golden = (1 + 5**0.5) / 2
    corners = [np.roll([0, a, b * golden], turn) for a, b, turn in product((-1, 1), (-1, 1), range(3))]
    centres = []
    for a, b, c in combinations(unit(np.array(corners)), 3):
        if min(a @ b, b @ c, c @ a) > 0:
            ab, bc, ca = unit(np.array([a + b, b + c, c + a]))
            centres += [a + ab + ca, b + bc + ab, c + ca + bc, ab + bc + ca]
    return unit(np.array(centres))


SIFT_DIRECTIONS = np.round(_icosphere_directions() * 2**14).astype(np.float32)
"""Whole numbers, as gradients are: their products are exact, so ties fall alike on every machine."""

_OFFSETS = np.indices((2 * SIFT_RADIUS + 1,) * 3).reshape(3, -1) - SIFT_RADIUS
_SIFT_WEIGHTS = np.exp(-(_OFFSETS**2).sum(axis=0) / (2 * SIFT_SIGMA**2)).astype(np.float32)
_SIFT_FIRST_BINS = np.array([4, 2, 1]) @ (_OFFSETS >= 0) * len(SIFT_DIRECTIONS)


def sift3d_at(stills: Stills, numbers: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Points by 640. ``numbers`` are the stills that make up the volume, in order."""
    reach = SIFT_RADIUS + 1
    descriptors = []
    for position, y, x in points:
        # A window ends where the span does: the rim repeats the last still, and the rest has no vote.
        first, last = max(position - SIFT_RADIUS, 0), min(position + SIFT_RADIUS, len(numbers) - 1)
        around = numbers.take(np.arange(first - 1, last + 2), mode="clip")
        window = [
            stills.rows(each, y - reach, y + reach + 1)[:, x - reach : x + reach + 1] for each in around
        ]
        descriptors.append(_sift3d(np.array(window, np.float32), first - position + SIFT_RADIUS))
    return normalise(np.array(descriptors))


def _sift3d(window: np.ndarray, missing_before: int) -> np.ndarray:
    along_time = window[2:, 1:-1, 1:-1] - window[:-2, 1:-1, 1:-1]
    down = window[1:-1, 2:, 1:-1] - window[1:-1, :-2, 1:-1]
    across = window[1:-1, 1:-1, 2:] - window[1:-1, 1:-1, :-2]
    gradients = np.stack([along_time, down, across], axis=-1).reshape(-1, 3)
    magnitudes = np.sqrt(np.vecdot(gradients, gradients))
    voting = np.flatnonzero(magnitudes)
    voxels = voting + missing_before * along_time[0].size

    closeness = gradients[voting] @ SIFT_DIRECTIONS.T
    flat, row_starts = closeness.reshape(-1), np.arange(len(voting)) * len(SIFT_DIRECTIONS)
    bins, cosines = np.empty((3, len(voting)), int), np.empty((3, len(voting)), np.float32)
    for rank in range(3):
        bins[rank] = closeness.argmax(axis=1)
        cosines[rank] = flat[row_starts + bins[rank]]
        flat[row_starts + bins[rank]] = 0
    shares = (cosines / cosines[0]) ** SIFT_SHARPNESS
    votes = shares * (magnitudes[voting] * _SIFT_WEIGHTS[voxels] / shares.sum(axis=0))
    bins += _SIFT_FIRST_BINS[voxels]
    return np.bincount(bins.ravel(), votes.ravel(), SIFT_CELLS * len(SIFT_DIRECTIONS))


def hog_at(stills: Stills, numbers: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Points by 144: 4 x 4 cells of 8 pixels, each with 9 unsigned orientations from 0 degrees."""
    reach = HOG_RADIUS + 1
    patches = np.array(
        [
            stills.rows(numbers[position], y - reach, y + reach)[:, x - reach : x + reach]
            for position, y, x in points
        ],
        np.float32,
    )
    down = patches[:, 2:, 1:-1] - patches[:, :-2, 1:-1]
    across = patches[:, 1:-1, 2:] - patches[:, 1:-1, :-2]
    magnitudes = np.sqrt(down**2 + across**2)
    orientations = np.arctan2(down, across) * np.float32(HOG_BINS / np.pi) + HOG_BINS
    lower = orientations.astype(int)
    upper_votes = magnitudes * (orientations - lower)

    point, row, column = np.ogrid[: len(points), : 2 * HOG_RADIUS, : 2 * HOG_RADIUS]
    cells = row // _HOG_CELL_SIDE * (2 * HOG_RADIUS // _HOG_CELL_SIDE) + column // _HOG_CELL_SIDE
    first_bins = (point * HOG_CELLS + cells) * HOG_BINS
    histograms = np.zeros(len(points) * HOG_CELLS * HOG_BINS)
    for bins, votes in ((lower, magnitudes - upper_votes), (lower + 1, upper_votes)):
        histograms += np.bincount((first_bins + bins % HOG_BINS).ravel(), votes.ravel(), len(histograms))
    return normalise(histograms.reshape(len(points), -1))


def normalise(histograms: np.ndarray) -> np.ndarray:
    """To unit length, clipped at 0.2 so that no one edge rules, and to unit length again."""
    for ceiling in (0.2, 1.0):
        lengths = np.linalg.norm(histograms, axis=1, keepdims=True)
        histograms = np.minimum(histograms / np.maximum(lengths, 1e-12), ceiling)
    return histograms.astype(np.float32)
