"""Predicted ratings for all calls, from an automatic judge or from ``auto`` fitted on other callers."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import sqlalchemy as sa

from callgauge.db.columns import read_columns
from callgauge.db.tables.studies import calls, recordings, turns
from callgauge.decisions.groups import Grouping
from callgauge.decisions.outcomes import Outcome, Work
from callgauge.ratings.grouped import group_means
from callgauge.ratings.judging import read_scores
from callgauge.study.filters import refuse_unknown
from callgauge_workers.errors import CallgaugeError

if TYPE_CHECKING:
    from callgauge.decisions.cross_fitting import CrossFitter

AUTO = "auto"


@dataclass(frozen=True)
class Predictions:
    predictor: str
    """``auto``, or the judge's name."""
    values: np.ndarray
    """For each of the snapshot's calls, or NaN."""
    facts: list[np.ndarray]
    """What else is known of each call, by which to tell whether the rated ones are a random sample."""


@dataclass
class Predictor:
    """Uses the named ``judge``, or else ``auto``, or where that has nothing to read, any judge."""

    grouping: Grouping
    judge: str | None
    work: Work

    def __post_init__(self) -> None:
        known = sorted({name for scores in self._scores.values() for name in scores["rater"].unique()})
        if self.judge is not None:
            refuse_unknown("judge", [self.judge], known)
        elif not known and not self._auto.has_inputs:
            raise CallgaugeError(
                "Unrated calls help only if something predicts their ratings, and these have no recordings, "
                "turns, transcripts, attributes or judge's scores. Add some, or leave out --all-calls."
            )

    def predict(self, outcome: Outcome) -> Predictions | None:
        """None for a measure, where no call is unrated, and where nothing predicts this rubric."""
        size, wanted = (
            len(self.grouping.groups),
            self.grouping.selection.chosen & (self.grouping.groups.codes >= 0),
        )
        if outcome.rubric is None or np.bincount(outcome.calls, minlength=size)[wanted].all():
            return None
        if self.judge is None and self._auto.has_inputs:
            return Predictions(AUTO, self._auto.predict(outcome), self._facts)
        scores = self._scores[outcome.rubric]
        judge = self.judge or next(iter(scores["rater"].mode()), "")
        if (scores := scores[scores["rater"] == judge]).empty:
            return None
        values = scores["score"].to_numpy()
        if outcome.label is not None:
            values = values == self.grouping.selection.snapshot.study.rubric(outcome.rubric).labels.index(
                outcome.label
            )
        return Predictions(judge, group_means(scores["call"].to_numpy(), values, size), self._facts)

    @cached_property
    def _auto(self) -> "CrossFitter":
        # Imported here, since it loads the learners, which a judge can do without.
        from callgauge.decisions.cross_fitting import CrossFitter

        return CrossFitter(self.grouping, self.work)

    @cached_property
    def _scores(self) -> dict[str, pd.DataFrame]:
        selection = self.grouping.selection
        with self.grouping.home.reading() as connection:
            return {
                each.name: read_scores(connection, selection, each)
                for each in selection.snapshot.study.rubrics
            }

    @cached_property
    def _facts(self) -> list[np.ndarray]:
        """Each call's place in time, and its length."""
        snapshot = self.grouping.selection.snapshot
        given = sa.select(sa.func.count()).where(turns.c.call_id == calls.c.id)
        length = sa.func.coalesce(recordings.c.duration, sa.cast(given.scalar_subquery(), sa.Float))
        query = (
            sa.select(calls.c.id, sa.cast(calls.c.started_at, sa.Text).label("time"), length.label("length"))
            .outerjoin_from(calls, recordings, recordings.c.id == calls.c.recording_id)
            .where(calls.c.study_id == snapshot.study.id)
        )
        with self.grouping.home.reading() as connection:
            known = read_columns(connection, query).set_index("id").reindex(snapshot.call_ids)
        return [known[name].rank().to_numpy(float) for name in ("time", "length")]
