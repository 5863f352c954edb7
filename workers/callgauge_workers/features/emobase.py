"""988 statistics of level, spectrum and pitch: the columns of openSMILE's emobase."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from callgauge_workers.audio import framing, mel, pitch, summary
from callgauge_workers.audio.functionals import places
from callgauge_workers.audio.line_spectra import ORDER, autocorrelation, line_spectral_frequencies
from callgauge_workers.extractors.contract import FeatureSet
from callgauge_workers.extractors.routing import PerSpan

_DESCRIPTORS = (
    "pcm_intensity",
    "pcm_loudness",
    *summary.indexed("mfcc", range(1, 13)),
    *summary.indexed("lspFreq", range(ORDER)),
    "pcm_zcr",
    "voiceProb",
    "F0",
    "F0env",
)
_FUNCTIONALS = (
    *("max", "min", "range", "maxPos", "minPos", "amean", "linregc1", "linregc2", "linregerrA", "linregerrQ"),
    *("stddev", "skewness", "kurtosis", "quartile1", "quartile2", "quartile3", "iqr1-2", "iqr2-3", "iqr1-3"),
)
_PLACES = places(_FUNCTIONALS)

COLUMNS = summary.column_names(_DESCRIPTORS, _FUNCTIONALS)

_CEPSTRA = mel.Cepstra(range(1, 13))
_NO_WINDOW = np.ones(mel.WIDTH, np.float32)


def _describe(samples: np.ndarray, count: int) -> np.ndarray:
    intensity = framing.intensity(samples, count, mel.HAMMING)
    emphasised = framing.windowed(samples, count, _NO_WINDOW, size=mel.WIDTH, emphasis=mel.EMPHASIS)
    f0, voicing = pitch.cepstral_pitch(samples, count)
    return np.concatenate(
        (
            (intensity, framing.loudness(intensity)),
            _CEPSTRA(mel.short_spectra(samples, count)),
            line_spectral_frequencies(autocorrelation(emphasised)),
            # The last becomes the envelope once the whole contour is known.
            (framing.zero_crossing_rate(samples, count, mel.WIDTH), voicing, f0, f0),
        )
    )


def _complete(descriptors: np.ndarray) -> np.ndarray:
    descriptors[-2] = pitch.without_blips(descriptors[-2])
    descriptors[-1] = pitch.envelope(descriptors[-2], from_zero=True)
    return descriptors


def _sum_up(descriptors: np.ndarray) -> np.ndarray:
    return summary.summarise_descriptors(_complete(descriptors), _PLACES)


def _open_stream(sum_up: Callable[[np.ndarray], np.ndarray] = _sum_up) -> summary.SummaryStream:
    # By its definition, this set has one frame more than the 40 ms frames that fit.
    return summary.SummaryStream(pitch.CEPSTRAL_WIDTH, _describe, sum_up, overhang=framing.HOP)


def emobase(samples: ArrayLike, sample_rate: int) -> np.ndarray:
    """The 988 float32 values, named by ``COLUMNS``, of at least 0.1 s of audio at any rate.

    Floats run from -1 to 1, and integers over their type's range. Channels are mixed down.
    Raises ``CallgaugeError``.
    """
    return summary.describe_array(_open_stream(), samples, sample_rate)


FEATURE_SET = FeatureSet(
    version=1,
    needs=("sound",),
    columns=COLUMNS,
    start=lambda spans, _: PerSpan(spans, _open_stream),
    groups=summary.column_groups(COLUMNS),
    descriptors=summary.frames_of(_DESCRIPTORS, _open_stream, _complete),
)
