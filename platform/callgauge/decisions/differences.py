"""The difference between two groups of calls on one outcome."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cache

import numpy as np
import pandas as pd

from callgauge.decisions.groups import Grouping, pairs_of
from callgauge.decisions.outcomes import Outcome, by_shared_rows
from callgauge.decisions.predictors import Predictions, Predictor
from callgauge.ratings.contrasts import Contrast
from callgauge.ratings.intervals import Estimate
from callgauge.ratings.powered import AllCalls, estimate_powered, looks_random


class Note(StrEnum):
    """Why a difference has no interval, or needs care."""

    NO_VALUES = "no_values"
    NO_SHARED_TASK = "no_shared_task"
    TOO_FEW_CALLERS = "too_few_callers"
    TOO_FEW_RATERS = "too_few_raters"
    RATED_CALLS_ONLY = "rated_calls_only"
    NOT_RANDOM = "not_a_random_sample"
    MOSTLY_OTHER_TASKS = "mostly_other_tasks"
    """Only from a gate."""


NOTES = {
    Note.NO_VALUES: "No call on one of the sides has this rating or measure.",
    Note.NO_SHARED_TASK: "The groups share no task, so a gap between them may be the tasks' alone.",
    Note.TOO_FEW_CALLERS: "One side has a single caller, so a gap may be that person's alone.",
    Note.TOO_FEW_RATERS: "One side has a single rater of its own, so a gap may be that person's alone.",
    Note.RATED_CALLS_ONLY: (
        "No unrated call has a predicted rating, or fewer than 10 rated calls on one side have."
    ),
    Note.NOT_RANDOM: (
        "The rated calls differ from the others in date, length or predicted rating, so they may not "
        "speak for all calls, with or without predictions. Have a random sample rated."
    ),
    Note.MOSTLY_OTHER_TASKS: (
        "Most of the candidate's calls are of tasks that the baseline lacks, so the rest cannot pass it. "
        "Mend any blank or misspelt tasks, or name the tasks to test with --task."
    ),
}


@dataclass(frozen=True)
class Difference:
    """``group`` less ``against``. The counts and means are raw, and the estimate is adjusted."""

    group: str
    against: str
    n: int
    n_against: int
    callers: int
    callers_against: int
    mean: float
    mean_against: float
    estimate: Estimate
    n_compared: int
    """The rows of both sides that the estimate rests on."""
    within: tuple[str, ...] = ()
    """What was held equal, of task, system_version, rater and caller."""
    notes: tuple[Note, ...] = ()
    predictor: str | None = None
    """What predicted the unrated calls' ratings, if they were used."""
    unrated_calls: int = 0
    worth_ratings: float = np.nan
    """How many ratings of these calls would alone be as precise. There are ``n_compared``."""


