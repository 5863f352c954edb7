"""How much less a model errs than the two baselines, and whether that could be chance."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from callgauge.ratings.intervals import Estimate
from callgauge.results.baselines import Conditions, Losses, Values, misses, one_hot, squared_errors
from callgauge.results.caller_sums import ends_of, estimate_score
from callgauge.results.frozen import StoredTarget
from callgauge.results.metrics import ErrorMeasure

# In cross-validation each pair of callers meets twice: each is predicted by a model that learned from the
# other. With no signal this can double the variance, which callers taken one by one do not show. Asking for a
# lower error as well takes back half of that (benchmarks/verdicts.py).
_SHARED_TRAINING = 1.5
_MANY = 100
_BEYOND_DOUBT = 1e-4
"""A p-value that needs no correction for the rows of a run."""


def measure_skill(
    spans: pd.DataFrame, target: StoredTarget, conditions: Conditions, callers: np.ndarray
) -> dict[str, Any]:
    """The errors, the gain, and the p-values against the plain baseline and against both.

    A lead counts as no accident when the predictions go with the ratings, among all spans and within each
    task and version. On a scale that is Clark and West's test of nested forecasts: a paired test of
    the errors will also do, but alone it misses many a good model in a small study. Labels must pass both.
    """
    truth: Values
    guess: Values
    if target.ordered:
        measure, power = ErrorMeasure.RMSE, 0.5
        truth, guess = (spans[[name]].to_numpy(float) for name in ("mean", "expected"))
        own, rivals = (truth - guess)[:, 0] ** 2, squared_errors(truth[:, 0], conditions)
    else:
        balanced = target.objective == "harmonic_mean"
        measure, power = ErrorMeasure.BALANCED_MISS_RATE if balanced else ErrorMeasure.MISS_RATE, 1
        seen, both = np.unique(spans[["label", "predicted"]].to_numpy(int), return_inverse=True)
        truth, guess = (one_hot(codes, len(seen)) for codes in both.T)
        own, rivals = _misses(both[:, 0], both[:, 1], conditions, balanced)

    luck = min((spans["label"].value_counts(normalize=True) ** 2).sum(), 0.5)
    gains, p_values = [], []
    for rival, within in ((rivals.plain, Conditions(spans[[]])), (rivals.informed, conditions)):
        gains.append(_gain(own, rival, callers))
        agreement = _agreement_p_value(truth, guess, within, callers, luck)
        paired = max(_p_above_zero(gains[-1]), luck ** min(callers.max() + 1, _MANY))
        either = min(agreement, paired) if gains[-1].value > 0 else 1
        p_values.append(either if target.ordered else max(agreement, paired))

    errors = [losses.mean() ** power for losses in (own, rivals.plain, rivals.informed)]
    if (ends := ends_of(gains[-1])) is not None:
        # How much of the guess's lead is chance is not known for sure. It may be none, and then a model that
        # makes that very guess has gained nothing.
        ends[0] = np.fmin(ends[0], _gain(own, rivals.undiscounted, callers).value)
    return dict(zip(("error", "baseline_error", "informed_error"), errors, strict=True)) | {
        "error_measure": measure.value,
        "gain": 1 - errors[0] / errors[2] if errors[2] > 1e-6 else None,
        "gain_interval": None if ends is None else 1 - _ratio_of_losses(ends) ** power,
        "tells_high_from_low": target.ordered and agreement < _BEYOND_DOUBT,
        "p_over_baseline": p_values[0],
        "p_uncorrected": max(p_values),
    }


def _misses(
    labels: np.ndarray, predicted: np.ndarray, conditions: Conditions, balanced: bool
) -> tuple[np.ndarray, Losses]:
    wrong = (labels != predicted).astype(float)
    if not balanced:
        return wrong, misses(labels, conditions)
    members = np.bincount(labels)
    weights = len(labels) / np.count_nonzero(members) / members.clip(1)
    return wrong * weights[labels], misses(labels, conditions, weights)


def _gain(own: np.ndarray, rival: np.ndarray, callers: np.ndarray) -> Estimate:
    """The difference of the losses over their sum: nearly a log ratio, but finite for a perfect model."""
    return estimate_score(_ratio, np.column_stack([rival - own, rival + own]), callers)


def _ratio(sums: np.ndarray) -> np.ndarray:
    return sums[:, 0] / sums[:, 1]


def _p_above_zero(estimate: Estimate) -> float:
    return float(np.nan_to_num(estimate.p_above(), nan=1))


def _ratio_of_losses(gain: np.ndarray) -> np.ndarray:
    gain = gain.clip(-0.99, 1)
    return (1 - gain) / (1 + gain)


def _agreement_p_value(
    truth: Values, guess: Values, within: Conditions, callers: np.ndarray, luck: float
) -> float:
    """Tests the slope of the ratings on the predictions, once the conditions' means are taken from both."""
    rated, said = (values - within.means(values)[within.of_span] for values in (truth, guess))
    terms = np.column_stack([(rated * said).sum(axis=1), (said * said).sum(axis=1)])
    slope = estimate_score(_ratio, terms, callers)
    inflation = _SHARED_TRAINING * (within.calls - 1) / max(within.calls - within.parameters, 1)
    # However clean their agreement, a few callers can all be guessed right, each with the chance ``luck``.
    telling = np.count_nonzero(np.abs(np.bincount(callers, terms[:, 0])) > 1e-9)
    return max(
        _p_above_zero(replace(slope, error=slope.error * inflation**0.5)), luck ** min(int(telling), _MANY)
    )
