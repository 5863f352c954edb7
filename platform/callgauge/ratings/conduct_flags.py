"""What a rater's assignments give away: failed checks, haste, or one recording handed in twice."""

import numpy as np
import pandas as pd
import sqlalchemy as sa

from callgauge.db.columns import read_columns
from callgauge.db.tables.ratings import assignments, attention_checks, checks, ratings
from callgauge.db.tables.studies import calls, recordings
from callgauge.ratings.snapshot import Snapshot

_HANDED_IN = ("submitted", "approved", "rejected")
_FAILED_CHECKS_SHARE = 0.25
_SHARE_OF_USUAL_TIME = 0.4
_FEWEST_TIMED_ASSIGNMENTS = 5


def check_results(connection: sa.Connection, snapshot: Snapshot) -> pd.DataFrame:
    """The ``checks`` that each rater answered, the ``checks_failed``, and the flag.

    A careful rater may misjudge a gold item now and then, but fails no attention question or completion code.
    """
    answers = read_columns(
        connection,
        sa.select(checks.c.id, ratings.c.rater, ratings.c.code, checks.c.expected, checks.c.tolerance)
        .select_from(checks)
        .join(ratings, ratings.c.assignment_id == checks.c.assignment_id)
        # The sums keep the database on the assignment's few ratings: a gold call may have many thousands.
        .where(ratings.c.call_id + 0 == checks.c.call_id, ratings.c.rubric_id + 0 == checks.c.rubric_id)
        .where(checks.c.rubric_id.in_([rubric.id for rubric in snapshot.study.rubrics])),
    )
    answers["passed"] = (answers["code"] - answers["expected"]).abs() <= answers["tolerance"]
    failed = ~answers.groupby(["rater", "id"])["passed"].all()
    table = (
        failed.groupby("rater").agg(checks="size", checks_failed="sum").reindex(snapshot.raters, fill_value=0)
    )
    plain = _attention_results(connection, snapshot)
    misses_items = table["checks_failed"] > _FAILED_CHECKS_SHARE * table["checks"]
    return (table + plain).assign(failed_checks=misses_items | (plain["checks_failed"] > 0))


def _attention_results(connection: sa.Connection, snapshot: Snapshot) -> pd.DataFrame:
    failed = sa.case((attention_checks.c.passed, 0), else_=1).label("failed")
    answers = read_columns(
        connection,
        sa.select(assignments.c.rater, failed)
        .join_from(attention_checks, assignments)
        .where(assignments.c.study_id == snapshot.study.id, assignments.c.status.in_(_HANDED_IN)),
    )
    counts = answers.groupby("rater")["failed"].agg(checks="size", checks_failed="sum")
    return counts.reindex(snapshot.raters, fill_value=0).astype(int)


def working_times(connection: sa.Connection, snapshot: Snapshot) -> pd.DataFrame:
    """Each rater's ``assignments``, how many were ``rejected``, their ``relative_time``, and the flag.

    The relative time is the median of the rater's times, each as a share of its batch's median rater's.
    """
    rejected = sa.case((assignments.c.status == "rejected", 1), else_=0).label("rejected")
    work = read_columns(
        connection,
        sa.select(assignments.c.rater, assignments.c.batch_id, assignments.c.work_seconds, rejected).where(
            assignments.c.study_id == snapshot.study.id,
            assignments.c.status.in_(_HANDED_IN),
        ),
    )
    # Each rater counts once: a few who queue many assignments have long times, and would set the norm.
    by_batch = work.groupby(["batch_id", "rater"])["work_seconds"].median().groupby("batch_id").median()
    timed = work.groupby("batch_id")["work_seconds"].transform("count")
    usual = work["batch_id"].map(by_batch).where(timed >= _FEWEST_TIMED_ASSIGNMENTS)
    work["relative"] = work["work_seconds"] / usual.where(usual > 0)
    table = (
        work.groupby("rater", sort=False)
        .agg(
            assignments=("rejected", "size"),
            rejected=("rejected", "sum"),
            relative_time=("relative", "median"),
        )
        .reindex(snapshot.raters)
        .fillna({"assignments": 0, "rejected": 0})
        .astype({"assignments": int, "rejected": int})
    )
    return table.assign(too_fast=table["relative_time"] < _SHARE_OF_USUAL_TIME)


def repeated_recordings(connection: sa.Connection, snapshot: Snapshot) -> pd.DataFrame:
    """How many of the calls that each rater handed in as their caller are not unique, and the flag.

    Either another call has the same file, or the same call came in twice. Nothing tells who copied whom.
    """
    repeated = np.zeros(len(snapshot.call_ids), bool)
    for file in (calls.c.recording_id, calls.c.video_id):
        # Over all studies, which the file's index answers alone.
        twice = sa.select(file).where(file.is_not(None)).group_by(file).having(sa.func.count() > 1)
        # Two empty files are alike too, through nobody's fault.
        sound = sa.select(recordings.c.id).where(recordings.c.id.in_(twice), recordings.c.problem.is_(None))
        sharing = read_columns(connection, sa.select(calls.c.id, file).where(file.in_(sound)))
        in_study = sharing[sharing["id"].isin(snapshot.call_ids)]
        repeated |= snapshot.call_ids.isin(in_study["id"][in_study[file.name].duplicated(keep=False)])
    by_callers = [panel for panel in snapshot.panels if panel.role == "caller"]
    for panel in by_callers:
        repeated[panel.calls[np.bincount(panel.items)[panel.items] > 1]] = True
    times = snapshot.calls_of_raters(panel.only(repeated[panel.calls]) for panel in by_callers)
    return pd.DataFrame({"repeated_recordings": times, "repeated_recording": times > 0}, snapshot.raters)
