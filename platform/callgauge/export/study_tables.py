"""The tables of what was ingested and rated. Columns are named as in a study folder."""

from collections.abc import Callable
from functools import cache, partial

import pandas as pd
import sqlalchemy as sa

from callgauge.db.tables.ingests import ingests, withdrawn_ratings
from callgauge.db.tables.ratings import (
    assignments,
    attention_checks,
    checks,
    comments,
    rater_exclusions,
    ratings,
)
from callgauge.db.tables.studies import batches, calls, recordings, rubrics, turns
from callgauge.export.detected_turns import with_detected
from callgauge.export.source import Source, Table
from callgauge.ratings.raters import rater_quality
from callgauge.study.counted import accepted
from callgauge.study.people import is_id_column


def study_tables(source: Source) -> dict[str, Table]:
    readers: tuple[Callable[[Source], pd.DataFrame], ...]
    readers = (_calls, _turns, _rubrics, _ratings, _assignments, _checks, _raters, _exclusions)
    readers += (_comments, _attention_checks, _withdrawn_ratings)
    return {read.__name__.removeprefix("_"): partial(read, source) for read in readers}


def _calls(source: Source) -> pd.DataFrame:
    query = (
        sa.select(calls.c.id.label("call_id"), calls.c.id.label("caller_id"))
        .add_columns(calls.c.task, calls.c.system_version, calls.c.started_at, batches.c.name.label("batch"))
        .add_columns(calls.c.recording_name.label("recording"), calls.c.video_name.label("video"))
        .add_columns(calls.c.caller_channel, recordings.c.duration.label("seconds"))
        .add_columns(calls.c.language, calls.c.transcript, calls.c.extra)
        .outerjoin_from(calls, batches, calls.c.batch_id == batches.c.id)
        .outerjoin(recordings, calls.c.recording_id == recordings.c.id)
        .where(calls.c.study_id == source.study.id)
        .order_by(calls.c.id)
    )
    frame = source.read(query, text=("task", "system_version", "batch", "transcript"))
    callers = list(map(source.callers.get, frame["caller_id"]))
    frame["caller_id"] = pd.Series(callers, dtype="str")
    for column in ("recording", "video"):
        names = zip(frame[column].fillna(""), callers, strict=True)
        safe = [source.safe_name(name, caller) or None for name, caller in names]
        frame[column] = pd.Series(safe, dtype="str")
    return source.pseudonyms.in_frame(_with_extras(source, frame, callers), people=["caller_id"])


def _turns(source: Source) -> pd.DataFrame:
    query = (
        sa.select(turns.c.call_id, turns.c.number.label("turn"), calls.c.id.label("caller"))
        .add_columns(*turns.c["speaker", "start", "end"], sa.literal("given").label("origin"))
        .add_columns(*turns.c["transcript", "heard", "dialog_state"])
        .add_columns(turns.c.needs_understanding, turns.c.extra)
        .join_from(turns, calls)
        .where(calls.c.study_id == source.study.id)
        .order_by(turns.c.call_id, turns.c.number)
    )
    frame = source.read(query, text=("transcript", "heard", "dialog_state"))
    frame = with_detected(source, frame)
    return _with_extras(source, frame, list(map(source.callers.get, frame.pop("caller"))))


def _with_extras(source: Source, frame: pd.DataFrame, callers: list[str | None]) -> pd.DataFrame:
    """Spread the further columns that the user's file had."""

    holds_ids = cache(is_id_column)

    def safe(name: str, value: object, caller: str | None) -> object:
        if holds_ids(name):
            return source.pseudonyms.of(str(value))
        return source.safe_name(value, caller) if isinstance(value, str) else value

    rows = [
        {name: safe(name, value, caller) for name, value in extra.items()} if isinstance(extra, dict) else {}
        for extra, caller in zip(frame.pop("extra"), callers, strict=True)
    ]
    for name, values in pd.DataFrame(rows).convert_dtypes().items():
        heading = source.pseudonyms.in_text(name)
        while heading in frame:
            heading = f"extra_{heading}"
        # Parquet has no column of numbers and words mixed.
        frame[heading] = values.astype("str") if values.dtype == object else values
    return frame


def _rubrics(source: Source) -> pd.DataFrame:
    rows = [
        (rubric.name, rubric.low, rubric.high, "|".join(rubric.labels) or None, rubric.question)
        for rubric in source.study.rubrics
    ]
    frame = pd.DataFrame(rows, columns=["rubric", "low", "high", "labels", "question"])
    return frame.astype({"low": "Int64", "high": "Int64"})


def _ratings(source: Source) -> pd.DataFrame:
    reason = sa.case(
        (accepted(source.study.id), None), else_=sa.func.coalesce(ratings.c.excluded, "rater excluded")
    )
    query = (
        sa.select(ratings.c.call_id, ratings.c.rater.label("rater_id"), ratings.c.role)
        .add_columns(rubrics.c.name.label("rubric"), *ratings.c["value", "code", "speaker", "start", "end"])
        .add_columns(ratings.c.turn, ratings.c.score)
        .add_columns(assignments.c.name.label("assignment"), sa.cast(reason, sa.Text).label("excluded"))
        .join_from(ratings, rubrics)
        .outerjoin(assignments, ratings.c.assignment_id == assignments.c.id)
        .where(rubrics.c.study_id == source.study.id)
        .order_by(ratings.c.id)
    )
    frame = source.read(query, people=["rater_id"])
    # Only what is off the scale is free text. The rest are the rubric's own words.
    stray = frame["code"].isna()
    frame.loc[stray, "value"] = frame.loc[stray, "value"].map(source.pseudonyms.in_text)
    return with_assignment_names(source, frame)


