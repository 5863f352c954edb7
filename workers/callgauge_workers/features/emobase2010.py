"""1,582 statistics of spectrum, pitch and voice quality: the columns of openSMILE's emobase2010."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from callgauge_workers.audio import mel, pitch, summary
from callgauge_workers.audio.cycles import CycleTracker
from callgauge_workers.audio.framing import intensity, loudness
from callgauge_workers.audio.functionals import places, summarise
from callgauge_workers.audio.line_spectra import ORDER, line_spectral_frequencies
from callgauge_workers.audio.spectra import LinearMap
from callgauge_workers.extractors.contract import FeatureSet
from callgauge_workers.extractors.routing import FRAME_RATE, PerSpan

_OF_ALL_FRAMES = (
    "pcm_loudness",
    *summary.indexed("pcm_fftMag_mfcc", range(15)),
    *summary.indexed("logMelFreqBand", range(8)),
    *summary.indexed("lspFreq", range(ORDER)),
    "F0finEnv",
    "voicingFinalUnclipped",
)
_OF_VOICED_FRAMES = ("F0final", "jitterLocal", "jitterDDP", "shimmerLocal")
_ENVELOPE, _PITCH = _OF_ALL_FRAMES.index("F0finEnv"), len(_OF_ALL_FRAMES)

_FUNCTIONALS = (
    *("maxPos", "minPos", "amean", "linregc1", "linregc2", "linregerrA", "linregerrQ"),
    *("stddev", "skewness", "kurtosis", "quartile1", "quartile2", "quartile3", "iqr1-2", "iqr2-3", "iqr1-3"),
    *("percentile1.0", "percentile99.0", "pctlrange0-1", "upleveltime75", "upleveltime90"),
)
_VOICED_FUNCTIONALS = tuple(name for name in _FUNCTIONALS if name not in ("percentile1.0", "pctlrange0-1"))
_PLACES, _VOICED_PLACES = (
    places([name.replace("Pos", "PosShare") for name in names])
    for names in (_FUNCTIONALS, _VOICED_FUNCTIONALS)
)

COLUMNS = (
    *summary.column_names(_OF_ALL_FRAMES, _FUNCTIONALS),
    *summary.column_names(_OF_VOICED_FRAMES, _VOICED_FUNCTIONALS),
    "F0final__Turn_numOnsets",
    "F0final__Turn_duration",
)

_CEPSTRA = mel.Cepstra(range(15), low=20, floor=1e-8, unit=1)
_BANDS = mel.LogBands(8, low=20, high=6500, floor=1e-12)
# The predictor hears the lowest 4.3 kHz at a rate of 11 kHz, where the 512-point frame has 352 points.
# That signal's autocorrelation is the cosine transform of those bins' power.
_LOW_BINS = np.arange(137)
_LOW_BAND_LAGS = LinearMap(
    np.cos(2 * np.pi * np.outer(range(ORDER + 1), _LOW_BINS) / 352) * np.where(_LOW_BINS, 1, 0.5)
)


def _describe(cycles: CycleTracker, samples: np.ndarray, count: int) -> np.ndarray:
    spectra = mel.short_spectra(samples, count)
    f0, voicing = pitch.subharmonic_pitch(samples, count)
    return np.concatenate(
        (
            loudness(intensity(samples, count, mel.HAMMING))[None],
            _CEPSTRA(spectra),
            _BANDS(spectra),
            line_spectral_frequencies(_LOW_BAND_LAGS(spectra)),
            (f0, voicing, f0),  # The first becomes the envelope once the whole contour is known.
            cycles(samples, f0),
        )
    )


def _complete(descriptors: np.ndarray) -> np.ndarray:
    f0 = descriptors[_PITCH] = pitch.without_blips(descriptors[_PITCH])
    descriptors[_ENVELOPE] = pitch.envelope(f0)
    descriptors[_PITCH:] *= f0 > 0
    return descriptors


def _sum_up(descriptors: np.ndarray) -> np.ndarray:
    voiced = _complete(descriptors)[_PITCH] > 0
    sparse = summary.contours_and_deltas(descriptors[_PITCH:])
    of_voiced = np.concatenate([summarise(contour[contour != 0][None]) for contour in sparse])
    onsets = voiced[0] + np.count_nonzero(voiced[1:] > voiced[:-1])
    return np.concatenate(
        (
            summary.summarise_descriptors(descriptors[:_PITCH], _PLACES),
            of_voiced[:, _VOICED_PLACES].ravel(),
            (onsets, (len(voiced) - 1) / FRAME_RATE),
        ),
        dtype=np.float32,
    )


def _open_stream(sum_up: Callable[[np.ndarray], np.ndarray] = _sum_up) -> summary.SummaryStream:
    return summary.SummaryStream(pitch.SUBHARMONIC_WIDTH, partial(_describe, CycleTracker()), sum_up)


def emobase2010(samples: ArrayLike, sample_rate: int) -> np.ndarray:
    """The 1,582 float32 values, named by ``COLUMNS``, of at least 0.1 s of audio at any rate.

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
    descriptors=summary.frames_of(_OF_ALL_FRAMES + _OF_VOICED_FRAMES, _open_stream, _complete),
)
