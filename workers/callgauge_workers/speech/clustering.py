"""Dividing a recording's clips between two voices."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import eigh
from scipy.sparse.linalg import eigsh

from callgauge_workers.speech import timbre

_FULL_WEIGHT_SECONDS = 2
_NEIGHBOUR_WEIGHT, _NEIGHBOUR_SECONDS = 3.0, 0.4
"""Clips with hardly a pause between them tend to be of one voice."""
_TIMBRE_WEIGHT = 6.0
_ROUNDS = 6
_SHORTEST_VOICE = 0.8
_TURN_PAUSE = 0.7
_TURN_TAKING_WEIGHT = 2.5
_SHORTEST_OPENING = 1.5


class Vote(NamedTuple):
    """What the segmentation model made of some clips that it heard together."""

    clips: list[int]
    activity: np.ndarray
    """Clips by three voices: the share of the clip in which the voice speaks."""


def divide(
    stretches: np.ndarray, moments: np.ndarray, votes: Sequence[Vote]
) -> tuple[np.ndarray, float] | None:
    """Whether each clip is the second voice's, and the separation; None if no division has two voices.

    The separation adds two signs of different people: what a Gaussian for each voice gains in nats a
    frame, and how far the votes between the voices say "different", from -1 to 1. One person is near 0.
    """
    if len(stretches) < 2:
        return None
    seconds = stretches[:, 1] - stretches[:, 0]
    weights = np.minimum(seconds, _FULL_WEIGHT_SECONDS)
    same, heard = _tally(votes, np.sqrt(weights))
    pauses = stretches[1:, 0] - stretches[:-1, 1]
    neighbours = sparse.diags_array(_NEIGHBOUR_WEIGHT * np.exp(-pauses / _NEIGHBOUR_SECONDS), offsets=1)
    # A model that takes nearly all clips for one voice still doubts some pairs more than others.
    affinity = same - max(same.sum() / (heard.sum() or 1), 0) * heard + neighbours + neighbours.T

    def separation(is_second: np.ndarray) -> float:
        first, second = (~is_second).astype(float), is_second.astype(float)
        gain = timbre.gain_of_two(moments[~is_second].sum(axis=0), moments[is_second].sum(axis=0))
        alike = first @ same @ second / (first @ heard @ second or 1)
        return float(gain - _gain_by_chance(seconds.sum()) - alike)

    guesses = [*_guesses(affinity, moments), *_guesses_by_opening(moments, seconds, pauses)]
    refined = (_refine(guess, affinity, moments, weights) for guess in guesses)
    found = [each for each in refined if min(seconds[each].sum(), seconds[~each].sum()) >= _SHORTEST_VOICE]
    if not found:
        return None
    separations = np.array(list(map(separation, found)))
    # A bad line can make one person's clips differ more than two people's, but it does not take turns.
    turn_taking = np.array([_turn_taking(each, pauses) for each in found])
    return found[np.argmax(separations + _TURN_TAKING_WEIGHT * turn_taking)], float(separations.max())


def _gain_by_chance(seconds: float) -> float:
    """About what the best division of so much of one person's speech gains."""
    return 10 / seconds + 40 / seconds**2


def _turn_taking(is_second: np.ndarray, pauses: np.ndarray) -> float:
    """How much more often the voice changes at long pauses than at short ones, from -1 to 1."""
    changes, shortness = np.diff(is_second), np.exp(-pauses / _TURN_PAUSE)
    return float(
        np.average(changes, weights=1.001 - shortness) - np.average(changes, weights=shortness + 0.001)
    )


def _tally(votes: Sequence[Vote], weights: np.ndarray) -> tuple[sparse.csr_array, sparse.csr_array]:
    """For each pair of clips: the weight of the votes for one voice less those against, and of all."""
    rows, columns, same, heard = [], [], [], []
    for clips, activity in votes:
        speaking = activity.sum(axis=1)
        shares, sure = activity / (speaking[:, None] + 1e-6), np.minimum(speaking, 1) * weights[clips]
        one, other = np.nonzero(~np.eye(len(clips), dtype=bool))
        rows.append(np.take(clips, one))
        columns.append(np.take(clips, other))
        heard.append(sure[one] * sure[other])
        same.append(heard[-1] * (2 * np.vecdot(shares[one], shares[other]) - 1))
    places, shape = (np.hstack(rows), np.hstack(columns)), (len(weights), len(weights))
    return sparse.csr_array((np.hstack(same), places), shape), sparse.csr_array(
        (np.hstack(heard), places), shape
    )


def _guesses(affinity: sparse.csr_array, moments: np.ndarray) -> Iterator[np.ndarray]:
    """A division by the votes, and one along the direction in which the clips' timbres differ most."""
    start = np.random.default_rng(0).standard_normal(len(moments))
    yield eigsh(affinity + sparse.eye_array(len(moments)), k=1, which="LA", v0=start)[1][:, 0] > 0
    (mean, covariance), (means, _) = timbre.gaussian(moments.sum(axis=0)), timbre.gaussian(moments)
    between = (means - mean).T * moments[:, -1, -1] @ (means - mean)
    yield (means - mean) @ eigh(between, covariance)[1][:, -1] > 0


def _guesses_by_opening(moments: np.ndarray, seconds: np.ndarray, pauses: np.ndarray) -> Iterator[np.ndarray]:
    """Divisions that take the first and second utterances, or the second and third, for the two voices."""
    utterances = np.append(0, np.cumsum(pauses > _TURN_PAUSE))
    opening = np.flatnonzero(np.bincount(utterances, seconds) > _SHORTEST_OPENING)[:3]
    prior = 4 * timbre.prior_of(moments)
    centres = [timbre.gaussian(moments[utterances == each].sum(axis=0) + prior)[0] for each in opening]
    (_, covariance), (means, _) = timbre.gaussian(moments.sum(axis=0)), timbre.gaussian(moments)
    for first, second in pairwise(centres):
        yield (means - (first + second) / 2) @ np.linalg.solve(covariance, second - first) > 0


def _refine(
    is_second: np.ndarray, affinity: sparse.csr_array, moments: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Moves each clip towards the voice that its votes, its neighbours and its timbre speak for."""
    leaning = np.where(is_second, 1.0, -1.0)
    for _ in range(_ROUNDS):
        by_timbre = _TIMBRE_WEIGHT * weights * timbre.likelihood_ratios(moments, leaning > 0)
        # Part of the way only, or clips that vote for each other would swap voices for ever.
        leaning = 0.4 * leaning + 0.6 * np.tanh(affinity @ leaning + by_timbre)
    return leaning > 0
