"""What the emobase sets share: descriptors of every frame, summed up in one vector for a span."""

from collections.abc import Callable, Sequence
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from callgauge_workers.audio.contours import deltas, smoothed
from callgauge_workers.audio.framing import Blocks
from callgauge_workers.audio.functionals import summarise
from callgauge_workers.errors import CallgaugeError
from callgauge_workers.extractors.contract import FeatureSet, Outcome, Unusable
from callgauge_workers.extractors.routing import PerSpan
from callgauge_workers.media.resampling import to_mono_16k
from callgauge_workers.spans import SAMPLE_RATE

SHORTEST_SECONDS = 0.1

_FRAMES_LEFT_OUT = 3
"""The sets' definition leaves out the last frames, whose smoothed deltas would reach past the end."""
_VALUES_AT_ONCE = 2**17
_FAMILIES = {
    **dict.fromkeys(("pcm_intensity", "pcm_loudness"), "loudness"),
    **dict.fromkeys(("mfcc", "pcm_fftMag_mfcc"), "spectral shape"),
    **dict.fromkeys(("logMelFreqBand",), "energy by frequency"),
    **dict.fromkeys(("lspFreq",), "resonances"),
    **dict.fromkeys(("F0", "F0env", "F0final", "F0finEnv"), "pitch"),
    **dict.fromkeys(("pcm_zcr", "voiceProb", "voicingFinalUnclipped"), "voicing"),
    **dict.fromkeys(("jitterLocal", "jitterDDP", "shimmerLocal"), "voice quality"),
    **dict.fromkeys(("F0final__Turn_numOnsets", "F0final__Turn_duration"), "length"),
}


def indexed(name: str, indices: range) -> list[str]:
    return [f"{name}[{index}]" for index in indices]


def contour_names(descriptors: Sequence[str]) -> tuple[str, ...]:
    """Of the rows of ``contours_and_deltas``, such as ``lspFreq_sma_de[3]``."""
    return tuple(
        f"{name}{kind}{bracket}{index}"
        for kind in ("_sma", "_sma_de")
        for name, bracket, index in (descriptor.partition("[") for descriptor in descriptors)
    )


def column_names(descriptors: Sequence[str], functionals: Sequence[str]) -> tuple[str, ...]:
    """Each functional of each contour, such as ``lspFreq_sma_de[3]_amean``."""
    return tuple(
        f"{contour}_{functional}" for contour in contour_names(descriptors) for functional in functionals
    )


def column_groups(columns: Sequence[str]) -> tuple[str, ...]:
    """The family of each column, in plain words."""
    return tuple(_FAMILIES[column.partition("_sma")[0]] for column in columns)


def contours_and_deltas(descriptors: np.ndarray) -> np.ndarray:
    """The smoothed contours, with their deltas in the rows below."""
    contours = smoothed(descriptors)
    return np.concatenate((contours[:, :-_FRAMES_LEFT_OUT], deltas(contours)[:, :-_FRAMES_LEFT_OUT]))


def summarise_descriptors(descriptors: np.ndarray, functionals: np.ndarray) -> np.ndarray:
    """The values of ``column_names``. A long span is taken a few rows at a time, to bound memory."""
    step = max(_VALUES_AT_ONCE // descriptors.shape[1], 1)
    parts = [
        summarise(contours_and_deltas(descriptors[row : row + step]))[:, functionals]
        for row in range(0, len(descriptors), step)
    ]
    return np.hstack([part.reshape(2, -1) for part in parts]).ravel()


class SummaryStream:
    """Describes one span, keeping its descriptors (a few dozen values a frame) and not its samples.

    ``describe`` takes a block and its number of frames to descriptors by frames; ``sum_up`` takes all
    the span's descriptors to its vector. A frame's last ``overhang`` samples may lie past the end.
    """

    def __init__(
        self,
        width: int,
        describe: Callable[[np.ndarray, int], np.ndarray],
        sum_up: Callable[[np.ndarray], np.ndarray],
        *,
        overhang: int = 0,
    ) -> None:
        self._blocks = Blocks(width)
        self._describe = describe
        self._sum_up = sum_up
        self._described: list[np.ndarray] = []
        self._length = 0
        self._overhang = overhang

    def push(self, rows: np.ndarray) -> None:
        self._length += len(rows)
        self._described += [self._describe(*block) for block in self._blocks.push(rows)]

    def finish(self) -> Outcome:
        if self._length < SHORTEST_SECONDS * SAMPLE_RATE:
            return Unusable(f"it is too short (under {SHORTEST_SECONDS} s)")
        self.push(np.zeros(self._overhang, np.float32))
        self._described += [self._describe(*block) for block in self._blocks.flush()]
        descriptors = np.concatenate(self._described, axis=1)
        self._described.clear()
        return self._sum_up(descriptors)


def frames_of(
    descriptors: Sequence[str],
    open_stream: Callable[[Callable[[np.ndarray], np.ndarray]], SummaryStream],
    complete: Callable[[np.ndarray], np.ndarray],
) -> FeatureSet:
    """The contours that a set sums up, as a set of frames. ``complete`` finishes a span's descriptors."""
    return FeatureSet(
        version=1,
        needs=("sound",),
        columns=contour_names(descriptors),
        start=lambda spans, _: PerSpan(
            spans, lambda: open_stream(lambda rows: contours_and_deltas(complete(rows)).T)
        ),
    )


def describe_array(stream: SummaryStream, samples: ArrayLike, sample_rate: int) -> np.ndarray:
    """Pass a user's array through a fresh stream."""
    samples = np.asarray(samples)
    if not isinstance(sample_rate, Real):
        raise CallgaugeError("Pass the samples first, and then their rate in hertz, such as 16000.")
    if samples.dtype.kind == "f" and not np.isfinite(samples).all():
        raise CallgaugeError("The samples hold NaN or infinity. Replace or cut those first.")
    stream.push(to_mono_16k(samples, sample_rate))
    outcome = stream.finish()
    if isinstance(outcome, Unusable):
        raise CallgaugeError(f"The audio has no features: {outcome.reason}.")
    return outcome