class Pair:
    """Two groups' rows of an outcome, ready to compare on it and on any other with the same rows."""

    def __init__(
        self,
        grouping: Grouping,
        outcome: Outcome,
        rows: dict[str, np.ndarray],
        against: str,
        group: str,
        across_tasks: bool = False,
    ) -> None:
        self.grouping, self.group, self.against = grouping, group, against
        self._sides = rows[group], rows[against]
        self._callers = [len(pd.unique(grouping.callers[outcome.calls[at]])) for at in self._sides]
        both = np.concatenate(self._sides)
        side = np.arange(len(both)) < len(rows[group])
        self.strata = grouping.strata * (not across_tasks)
        """Each call's."""
        shared = _in_shared_strata(self.strata[outcome.calls[both]], side)
        if grouping.by == "task" and not shared.any():
            # A task that only one version offers is still that hard, with that version.
            self.strata, shared = np.zeros_like(self.strata), ~shared
        self.rows, self.calls = both[shared], outcome.calls[both[shared]]
        self.contrast: Contrast | None = None
        self._within: tuple[str, ...] = ()
        self._notes: tuple[Note, ...] = (Note.NO_SHARED_TASK,)
        if shared.any():
            raters = None if outcome.raters is None else outcome.raters[self.rows]
            self.contrast = Contrast(
                side[shared], self.strata[self.calls], grouping.callers[self.calls], raters
            )
            held = [grouping.within] if self.strata[self.calls].any() else []
            self._within = (*held, *list(self.contrast.controls)[1:])
            lacking = {"caller": (Note.TOO_FEW_CALLERS,), "rater": (Note.TOO_FEW_RATERS,)}
            self._notes = lacking.get(self.contrast.too_few or "", ())

    def difference(self, outcome: Outcome) -> Difference:
        estimate = Estimate(np.nan)
        if self.contrast:
            estimate = self.contrast.estimate(outcome.values[self.rows], outcome.step)
        this, other = (outcome.values[at] for at in self._sides)
        return Difference(
            self.group,
            self.against,
            n=len(this),
            n_against=len(other),
            callers=self._callers[0],
            callers_against=self._callers[1],
            mean=this.mean(),
            mean_against=other.mean(),
            estimate=estimate.as_difference_within(outcome.bounds),
            n_compared=int(self.contrast.compared.sum()) if self.contrast else 0,
            within=self._within,
            notes=self._notes or (Note.TOO_FEW_CALLERS,) * bool(np.isnan(estimate.error)),
        )

    def with_all_calls(self, outcome: Outcome, predictions: Predictions | None) -> Difference:
        """The difference, sharpened by the unrated calls."""
        plain = self.difference(outcome)
        if outcome.rubric is None or self.contrast is None or plain.notes:
            return plain
        if predictions is None:
            return replace(plain, notes=(Note.RATED_CALLS_ONLY,))
        groups, chosen = self.grouping.groups, self.grouping.selection.chosen
        at = np.flatnonzero(
            chosen & groups.isin([self.group, self.against]) & np.isin(self.strata, self.strata[self.calls])
        )
        calls = AllCalls(
            groups[at] == self.group, self.strata[at], self.grouping.callers[at], predictions.values[at]
        )
        rated = np.searchsorted(at, self.calls)
        notes = (
            () if looks_random(rated, calls, [fact[at] for fact in predictions.facts]) else (Note.NOT_RANDOM,)
        )
        powered = estimate_powered(self.contrast, outcome.values[self.rows], rated, calls, outcome.step)
        if powered is None:
            return replace(plain, notes=(Note.RATED_CALLS_ONLY, *notes))
        return replace(
            plain,
            estimate=powered.as_difference_within(outcome.bounds),
            notes=notes,
            predictor=predictions.predictor,
            unrated_calls=int(np.isfinite(np.delete(calls.predictions, rated)).sum()),
            worth_ratings=plain.n_compared * powered.worth,
        )


class Pairs:
    """Makes each ``Pair`` once, for many outcomes that are compared between the same two groups."""

    def __init__(self, grouping: Grouping, against: str, group: str) -> None:
        self._grouping, self._names = grouping, (against, group)
        self._made: dict[tuple[bytes, bytes], Pair | None] = {}

    def of(self, outcome: Outcome) -> Pair | None:
        """None if a side lacks the outcome."""
        if (key := outcome.rows_key) not in self._made:
            rows = self._grouping.rows(outcome.calls)
            has_both = all(name in rows for name in self._names)
            self._made[key] = Pair(self._grouping, outcome, rows, *self._names) if has_both else None
        return self._made[key]

    def differences(self, outcomes: Iterable[Outcome]) -> list[tuple[Outcome, Difference]]:
        """Of those that both sides have."""
        return [(each, pair.difference(each)) for each in outcomes if (pair := self.of(each))]


def differences(
    grouping: Grouping,
    outcomes: list[Outcome],
    against: str | None,
    across_tasks: bool = False,
    predictor: Predictor | None = None,
) -> list[list[Difference]]:
    """For each outcome, those of the pairs of groups that have it; see ``pairs_of``."""
    found: list[list[Difference]] = [[] for _ in outcomes]
    for alike in by_shared_rows(outcomes):
        first = next(iter(alike.values()))
        rows = grouping.rows(first.calls)
        predict = cache(lambda at: predictor.predict(outcomes[at]) if predictor else None)
        for other, group in pairs_of(list(rows), against):
            pair = Pair(grouping, first, rows, other, group, across_tasks)
            for at, outcome in alike.items():
                found[at].append(
                    pair.with_all_calls(outcome, predict(at)) if predictor else pair.difference(outcome)
                )
    return found


def _in_shared_strata(strata: np.ndarray, side: np.ndarray) -> np.ndarray:
    on_side = np.bincount(strata, side)
    return ((on_side > 0) & (on_side < np.bincount(strata)))[strata]
