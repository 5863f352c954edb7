"""A trained model, and its estimates."""

import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from callgauge_workers.errors import CallgaugeError
from callgauge_workers.extractors.contract import Unusable
from callgauge_workers.learning.calibration import Calibrator
from callgauge_workers.learning.fitting import Fitted
from callgauge_workers.learning.pooling import pooled_code
from callgauge_workers.models.inputs import Inputs, Row, missing_from
from callgauge_workers.models.versions import Change
from callgauge_workers.spans import SAMPLE_RATE


@dataclass(frozen=True)
class Card:
    """What a model says of itself, in values that JSON can hold. It names no person and no call."""

    rubric: str
    role: str
    level: str
    classes: list[str]
    """The text of each code, ascending."""
    features: str
    learner: str
    score: dict[str, Any]
    """From cross-validation, as in a run's results."""
    notes: list[str]
    """Sentences to show wherever the score is shown."""
    caller_channel: int | None = None
    """The channel on which the training calls had their caller, if they agreed."""
    attributes: list[list[str]] = field(default_factory=list)
    """For each column of ``attributes``: the attribute's name, and a digest of the column's."""
    sample_rates: list[int] = field(default_factory=list)
    """Those of the training calls. All above the rate that features hear count as that."""
    dropped: list[str] = field(default_factory=list)
    """The classes that were left out of training. The model says nothing of them."""
    settings: dict[str, Any] = field(default_factory=dict)
    """The keywords with which ``train_model`` makes it again."""

    @property
    def answers(self) -> list[str]:
        return [name for name in self.classes if name not in self.dropped]

    def unfamiliar_band(self, sample_rate: int) -> str | None:
        """A warning, if sound at that rate has a band that no training call had."""
        if not (sample_rate and self.sample_rates) or min(sample_rate, SAMPLE_RATE) in self.sample_rates:
            return None
        rates = " or ".join(f"{rate:,} Hz{' and up' * (rate == SAMPLE_RATE)}" for rate in self.sample_rates)
        return f"The model was trained on sound at {rates}, so its score does not hold at {sample_rate:,} Hz."


@dataclass(frozen=True)
class Estimate:
    value: int | str
    """The likeliest label. On a scale, or under another objective than accuracy, the learner's own answer."""
    probabilities: dict[str, float]
    """Calibrated, by the text of each class."""
    expected: float | None
    """The estimated mean of the raters; None for unordered labels."""
    missing: dict[str, str]
    """The streams that it was made without, and why."""
    code: int = field(repr=False)
    scores: np.ndarray = field(repr=False, compare=False)
    """The learner's own, by class."""


def pattern_of(present: Iterable[bool]) -> str:
    return "".join("01"[bool(each)] for each in present)


def describe_changes(changes: Iterable[Change], path: Path | None, consequence: str) -> str:
    return (
        f"It was trained with {'; with '.join(map(str, changes))}, {consequence}. "
        f"To refit it on its study, run: callgauge train --refit {shlex.quote(str(path))}"
    )


@dataclass(frozen=True)
class Model:
    card: Card
    inputs: Inputs
    fitted: Fitted
    calibrators: dict[str, Calibrator]
    """By ``pattern_of`` the streams that are present, since a model with fewer should be less sure."""
    call_calibrators: dict[str, Calibrator]
    """The same, for calls that are pooled from several spans."""
    path: Path | None = None
    """The file that it was read from."""
    changes: tuple[Change, ...] = ()
    """What has another version now than in training."""

    def describe_changes(self) -> str:
        if altered := [each for each in self.changes if each.alters_input]:
            return describe_changes(altered, self.path, "whose values differ")
        return describe_changes(self.changes, self.path, "which fits otherwise. Its estimates are unchanged")

    def require_current(self) -> None:
        """Refuse to give it features that have changed since it was trained."""
        if any(each.alters_input for each in self.changes):
            raise CallgaugeError(f"The model gives no estimates as it is. {self.describe_changes()}")

    def estimate(self, rows: Sequence[Row]) -> list[Estimate | Unusable]:
        self.require_current()
        obstacles = [self.inputs.obstacle(row, self.card.learner) for row in rows]
        usable = [row for row, obstacle in zip(rows, obstacles, strict=True) if obstacle is None]
        (predicted, expected), scores = self.fitted.assess(self.inputs.matrix(usable, self.fitted.problem))
        missing = map(missing_from, usable)
        found = (
            self._calibrated(self.calibrators, *each)
            for each in zip(predicted.tolist(), expected.tolist(), scores, missing, strict=True)
        )
        return [obstacle or next(found) for obstacle in obstacles]

    def pool(self, spans: Sequence[Estimate | Unusable]) -> Estimate | Unusable:
        """A call's estimate, from those of its spans in time order."""
        usable = [span for span in spans if isinstance(span, Estimate)]
        if len(usable) < 2:
            why = "it has no exchange" if self.card.level == "exchange" else "it has no turn of the caller"
            return next(iter(usable or spans), Unusable(why))
        everywhere = set.intersection(*(set(span.missing) for span in usable))
        return self._calibrated(
            self.call_calibrators or self.calibrators,
            pooled_code((span.code for span in usable), ordered=self.fitted.problem.ordered),
            float(np.mean([span.expected or 0.0 for span in usable])),
            np.mean([span.scores for span in usable], axis=0),
            {stream: why for stream, why in usable[0].missing.items() if stream in everywhere},
        )

    def _calibrated(
        self,
        calibrators: dict[str, Calibrator],
        code: int,
        expected: float,
        scores: np.ndarray,
        missing: dict[str, str],
    ) -> Estimate:
        problem = self.fitted.problem
        pattern = pattern_of(name not in missing for name, _ in problem.streams)
        calibrator = calibrators.get(pattern) or calibrators["1" * len(pattern)]
        by_class = dict(
            zip(self.card.classes, calibrator.probabilities(scores[None])[0].tolist(), strict=True)
        )
        total = sum(by_class[name] for name in self.card.answers)
        shares = {name: by_class[name] / total for name in self.card.answers}
        if problem.objective == "accuracy" and not problem.ordered:
            code = problem.classes[self.card.classes.index(max(shares, key=shares.__getitem__))]
        return Estimate(
            code if problem.ordered else self.card.classes[problem.classes.index(code)],
            shares,
            expected if problem.ordered else None,
            missing,
            code,
            scores,
        )
