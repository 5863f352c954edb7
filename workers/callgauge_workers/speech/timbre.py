"""How voices sound, as Gaussians over mel cepstra."""

import numpy as np
from scipy.fft import dct

from callgauge_workers.speech.networks.mel_spectrogram import mel_power

_WIDTH = 512
_BANDS, _TELEPHONE_BANDS = 44, 33
"""Those under 4 kHz, which is all that many calls have."""
ORDERS = 20
_QUIET_SHARE = 0.2
_PRIOR_FRAMES = 50
_FLOOR = 0.01 * np.eye(ORDERS)


def moments(samples: np.ndarray) -> np.ndarray:
    """The summed outer products of a clip's louder cepstra, each followed by a 1.

    The last row holds their sum and count, so the moments of several clips add up.
    """
    power = mel_power(np.pad(samples, _WIDTH // 2), width=_WIDTH, bands=_BANDS)[:, :_TELEPHONE_BANDS]
    cepstra = dct(np.log(power + 1e-8), norm="ortho")[:, :ORDERS]
    louder = cepstra[cepstra[:, 0] >= np.quantile(cepstra[:, 0], _QUIET_SHARE)]
    rows = np.column_stack((louder, np.ones(len(louder))))
    return rows.T @ rows


def gaussian(summed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and covariance of moments, or of each in a stack."""
    scaled = summed / summed[..., -1:, -1:]
    mean = scaled[..., -1, :-1]
    return mean, scaled[..., :-1, :-1] - mean[..., None] * mean[..., None, :] + _FLOOR


def prior_of(clips: np.ndarray) -> np.ndarray:
    """The moments of all the clips, scaled to half a second. A voice's own are added to these."""
    return clips.sum(axis=0) * _PRIOR_FRAMES / clips[:, -1, -1].sum()


def likelihood_ratios(clips: np.ndarray, is_second: np.ndarray) -> np.ndarray:
    """For each clip's moments: how much likelier a frame is under the second voice than the first, in nats.

    A clip is left out of its own voice, which would otherwise always claim it.
    """
    prior = prior_of(clips)
    own_means, own_covariances = gaussian(clips)
    likelihoods = []
    for members in (~is_second, is_second):
        means, covariances = gaussian(clips[members].sum(axis=0) + prior - members[:, None, None] * clips)
        offsets = own_means - means
        spreads = own_covariances + offsets[:, :, None] * offsets[:, None, :]
        distances = np.trace(np.linalg.solve(covariances, spreads), axis1=1, axis2=2)
        likelihoods.append(-(np.linalg.slogdet(covariances)[1] + distances) / 2)
    return likelihoods[1] - likelihoods[0]


def gain_of_two(first: np.ndarray, second: np.ndarray) -> float:
    """How much better two Gaussians fit than one, in nats a frame."""
    summed = np.stack((first + second, first, second))
    costs = summed[:, -1, -1] * np.linalg.slogdet(gaussian(summed)[1])[1] / 2
    return float((costs[0] - costs[1] - costs[2]) / summed[0, -1, -1])


def voiceprint(summed: np.ndarray) -> tuple[float, ...]:
    """The mean of each cepstral coefficient but the level, and then its deviation."""
    mean, covariance = gaussian(summed)
    return tuple(np.hstack((mean[1:], np.sqrt(covariance.diagonal()[1:]))).round(3).tolist())
