"""A trained model, and its estimates."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from callgauge_workers.errors import CallgaugeError
from callgauge_workers.extractors.contract import Unusable
from callgauge_workers.learners import LEARNERS
from callgauge_workers.learning.calibration import Calibrator
from callgauge_workers.learning.familiarity import Familiarity
from callgauge_workers.learning.fitting import Fitted
from callgauge_workers.learning.pooling import pooled_code
from callgauge_workers.models.card import Card
from callgauge_workers.models.cautions import Caution, CautionKind
from callgauge_workers.models.inputs import NO_SOUND, NO_SPEECH, Inputs, Row, missing_from
from callgauge_workers.models.versions import Change, describe_changes


@dataclass(frozen=True)
class Estimate:
    """A model's score for a span or a call."""

    value: int | str
    """The likeliest label, or the learner's own answer: on a scale, under another objective than accuracy,
    or from a learner that is not built in."""
    probabilities: dict[str, float]
    """Calibrated, by the text of each class."""
    expected: float | None
    """The estimated mean of the raters; None for unordered labels."""
    missing: dict[str, str]
    """The streams that it was made without, and why."""
    code: int = field(repr=False)
    scores: np.ndarray = field(repr=False, compare=False)
    """The learner's own, by class."""
    cautions: tuple[Caution, ...] = ()
    """The ways in which its input is unlike what the model learned from."""


def marked(found: Estimate | Unusable, cautions: Sequence[Caution]) -> Estimate | Unusable:
    if isinstance(found, Unusable) or not cautions:
        return found
    return replace(found, cautions=tuple(dict.fromkeys((*found.cautions, *cautions))))


def pattern_of(present: Iterable[bool]) -> str:
    return "".join("01"[bool(each)] for each in present)


def obstacle(row: Row, fitted: Fitted) -> Unusable | None:
    """Why the learner cannot do without what the row lacks, if so."""
    missing = missing_from(row)
    if not missing or (fitted.takes_missing_streams and len(missing) < len(fitted.problem.streams)):
        return None
    for part in row.values():
        if isinstance(part, Unusable) and part in (NO_SPEECH, NO_SOUND):
            return part
    streams_of: dict[str, list[str]] = {}
    for stream, why in missing.items():
        streams_of.setdefault(why, []).append(stream)
    return Unusable("; ".join(f"no {', '.join(names)}: {why}" for why, names in streams_of.items()))


@dataclass(frozen=True)
class Model:
    """A trained model, as ``load_model`` returns it. Give it to ``predict_files`` or ``LiveEstimator``."""

    card: Card
    inputs: Inputs
    fitted: Fitted
    calibrators: dict[str, Calibrator]
    """By ``pattern_of`` the streams that are present, since a model with fewer should be less sure."""
    call_calibrators: dict[str, Calibrator]
    """The same, for calls that are pooled from several spans."""
    familiarity: dict[str, Familiarity]
    """By stream."""
    path: Path | None = None
    """The file that it was read from."""
    changes: tuple[Change, ...] = ()
    """What has another version now than in training."""

    @property
    def outdated(self) -> Row:
        """The streams whose values have changed since it was trained. It is never given them."""
        changed = (each for each in self.inputs.streams if any(one.alters(each) for one in self.changes))
        return dict.fromkeys(changed, Unusable("its values have changed since the model was trained"))

    def require_current(self) -> None:
        if self.outdated:
            raise CallgaugeError(
                f"The model cannot be used as it is. {describe_changes(self.changes, self.path)}"
            )

    def estimate(self, rows: Sequence[Row]) -> list[Estimate | Unusable]:
        rows = [row | self.outdated for row in rows] if self.changes else rows
        obstacles = [obstacle(row, self.fitted) for row in rows]
        usable = [row for row, why in zip(rows, obstacles, strict=True) if why is None]
        features = self.inputs.matrix(usable, dict(self.fitted.problem.streams))
        (predicted, expected), scores = self.fitted.assess(features)
        of_rows = (
            predicted.tolist(),
            expected.tolist(),
            scores,
            map(missing_from, usable),
            self._cautions(features),
        )
        found = (self._calibrated(self.calibrators, *each) for each in zip(*of_rows, strict=True))
        return [why or next(found) for why in obstacles]

    def pool(self, spans: Sequence[Estimate | Unusable]) -> Estimate | Unusable:
        """A call's estimate, from those of its spans in time order. It has the cautions of half of them."""
        usable = [span for span in spans if isinstance(span, Estimate)]
        if len(usable) < 2:
            why = "it has no exchange" if self.card.level == "exchange" else "it has no turn of the caller"
            return next(iter(usable or spans), Unusable(why))
        everywhere = set.intersection(*(set(span.missing) for span in usable))
        cautions = Counter(caution for span in usable for caution in span.cautions)
        return self._calibrated(
            self.call_calibrators or self.calibrators,
            pooled_code(
                (span.code for span in usable), ordered=self.fitted.problem.ordered, dropped=self.card.dropped
            ),
            float(np.mean([span.expected or 0.0 for span in usable])),
            np.mean([span.scores for span in usable], axis=0),
            {stream: why for stream, why in usable[0].missing.items() if stream in everywhere},
            [caution for caution, count in cautions.items() if 2 * count >= len(usable)],
        )

    def _cautions(self, features: np.ndarray) -> list[list[Caution]]:
        found: list[list[Caution]] = [[] for _ in features]
        for stream, familiarity in self.familiarity.items():
            block = features[:, self.fitted.problem.stream_columns[stream]]
            for row in np.flatnonzero(familiarity.is_far(block)):
                found[row].append(Caution(CautionKind.UNFAMILIAR, stream))
            for row in np.flatnonzero(familiarity.is_incomplete(block)):
                found[row].append(Caution(CautionKind.INCOMPLETE, stream))
        return found

    def _calibrated(
        self,
        calibrators: dict[str, Calibrator],
        code: int,
        expected: float,
        scores: np.ndarray,
        missing: dict[str, str],
        cautions: list[Caution],
    ) -> Estimate:
        problem = self.fitted.problem
        calibrator = _nearest(calibrators, pattern_of(name not in missing for name, _ in problem.streams))
        by_class = dict(
            zip(self.card.classes, calibrator.probabilities(scores[None])[0].tolist(), strict=True)
        )
        total = sum(by_class[name] for name in self.card.answers)
        shares = {name: by_class[name] / total for name in self.card.answers}
        # Another's learner may weigh the classes, and the card's score is that of its own answers.
        if (
            problem.objective == "accuracy"
            and not problem.ordered
            and LEARNERS.is_built_in(self.card.learner)
        ):
            code = problem.classes[self.card.classes.index(max(shares, key=shares.__getitem__))]
        # Its score holds without what it never learned from.
        unlearned = missing_from(self.inputs.unlearned)
        return Estimate(
            code if problem.ordered else self.card.classes[problem.classes.index(code)],
            shares,
            expected if problem.ordered else None,
            {stream: why for stream, why in missing.items() if stream not in unlearned},
            code,
            scores,
            tuple(cautions),
        )


def _nearest(calibrators: dict[str, Calibrator], pattern: str) -> Calibrator:
    """The one for these streams, or else for the choice that differs from them in the fewest."""
    return (
        calibrators.get(pattern)
        or calibrators[min(calibrators, key=lambda each: sum(map(str.__ne__, each, pattern)))]
    )
