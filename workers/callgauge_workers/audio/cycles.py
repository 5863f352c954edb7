"""Glottal cycles, found by where the waveform recurs: their jitter and shimmer, and their rate."""

import numpy as np

from callgauge_workers.audio.compiling import kernel
from callgauge_workers.audio.framing import HOP, windowed
from callgauge_workers.audio.pitch import HIGHEST, LOWEST, SUBHARMONIC_WIDTH, highest_peaks
from callgauge_workers.spans import SAMPLE_RATE

_SEARCH = 0.25
"""A cycle's length is sought within this share of the frame's pitch period."""
_LONGEST_COMPARED = 160
_LEAST_LIKENESS = 0.5
"""Two stretches that correlate less than this are not neighbouring cycles."""

# Places in the state that passes from frame to frame. The last three are the frame's results.
_MARK, _PERIOD, _EARLIER_PERIOD, _JITTER, _JITTER_DDP, _SHIMMER = range(6)


_COMPARED_WIDTH = 272
_LAGS = np.arange(SAMPLE_RATE // HIGHEST, SAMPLE_RATE // LOWEST + 2)
CORRELATION_WIDTH = _COMPARED_WIDTH + int(_LAGS[-1]) + 1
# Two periods match as well as one does, so each octave of lag costs a little.
_LAG_PREFERENCE = (1 - 0.06 * np.log2(_LAGS / _LAGS[0])).astype(np.float32)


@kernel
def _correlate(samples: np.ndarray, width: int, shortest: int, likeness: np.ndarray) -> tuple[int, float]:
    """Fill in how the first ``width`` samples correlate with those at each lag from ``shortest`` on.

    Returns the place of the best lag, and the gain in amplitude there.
    """
    own = moved = 1e-20
    later = samples[shortest:]
    for at in range(width):
        own += np.float64(samples[at]) * samples[at]
        moved += np.float64(later[at]) * later[at]
    best, best_energy = 0, moved
    for step in range(len(likeness)):
        later = samples[shortest + step :]
        product = np.float32(0)
        for at in range(width):
            product += samples[at] * later[at]
        likeness[step] = product / np.sqrt(own * max(moved, 1e-6 * own))
        if likeness[step] > likeness[best]:
            best, best_energy = step, moved
        moved += np.float64(later[width]) * later[width] - np.float64(later[0]) * later[0]
    return best, np.sqrt(abs(best_energy) / own)


@kernel
def _correlate_frames(frames: np.ndarray, width: int, shortest: int, likeness: np.ndarray) -> None:
    for index in range(len(frames)):
        _correlate(frames[index], width, shortest, likeness[index])


def correlation_pitch(samples: np.ndarray, count: int) -> np.ndarray:
    """The rate (Hz) at which each frame's first 17 ms recur, or 0 if they do not."""
    frames = windowed(samples, count, np.ones(CORRELATION_WIDTH, np.float32), size=CORRELATION_WIDTH)
    frames -= frames.mean(axis=1, keepdims=True)
    likeness = np.empty((count, len(_LAGS)), np.float32)
    _correlate_frames(frames, _COMPARED_WIDTH, int(_LAGS[0]), likeness)
    places, heights = highest_peaks((likeness * _LAG_PREFERENCE).T.copy())
    return SAMPLE_RATE / (places + int(_LAGS[0])) * (heights > _LEAST_LIKENESS)


@kernel
def _match(samples: np.ndarray, width: int, shortest: int, likeness: np.ndarray) -> tuple[float, float]:
    """The lag at which the first ``width`` samples best recur (0 for none), and the gain between them."""
    best, gain = _correlate(samples, width, shortest, likeness)
    if best == 0 or best == len(likeness) - 1 or not likeness[best] > _LEAST_LIKENESS:
        return 0.0, 1.0
    rise, fall = likeness[best] - likeness[best - 1], likeness[best] - likeness[best + 1]
    if not fall >= 0 or not rise > 0:
        return 0.0, 1.0
    return shortest + best + (rise - fall) / (rise + fall) / 2, gain


@kernel
def _track(
    samples: np.ndarray,
    hop: int,
    width: int,
    periods: np.ndarray,
    state: np.ndarray,
    likeness: np.ndarray,
    results: np.ndarray,
) -> None:
    for index in range(len(periods)):
        period = periods[index]
        if period == 0:
            for place in range(len(state)):
                state[place] = 0
            continue
        frame = samples[index * hop : index * hop + width]
        reach = int(_SEARCH * period) + 1
        compared = min(period // 8 * 8, _LONGEST_COMPARED)  # Whole vector registers.
        # Each frame takes the cycles in its middle 10 ms, so that every cycle is measured once.
        end = (width + hop - period) // 2
        mark = int(state[_MARK]) if state[_MARK] else end - hop
        jitter = ddp = shimmer = 0.0
        cycles = pairs = triples = 0
        while mark < end:
            # Comparing from just before the pulse keeps two cycles' lengths from being blended.
            first = max(mark - period // 2, reach)
            around = frame[first : min(mark + period // 2, width - period - compared - 1)]
            pulse, height = 0, np.float32(0)
            for at in range(len(around)):
                if abs(around[at]) > height:
                    pulse, height = at, abs(around[at])
            pulse += first
            found, gain = _match(frame[pulse - reach :], compared, period - reach, likeness[: 2 * reach + 1])
            last, earlier = state[_PERIOD], state[_EARLIER_PERIOD]
            if found:
                cycles += 1
                shimmer += 2 * abs(gain - 1) / (gain + 1)
                if last:
                    pairs += 1
                    jitter += 2 * abs(found - last) / (found + last)
                    if earlier:
                        triples += 1
                        ddp += 3 * abs(found - 2 * last + earlier) / (found + last + earlier)
            state[_PERIOD], state[_EARLIER_PERIOD] = found, last
            mark = pulse + (int(found) if found else period)
        state[_MARK] = mark - hop
        # A low voice starts no cycle in some frames, which then keep the last values.
        if pairs:
            state[_JITTER] = jitter / pairs
        if triples:
            state[_JITTER_DDP] = ddp / triples
        if cycles:
            state[_SHIMMER] = shimmer / cycles
        for row in range(len(results)):
            results[row, index] = state[_JITTER + row]


class CycleTracker:
    """Follows the cycles through consecutive blocks of 60 ms frames."""

    def __init__(self) -> None:
        self._state = np.zeros(_SHIMMER + 1)

    def __call__(self, samples: np.ndarray, pitch: np.ndarray) -> np.ndarray:
        """Local jitter, its change (DDP) and local shimmer by frames, as fractions; 0 where pitch is 0."""
        periods = np.where(pitch > 0, SAMPLE_RATE / np.maximum(pitch, 1) + 0.5, 0).astype(np.int64)
        results = np.zeros((3, len(pitch)), np.float32)
        likeness = np.empty(SUBHARMONIC_WIDTH, np.float32)
        _track(samples, HOP, SUBHARMONIC_WIDTH, periods, self._state, likeness, results)
        return results
