"""Finds the rows that are a person's, and deletes them. Only lasting columns are named, for backups' sake."""

from dataclasses import dataclass

import sqlalchemy as sa

from callgauge.db.frames import chunks
from callgauge.db.tables.ratings import assignments, rater_exclusions, ratings
from callgauge.db.tables.studies import calls, recordings, studies
from callgauge.privacy.deleting import delete_calls
from callgauge.study.mentions import Mentions, is_distinctive


@dataclass(frozen=True)
class Traces:
    ratings: sa.ColumnElement[bool]
    assignments: sa.ColumnElement[bool]
    exclusions: sa.ColumnElement[bool]
    calls: dict[int, tuple[str, str]]
    """The study and name of each call that they made, by its id."""
    recordings: dict[int, str]
    """The SHA-256 of each of those calls' recordings, by its id."""


def find_traces(connection: sa.Connection, person: str, study: str | None) -> Traces:
    scope = sa.select(studies.c.id).where(sa.true() if study is None else studies.c.name == study)

    def names_them(column: sa.Column[str]) -> sa.ColumnElement[bool]:
        # Compared here, since SQLite knows the letter case of ASCII only.
        spellings = connection.scalars(sa.select(column).distinct())
        return column.in_([each for each in spellings if each and each.lower() == person.lower()])

    in_scope = calls.c.study_id.in_(scope)
    their_ratings = names_them(ratings.c.rater) & ratings.c.call_id.in_(sa.select(calls.c.id).where(in_scope))
    rated_as_caller = calls.c.id.in_(
        sa.select(ratings.c.call_id).where(their_ratings, ratings.c.role == "caller")
    )
    claimed = names_them(calls.c.caller) | rated_as_caller
    candidates = (
        sa.select(calls.c.id, calls.c.name, studies.c.name.label("study"), claimed.label("claimed"))
        .add_columns(calls.c.recording_name, calls.c.recording_id, calls.c.video_name, calls.c.video_id)
        .join_from(calls, studies)
        .where(in_scope, names_them(calls.c.caller) | calls.c.caller.is_(None))
    )
    # Where a study names no caller, a call or file that is named after someone is theirs.
    lengths = [len(person)] if is_distinctive(person) else []
    mentions = Mentions(lengths, {person.lower(): "\0"}.get)
    their_calls = [
        call
        for call in connection.execute(candidates)
        if call.claimed
        or mentions.replace(names := [call.name, call.recording_name, call.video_name]) != names
    ]
    linked = {link for call in their_calls for link in (call.recording_id, call.video_id) if link}
    # An unreadable file was never stored, and one empty file is like any other.
    stored = sa.select(recordings.c.id, recordings.c.sha256).where(recordings.c.problem.is_(None))
    return Traces(
        their_ratings,
        names_them(assignments.c.rater) & assignments.c.study_id.in_(scope),
        names_them(rater_exclusions.c.rater) & rater_exclusions.c.study_id.in_(scope),
        {call.id: (call.study, call.name) for call in their_calls},
        {
            row.id: row.sha256
            for chunk in chunks(linked)
            for row in connection.execute(stored.where(recordings.c.id.in_(chunk)))
        },
    )


def delete_traces(connection: sa.Connection, traces: Traces) -> None:
    connection.execute(ratings.delete().where(traces.ratings))
    connection.execute(assignments.delete().where(traces.assignments))
    connection.execute(rater_exclusions.delete().where(traces.exclusions))
    delete_calls(connection, traces.calls)
    # Their recording goes even where someone else handed it in too.
    for chunk in chunks(traces.recordings):
        for link in (calls.c.recording_id, calls.c.video_id):
            connection.execute(calls.update().where(link.in_(chunk)).values({link: None}))
