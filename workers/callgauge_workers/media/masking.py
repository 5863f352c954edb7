"""Taking one party's speech out of a channel that two share."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from callgauge_workers.spans import SAMPLE_RATE
from callgauge_workers.stretches import Stretch

_BLOCK = SAMPLE_RATE // 20
_BLOCKS_SEARCHED = 2400
"""The first two minutes."""
_QUIET_SHARES = (0.03, 0.13)
"""Of the blocks, from the quietest. The very quietest are often a recorder's zeros before the line opens."""


def masked(read: Callable[[], Iterator[np.ndarray]], stretches: Sequence[Stretch]) -> Iterator[np.ndarray]:
    """The sound that ``read`` gives, with the line's own background in place of ``stretches``.

    That is what a channel of one's own holds while the other party speaks. Zeros would pass for a line
    without noise.
    """
    background = _background(read())
    bounds = np.round(np.array(stretches) * SAMPLE_RATE)
    position = 0
    for piece in read():
        inside = (bounds - position).clip(0, len(piece)).astype(int)
        piece = piece.copy()
        for first, last in inside[inside[:, 0] < inside[:, 1]].tolist():
            piece[first:last] = background.take(np.arange(first, last) + position, mode="wrap")
        position += len(piece)
        yield piece


def _background(pieces: Iterable[np.ndarray]) -> np.ndarray:
    opening = np.empty(0, np.float32)
    for piece in pieces:
        opening = np.concatenate((opening, piece))[: _BLOCKS_SEARCHED * _BLOCK]
        if len(opening) == _BLOCKS_SEARCHED * _BLOCK:
            break
    blocks = opening[: len(opening) // _BLOCK * _BLOCK].reshape(-1, _BLOCK)
    first, last = (int(share * len(blocks)) for share in _QUIET_SHARES)
    quiet = np.sort(np.argsort(np.vecdot(blocks, blocks), kind="stable")[first:last])
    return blocks[quiet].ravel() if len(quiet) else np.zeros(1, np.float32)
