"""The name and format of each score, for the command line, the report and the dashboard."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from callgauge.plain import plain

NOTHING = "\N{EN DASH}"


class ErrorMeasure(StrEnum):
    RMSE = "rmse"
    """On a scale: the root mean squared distance of the expected value from the raters' mean."""
    MISS_RATE = "miss_rate"
    """For labels: 1 less the accuracy."""
    BALANCED_MISS_RATE = "balanced_miss_rate"
    """For labels in a run that aims at the classes' recalls: 1 less their mean."""


@dataclass(frozen=True)
class Metric:
    heading: str
    """The field's usual term, for a column of the commands and the report."""
    label: str
    """In plain words, for a column of the dashboard."""
    form: str
    """A format specification."""

    def text(self, value: Any, undefined: str = NOTHING) -> str:
        """A value, or the two ends of an interval."""
        if isinstance(value, list | tuple):
            return " to ".join(map(self.text, value))
        return undefined if plain(value) is None else format(value, self.form)


_RATE, _COEFFICIENT, _GAIN = ".1%", "z.3f", "+z.0%"

SCORES = {
    "accuracy": Metric("accuracy", "Exactly right", _RATE),
    "harmonic_mean": Metric("harmonic mean", "Harmonic mean of recalls", _RATE),
    "qwk": Metric("QWK", "Weighted kappa", _COEFFICIENT),
    "pearson": Metric("Pearson", "Correlation", _COEFFICIENT),
    "gain": Metric("gain", "Gain", _GAIN),
}
"""The scores that have an interval, under the key ``NAME_interval``."""

METRICS = (
    SCORES
    | {f"{key}_interval": Metric("95% interval", "95% interval", score.form) for key, score in SCORES.items()}
    | {
        "n": Metric("n", "Tested on", ","),
        "baseline": Metric("baseline", "Guessing", _RATE),
        "informed_baseline": Metric("informed", "Guessing from task and version", _RATE),
        "human_accuracy": Metric("human", "One human rater", _RATE),
        "human_qwk": Metric("human QWK", "A human's weighted kappa", _COEFFICIENT),
        "human_pearson": Metric("human r", "A human's correlation", _COEFFICIENT),
    }
)

WITH_INTERVALS = [f"{key}{suffix}" for key in SCORES for suffix in ("", "_interval")]
HUMAN = ["human_accuracy", "human_qwk", "human_pearson"]
