"""What people entered in callgauge itself. No ingest takes it away, nor what it refers to."""

import pandas as pd
import sqlalchemy as sa

from callgauge.db.tables.ratings import assignments, checks, comments, rater_exclusions, ratings
from callgauge.db.tables.studies import calls, rubrics
from callgauge.ingest.coding import OFF_THE_SCALE, codes
from callgauge.ingest.deriving.answers import SPAN
from callgauge.ingest.frames import is_among, without
from callgauge.ingest.saving.rows import read_typed
from callgauge.ingest.settings import RubricSettings
from callgauge.study.people import id_key, loose_key


class Entered:
    def __init__(self, connection: sa.Connection, study_id: int) -> None:
        def of_study(table: sa.Table) -> pd.DataFrame:
            ours = table.c.call_id.in_(sa.select(calls.c.id).where(calls.c.study_id == study_id))
            return read_typed(connection, table.select().where(ours, ~table.c.ingested))

        own = sa.select(assignments).where(assignments.c.study_id == study_id, ~assignments.c.ingested)
        self.ratings, written = of_study(ratings), of_study(comments)
        self.assignments = read_typed(connection, own)
        of_own = checks.c.assignment_id.in_(own.with_only_columns(assignments.c.id))
        checked = read_typed(connection, checks.select().where(of_own))
        self.call_ids = pd.concat(rows["call_id"] for rows in (self.ratings, written, checked)).unique()
        self.rubric_ids = pd.concat(rows["rubric_id"] for rows in (self.ratings, checked)).unique()
        self.people = set(
            pd.concat(rows["rater"] for rows in (self.ratings, written, self.assignments)).unique()
        )

    def not_overruled(self, wanted: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
        """Without the rows of ratings.csv that their rater has also answered in callgauge."""
        question = ["call_id", "rubric_id", "rater", "role", "assignment_id", *SPAN, "untimed_turn"]
        theirs = self.ratings[self.ratings["assignment_id"].isna()]
        if theirs.empty:
            return wanted
        ours, theirs = (
            rows.assign(untimed_turn=rows["turn"].where(rows["start"].isna())) for rows in (wanted, theirs)
        )
        answered = is_among(ours, theirs, question)
        if count := (~is_among(ours[answered], theirs, [*question, "code"])).sum():
            notes.append(f"{count:,} ratings have another value in the dashboard, which stands.")
        return without(wanted, answered)


def recode_entered(
    connection: sa.Connection, rubric_id: int, old: RubricSettings, new: RubricSettings
) -> None:
    """Code the entered ratings and checks of a redefined rubric afresh, from their words."""
    theirs = (ratings.c.rubric_id == rubric_id, ~ratings.c.ingested)
    answers = pd.Series(
        connection.scalars(sa.select(ratings.c.value).distinct().where(*theirs)).all(), dtype="str"
    )
    coded = pd.Series(codes(answers, new).array, answers).dropna()
    code = sa.case(coded.to_dict(), value=ratings.c.value) if len(coded) else sa.null()
    connection.execute(ratings.update().where(*theirs).values(code=code))
    otherwise_counting = sa.or_(ratings.c.excluded.is_(None), ratings.c.excluded == OFF_THE_SCALE)
    reason = sa.case((ratings.c.code.is_(None), OFF_THE_SCALE))
    connection.execute(ratings.update().where(*theirs, otherwise_counting).values(excluded=reason))
    # An expected label is stored as its position, which may have moved.
    if not old.scale and (moved := codes(pd.Series(old.labels, dtype="str"), new).dropna().to_dict()):
        own = sa.select(assignments.c.id).where(~assignments.c.ingested)
        connection.execute(
            checks.update()
            .where(checks.c.rubric_id == rubric_id, checks.c.assignment_id.in_(own))
            .values(expected=sa.case(moved, value=checks.c.expected, else_=checks.c.expected))
        )


def follow_exclusions(connection: sa.Connection, study_id: int, gone: pd.Series, come: pd.Series) -> None:
    """An exclusion stays with its rater when the files come to spell them otherwise.

    ``gone`` and ``come`` are the raters of the ratings that were taken away and put in.
    """
    ours = rater_exclusions.c.study_id == study_id
    in_study = ratings.c.rubric_id.in_(sa.select(rubrics.c.id).where(rubrics.c.study_id == study_id))
    for rater in connection.scalars(sa.select(rater_exclusions.c.rater).distinct().where(ours)).all():
        keys = (id_key, loose_key) if (gone == rater).any() else (id_key,)
        heirs = [
            other for key in keys for other in come.unique() if other != rater and key(other) == key(rater)
        ]
        if heirs and not connection.scalar(sa.select(sa.exists().where(in_study, ratings.c.rater == rater))):
            connection.execute(
                rater_exclusions.update().where(ours).filter_by(rater=rater).values(rater=heirs[0])
            )
