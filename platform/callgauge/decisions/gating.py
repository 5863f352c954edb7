"""Whether a candidate may be released: a test that it is not worse than the baseline."""

from dataclasses import dataclass
from math import isfinite, nan
from typing import TYPE_CHECKING, Literal

import numpy as np

from callgauge.decisions.differences import Note, differences
from callgauge.decisions.groups import Grouping, group_calls
from callgauge.decisions.outcomes import Outcome, Work, choose_outcome, labels_for_success, measure_outcomes
from callgauge.decisions.predictors import Predictor
from callgauge.features.measure_names import CALL_MEASURES
from callgauge.home import Home
from callgauge.progress import Progress, no_progress
from callgauge.study.filters import EVERY_CALL, Filters, refuse_unknown
from callgauge_workers.errors import CallgaugeError

if TYPE_CHECKING:
    from distributed import Client

Direction = Literal["higher", "lower"]


@dataclass(frozen=True)
class GateResult:
    """A gate's ``verdict``. ``difference`` is the candidate minus the baseline, with its 95% interval."""

    verdict: Literal["pass", "fail", "inconclusive"]
    baseline: str
    candidate: str
    margin: float
    better: Direction
    rubric: str | None
    role: str | None
    label: str | None
    measure: str | None
    difference: float = nan
    low: float = nan
    high: float = nan
    n: int = 0
    n_against: int = 0
    notes: tuple[Note, ...] = ()
    predictor: str | None = None
    worth_ratings: float = nan
    n_compared: int = 0
    """How many of ``n`` and ``n_against`` the difference rests on."""


def gate(
    home: Home,
    *,
    baseline: str,
    candidate: str,
    rubric: str | None = None,
    measure: str | None = None,
    margin: float = 0.0,
    role: str | None = None,
    label: str | None = None,
    better: Direction | None = None,
    all_calls: bool = False,
    judge: str | None = None,
    by: str = "system_version",
    study: str | None = None,
    filters: Filters = EVERY_CALL,
    workers: int | None = None,
    client: "Client | None" = None,
    progress: Progress = no_progress,
) -> GateResult:
    """Test that a new version is not worse than an old one, for a release pipeline.

    It passes if the whole 95% interval says that the candidate is not worse by ``margin``, and fails if the
    whole interval says that it is. Otherwise it is inconclusive, as is a pass where most of the
    candidate's calls are of tasks that the baseline lacks.

    Args:
        baseline: The old version.
        candidate: The new version.
        rubric: The rubric to test.
        measure: A measure to test instead, such as ``"system_latency_median"``.
        margin: How much worse is acceptable: in points of the scale, as a share of a label, or in the
            measure's unit.
        role: Whose ratings to use. By default, the role that rated the most calls.
        label: For a rubric of labels, the one whose share is tested.
        better: ``"higher"`` or ``"lower"``. By default, higher ratings are better. It must be said for a
            label that is not plainly success.
        all_calls: As in ``compare``, like ``judge`` and ``by``.
        home, study, filters, workers, client, progress: See ``help(callgauge)``.

    Returns:
        The ``verdict``, with the difference and its interval.

    Example:
        >>> print(gate(home, baseline="v1", candidate="v2", rubric="experience", margin=0.2).verdict)
        pass
    """
    if not isfinite(margin) or margin < 0:
        raise CallgaugeError(f"The margin is how much worse the candidate may be: 0 or more, not {margin}.")
    if better not in (None, "higher", "lower"):
        raise CallgaugeError(f"What is better is 'higher' or 'lower', not {better!r}.")
    grouping = group_calls(home, by, study, filters).between(baseline, candidate)
    work = Work(workers, client, progress)
    if measure is None:
        outcome = choose_outcome(grouping, rubric, role, label)
        _check_margin(outcome, margin)
        better = better or _better_rating(grouping, outcome)
    elif rubric or role or label:
        raise CallgaugeError("A gate tests one thing: a measure, or a rubric with its role and label.")
    elif all_calls or judge:
        raise CallgaugeError("A measure is taken on all calls anyway. Leave out --all-calls and --judge.")
    else:
        refuse_unknown("measure", [measure], list(CALL_MEASURES))
        better = better or _better_way(measure)
        outcome = _measure(grouping, measure, work)
        _check_margin(outcome, margin)
    asked = baseline, candidate, margin, better, outcome.rubric, outcome.role, outcome.label, outcome.measure
    if len(rows := grouping.rows(outcome.calls)) < 2:
        n, n_against = (len(rows.get(name, ())) for name in (candidate, baseline))
        return GateResult("inconclusive", *asked, n=n, n_against=n_against, notes=(Note.NO_VALUES,))
    predictor = Predictor(grouping, judge, work) if all_calls or judge else None
    ((found,),) = differences(grouping, [outcome], baseline, predictor=predictor)
    low, high = found.estimate.interval()
    worst, best = (low, high) if better == "higher" else (-high, -low)
    strata = grouping.strata[outcome.calls]
    shared = np.isin(strata[rows[candidate]], strata[rows[baseline]]).mean()
    is_partial = bool(worst >= -margin and grouping.by != "task" and shared < 0.5)
    return GateResult(
        "pass" if worst >= -margin and not is_partial else "fail" if best < -margin else "inconclusive",
        *asked,
        difference=found.estimate.value,
        low=low,
        high=high,
        n=found.n,
        n_against=found.n_against,
        notes=found.notes + (Note.MOSTLY_OTHER_TASKS,) * is_partial,
        predictor=found.predictor,
        worth_ratings=found.worth_ratings,
        n_compared=found.n_compared,
    )


def _check_margin(outcome: Outcome, margin: float) -> None:
    """Refuse one that no version could fail, such as 5 meant as 5%."""
    is_share = outcome.measure is not None and CALL_MEASURES[outcome.measure].unit == "share"
    bounds = (0, 1) if is_share else outcome.bounds
    if bounds and margin >= (span := bounds[1] - bounds[0]):
        unit = (
            "in points of the scale"
            if outcome.rubric and not outcome.label
            else "a share, such as 0.05 for 5%"
        )
        raise CallgaugeError(f"The margin is {unit}: under {span}, not {margin:g}.")


def _better_rating(grouping: Grouping, outcome: Outcome) -> Direction:
    """Higher, unless the label is one that a worse version may well have more of."""
    if outcome.label is not None:
        rubric = grouping.selection.snapshot.study.rubric(str(outcome.rubric))
        if outcome.label not in labels_for_success(rubric):
            raise CallgaugeError(
                f"Is more of {outcome.rubric} = {outcome.label} good or bad? Say --better higher or lower."
            )
    return "higher"


def _better_way(measure: str) -> Direction:
    if (worse := CALL_MEASURES[measure].worse) is None:
        raise CallgaugeError(f"{measure} is neither good nor bad in itself. Say --better higher or lower.")
    return "lower" if worse == "higher" else "higher"


def _measure(grouping: Grouping, name: str, work: Work) -> Outcome:
    defined = {str(each.measure): each for each in measure_outcomes(grouping, work)}
    if name not in defined:
        raise CallgaugeError(f"None of these calls has a {name}. They have: {', '.join(defined) or 'none'}.")
    return defined[name]
