"""What differs between two groups of calls, and how much of the gap in their ratings goes with it.

It finds association, not cause.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from callgauge.decisions.comparison import difference_table
from callgauge.decisions.differences import Difference, Pairs
from callgauge.decisions.examples import Example, find_examples
from callgauge.decisions.groups import Grouping, group_calls
from callgauge.decisions.outcomes import (
    Outcome,
    Work,
    choose_outcome,
    measure_outcomes,
    rating_outcomes,
)
from callgauge.decisions.traits import Trait, measure_trait, read_turns, state_traits
from callgauge.features.measure_names import Unit
from callgauge.home import Home
from callgauge.progress import Progress, no_progress
from callgauge.ratings.intervals import Estimate
from callgauge.results.significance import SIGNIFICANCE, holm
from callgauge.study.filters import EVERY_CALL, Filters

if TYPE_CHECKING:
    from distributed import Client

# Most faults also make a call longer. Where both go with about as much of the gap, the fault is of more use.
_WEIGHT_OF_LENGTH = 0.75


@dataclass(frozen=True)
class Finding:
    """A measure, the visits to a dialog state, or a measure in one state, that clearly differs."""

    title: str
    measure: str | None
    dialog_state: str | None
    unit: Unit
    mean: float
    mean_against: float
    difference: float
    """The candidate less the baseline, as ``compare`` gives it."""
    low: float
    high: float
    slope: float
    """How the rating changes with one more of it, among calls of one group."""
    gap_part: float
    """The difference in the rating that goes with ``difference``. Those of findings overlap."""
    gap_share: float
    """That, as a share of the gap. NaN unless the gap is clear."""
    goes_with_ratings: bool
    """Whether the slope is clear."""
    examples: tuple[Example, ...]


@dataclass(frozen=True)
class Explanation:
    """What differs between two versions, and how it goes with their ratings."""

    baseline: str
    candidate: str
    gap: pd.DataFrame
    """The rubric's row of ``compare``. It is empty if a side has no ratings."""
    findings: tuple[Finding, ...]
    """First those that go with the ratings, by their part of the gap; then the rest, the plainest first."""
    tested: int
    """How many measures and dialog states were looked at, which the findings allow for."""


def explain(
    home: Home,
    *,
    baseline: str,
    candidate: str,
    rubric: str | None = None,
    role: str | None = None,
    label: str | None = None,
    by: str = "system_version",
    study: str | None = None,
    filters: Filters = EVERY_CALL,
    workers: int | None = None,
    client: "Client | None" = None,
    progress: Progress = no_progress,
) -> Explanation:
    """Find the measures and dialog states in which two versions differ.

    They are ranked by how much of the gap in ratings goes with them, and are found without ratings too. If
    nothing truly differs, about one study in 20 still has a finding.

    Args:
        baseline: The old version.
        candidate: The new version.
        rubric: By default, the scale on which the two differ most clearly.
        role: As in ``gate``, like ``label`` and ``by``.
        home, study, filters, workers, client, progress: See ``help(callgauge)``.

    Returns:
        The gap in ratings, and the ``findings`` with example turns.

    Example:
        >>> len(explain(home, baseline="v1", candidate="v2").findings) > 0
        True
    """
    grouping = group_calls(home, by, study, filters).between(baseline, candidate)
    return explain_between(
        grouping, baseline, candidate, rubric, role, label, Work(workers, client, progress)
    )