def _assignments(source: Source) -> pd.DataFrame:
    query = (
        sa.select(assignments.c.name.label("assignment"), batches.c.name.label("batch"))
        .add_columns(assignments.c.rater.label("rater_id"))
        .add_columns(*assignments.c["status", "submitted_at", "decided_at", "work_seconds"])
        .join_from(assignments, batches)
        .where(assignments.c.study_id == source.study.id)
        .order_by(assignments.c.id)
    )
    if source.filters.conditions():
        query = query.where(assignments.c.id.in_(_of_chosen_calls(source, ratings.c.assignment_id)))
    return with_assignment_names(source, source.read(query, people=["rater_id"], text=["batch"]))


def _of_chosen_calls(source: Source, column: sa.Column) -> sa.Select:
    return sa.select(column).join_from(ratings, calls).where(source.chosen)


def _checks(source: Source) -> pd.DataFrame:
    query = (
        sa.select(assignments.c.name.label("assignment"), checks.c.call_id, rubrics.c.name.label("rubric"))
        .add_columns(checks.c.expected, checks.c.tolerance)
        .join_from(checks, assignments)
        .join(rubrics, checks.c.rubric_id == rubrics.c.id)
        .where(assignments.c.study_id == source.study.id)
        .order_by(checks.c.id)
    )
    return with_assignment_names(source, source.read(query))


def _comments(source: Source) -> pd.DataFrame:
    query = (
        sa.select(comments.c.call_id, comments.c.rater.label("rater_id"), comments.c.role)
        .add_columns(assignments.c.name.label("assignment"), comments.c.question, comments.c.text)
        .join_from(comments, calls)
        .outerjoin(assignments, comments.c.assignment_id == assignments.c.id)
        .where(calls.c.study_id == source.study.id)
        .order_by(comments.c.id)
    )
    return with_assignment_names(source, source.read(query, people=["rater_id"], text=["question", "text"]))


def _attention_checks(source: Source) -> pd.DataFrame:
    query = (
        sa.select(assignments.c.name.label("assignment"), *attention_checks.c["question", "passed"])
        .join_from(attention_checks, assignments)
        .where(assignments.c.study_id == source.study.id)
        .order_by(attention_checks.c.id)
    )
    if source.filters.conditions():
        query = query.where(assignments.c.id.in_(_of_chosen_calls(source, ratings.c.assignment_id)))
    return with_assignment_names(source, source.read(query, text=["question"]))


def _withdrawn_ratings(source: Source) -> pd.DataFrame:
    log = withdrawn_ratings.c
    query = (
        sa.select(log.ingest_id.label("ingest"), log.call, log.rater.label("rater_id"))
        .add_columns(*log["role", "rubric", "value", "replaced_by", "turn", "start", "end"], calls.c.id)
        .join_from(withdrawn_ratings, ingests)
        .outerjoin(calls, (calls.c.name == log.call) & (calls.c.study_id == ingests.c.study_id))
        .where(
            ingests.c.study_id == source.study.id, *([source.chosen] if source.filters.conditions() else [])
        )
        .order_by(log.id)
    )
    frame = source.read(query, people=["rater_id"], text=["value", "replaced_by"])
    # The name of a call that has gone may hold the id of a caller who is no longer known.
    gone = frame["call"].map(partial(source.pseudonyms.of, kind="call"))
    frame["call"] = frame.pop("id").map(source.call_names).astype("str").fillna(gone)
    return frame.rename(columns={"call": "call_id"})


def with_assignment_names(source: Source, frame: pd.DataFrame) -> pd.DataFrame:
    """An assignment's id leads the marketplace straight to its worker, and may be made of the worker's id."""
    names = {name: source.pseudonyms.of(name, "assignment") for name in frame["assignment"].dropna().unique()}
    return frame.assign(assignment=frame["assignment"].map(names).astype("str"))


def _raters(source: Source) -> pd.DataFrame:
    frame = rater_quality(source.home, study=source.study.name, filters=source.filters).rename(
        columns={"rater": "rater_id"}
    )
    frame["flags"] = frame["flags"].map("|".join).astype("str")
    frame = source.pseudonyms.in_frame(frame, people=["rater_id"], text=["exclusion_reason"])
    # The order of the real ids would give some of them away.
    return frame.sort_values("rater_id", ignore_index=True)


def _exclusions(source: Source) -> pd.DataFrame:
    query = (
        sa.select(rater_exclusions.c.rater.label("rater_id"))
        .add_columns(*rater_exclusions.c["reason", "excluded_at", "restored_at"])
        .where(rater_exclusions.c.study_id == source.study.id)
        .order_by(rater_exclusions.c.id)
    )
    if source.filters.conditions():
        query = query.where(rater_exclusions.c.rater.in_(_of_chosen_calls(source, ratings.c.rater)))
    return source.read(query, people=["rater_id"], text=["reason"])
