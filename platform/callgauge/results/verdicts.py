"""Is the model any good? The possible verdicts, and the words for them."""

from collections.abc import Mapping
from enum import StrEnum
from typing import Any

from callgauge.plain import plain
from callgauge.results.metrics import METRICS, ErrorMeasure

VERDICT_FIELDS = (
    *("beats_baseline", "verdict", "failed_baseline", "baseline", "informed_baseline"),
    *("error_measure", "error", "baseline_error", "informed_error", "gain", "gain_interval"),
    "tells_high_from_low",
)
"""What ``describe_verdict`` needs of a row of results."""
_SMALL_GAIN = (
    "Its predictions follow the ratings by more than chance, but the gain may be too small to matter."
)


class Verdict(StrEnum):
    BETTER = "better"
    UNCLEAR = "unclear"
    """It errs less than the baseline that it failed, but that could be chance."""
    NO_BETTER = "no_better"


class Baseline(StrEnum):
    PLAIN = "baseline"
    INFORMED = "informed_baseline"


def short_verdict(row: Mapping[Any, Any]) -> str:
    """A few words that answer "does it beat guessing?"."""
    if row["verdict"] == Verdict.BETTER:
        return "yes, perhaps barely" if _gain_may_be_small(row) else "yes"
    answer = "not clearly" if row["verdict"] == Verdict.UNCLEAR else "no"
    if row["failed_baseline"] == Baseline.INFORMED:
        return f"{answer}, given task and version"
    return f"{answer}, but tells high from low" if row["tells_high_from_low"] else answer


def standing(row: Mapping[Any, Any]) -> str:
    """The verdict as it follows "The model is"."""
    if row["verdict"] == Verdict.BETTER:
        return "better than guessing"
    rival = (
        "a guess from task and version alone" if row["failed_baseline"] == Baseline.INFORMED else "guessing"
    )
    return f"{'not clearly' if row['verdict'] == Verdict.UNCLEAR else 'no'} better than {rival}"


def describe_errors(row: Mapping[Any, Any]) -> str:
    """The model's error beside the baselines', and the gain with its interval, in a sentence."""
    form, own, guess = {
        ErrorMeasure.RMSE: ("{:.2f}", "Its typical error is {} points", "the average"),
        ErrorMeasure.MISS_RATE: ("{:.0%}", "It is wrong {} of the time", "the commonest answer"),
        ErrorMeasure.BALANCED_MISS_RATE: ("{:.0%}", "It misses {} of each label on average", "one answer"),
    }[row["error_measure"]]
    error, baseline, informed = (
        form.format(row[key]) for key in ("error", "baseline_error", "informed_error")
    )
    sentence = f"{own.format(error)}, against {baseline} for always guessing {guess}"
    if informed != baseline:
        sentence += f" and {informed} for a guess from task and version alone"
    if plain(row["gain"]) is not None:
        sentence += f": a gain of {METRICS['gain'].text(row['gain'])}"
        if isinstance(row["gain_interval"], list):
            sentence += f" (95% interval {METRICS['gain'].text(row['gain_interval'])})"
    if row["verdict"] == Verdict.NO_BETTER and row.get("tells_high_from_low"):
        return (
            f"{sentence}. It does tell high ratings from low, but its estimates are off in level or spread."
        )
    return f"{sentence}. {_SMALL_GAIN}" if _gain_may_be_small(row) else f"{sentence}."


def _gain_may_be_small(row: Mapping[Any, Any]) -> bool:
    """That a model has some skill takes fewer calls to show than how much."""
    return row["beats_baseline"] and isinstance(row["gain_interval"], list) and row["gain_interval"][0] <= 0


def describe_verdict(row: Mapping[Any, Any]) -> str:
    """For a row of results, or a model card's score."""
    if "verdict" not in row:
        return (
            "It was tested by an earlier version, on exact matches only and not against a guess from task "
            "and version. Train it again for a verdict."
        )
    return f"The model is {standing(row)}. {describe_errors(row)}"