def explain_between(
    grouping: Grouping,
    baseline: str,
    candidate: str,
    rubric: str | None,
    role: str | None,
    label: str | None,
    work: Work,
) -> Explanation:
    """``explain``, of a grouping that holds only those two."""
    pairs = Pairs(grouping, baseline, candidate)
    if rubric is None and label is None:
        rubric, label = _plainest_gap(grouping, pairs, role)
    rated = choose_outcome(grouping, rubric, role, label) if rubric or label else None
    gap = difference_table(pairs.differences([rated] if rated else []))
    measures = _tested(pairs, map(measure_trait, measure_outcomes(grouping, work)))
    may_differ = [trait for trait, each in measures if each.estimate.p_value() < SIGNIFICANCE]
    turns = read_turns(grouping, may_differ, work)
    tested = [measures, _tested(pairs, state_traits(turns))]
    # Each kind has its own share of the risk, so that a host of states cannot drown the few measures.
    risk = SIGNIFICANCE / max(sum(map(bool, tested)), 1)
    differing = [each for of_kind in tested for each in _differing(pairs, of_kind, risk)]
    links = [_link(pairs, rated, trait.outcome.of_calls(len(grouping.groups))) for trait, _ in differing]
    linked = holm(np.nan_to_num([slope.p_value() for slope, _ in links], nan=1)) < SIGNIFICANCE
    whole = next(iter(gap["difference"]), np.nan)
    ranked = []
    for (trait, found), (slope, reach), is_linked in zip(differing, links, linked, strict=True):
        estimate = found.estimate
        part = estimate.value * slope.value * reach
        has_more = (estimate.value > 0) != (trait.measure.worse == "lower")
        finding = Finding(
            trait.measure.title,
            trait.outcome.measure,
            trait.dialog_state,
            trait.measure.unit,
            found.mean,
            found.mean_against,
            estimate.value,
            *estimate.interval(),
            slope=slope.value,
            gap_part=part,
            gap_share=part / whole if gap["clear"].any() else np.nan,
            goes_with_ratings=bool(is_linked),
            examples=find_examples(grouping, trait, candidate if has_more else baseline, turns),
        )
        along = part * np.sign(whole) if gap["clear"].any() else abs(part)
        weight = _WEIGHT_OF_LENGTH if trait.measure.worse is None and trait.dialog_state is None else 1
        ranked.append(
            ((0, -weight * along) if is_linked and along > 0 else (1, -weight * _clarity(estimate)), finding)
        )
    findings = tuple(finding for _, finding in sorted(ranked, key=lambda each: each[0]))
    return Explanation(baseline, candidate, gap, findings, sum(map(len, tested)))


def _clarity(estimate: Estimate) -> float:
    """How many standard errors it lies from 0."""
    return float(np.nan_to_num(abs(estimate.value) / np.maximum(estimate.error, 1e-9)))


def _plainest_gap(grouping: Grouping, pairs: Pairs, role: str | None) -> tuple[str | None, str | None]:
    """Its rubric and label, if anything is rated."""
    outcomes = [each for each in rating_outcomes(grouping.selection) if role in (None, each.role)]
    outcomes = [each for each in outcomes if each.label is None] or outcomes
    clarities = [(_clarity(each.estimate), outcome) for outcome, each in pairs.differences(outcomes)]
    if not clarities:
        return None, None
    best = max(clarities, key=lambda each: round(each[0], 6))[1]
    return best.rubric, best.label


def _tested(pairs: Pairs, traits: Iterable[Trait]) -> list[tuple[Trait, Difference]]:
    found = [(trait, pair.difference(trait.outcome)) for trait in traits if (pair := pairs.of(trait.outcome))]
    return [(trait, each) for trait, each in found if np.isfinite(each.estimate.error)]


def _differing(
    pairs: Pairs, tested: list[tuple[Trait, Difference]], risk: float
) -> Iterator[tuple[Trait, Difference]]:
    p_values = holm(np.array([each.estimate.p_value() for _, each in tested]))
    for (trait, difference), p_value in zip(tested, p_values, strict=True):
        if p_value >= risk:
            continue
        if trait.beyond_other_states is None:
            yield trait, difference
        # A system that is slow everywhere is slow in each state, which says nothing of the state.
        elif pair := pairs.of(trait.beyond_other_states):
            estimate = pair.difference(trait.beyond_other_states).estimate
            if estimate.p_value() < risk / len(tested) and estimate.value * difference.estimate.value > 0:
                yield trait, difference


def _link(pairs: Pairs, rated: Outcome | None, of_call: np.ndarray) -> tuple[Estimate, float]:
    """The slope of the ratings on a trait, and the share of the ratings whose call has the trait at all."""
    if rated is not None:
        known = rated.only(np.isfinite(of_call[rated.calls]))
        if (pair := pairs.of(known)) and pair.contrast:
            slope = pair.contrast.slope(known.values[pair.rows], of_call[pair.calls])
            return slope, len(known.calls) / len(rated.calls)
    return Estimate(np.nan), 0.0
