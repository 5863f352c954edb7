"""Finds the rows that are forgotten people's, and deletes them. It works on an old backup's schema too."""

from dataclasses import dataclass

import sqlalchemy as sa

from callgauge.db.frames import chunks
from callgauge.db.schema import metadata
from callgauge.db.tables.ingests import withdrawn_ratings
from callgauge.db.tables.ratings import assignments, ratings
from callgauge.db.tables.studies import calls, recordings, studies
from callgauge.ingest.saving.rows import delete_rows, read_typed
from callgauge.privacy.deleting import delete_calls
from callgauge.privacy.redacting import in_study
from callgauge.study.forgotten import Forgotten, forget_theirs
from callgauge.study.people import load_people

# Logins of the dashboard, in records that stay.
_ACTORS = ("done_by", "excluded_by", "restored_by")


@dataclass(frozen=True)
class Traces:
    """What one study holds of them."""

    study_id: int
    rows: dict[sa.Table, sa.ColumnElement[bool]]
    """Which rows are theirs, in each table that names a ``rater``."""
    assignments: set[int]
    calls: dict[int, str]
    """The name of each call that they made, by its id."""
    recordings: dict[int, str]
    """The SHA-256 of each of those calls' recordings, by its id."""
    actors: dict[sa.Column[str], set[str]]

    @property
    def ratings(self) -> sa.ColumnElement[bool]:
        return self.rows[ratings]


def _columns_named(connection: sa.Connection, *names: str) -> list[sa.Column[str]]:
    """Those that this database has, so that a new table with such a column is covered by default."""
    stored = sa.inspect(connection).get_multi_columns()
    return [
        metadata.tables[table].c[column["name"]]
        for (_, table), columns in stored.items()
        for column in columns
        if column["name"] in names and table in metadata.tables
    ]


def _values(connection: sa.Connection, column: sa.Column[str], study_id: int) -> list[str]:
    query = sa.select(column).distinct().where(in_study(column.table, study_id), column.is_not(None))
    return list(connection.scalars(query))


def rater_ids(connection: sa.Connection, study_id: int) -> set[str]:
    """Of everyone who rated, commented, took an assignment or was excluded."""
    return {
        rater
        for column in _columns_named(connection, "rater")
        for rater in _values(connection, column, study_id)
    }


def find_traces(connection: sa.Connection, study: str, *, exact: bool | None = None) -> Traces:
    study_id = connection.execute(sa.select(studies.c.id).where(studies.c.name == study)).scalar_one()
    forgotten = Forgotten(connection, study)
    named = calls.c["id", "name", "recording_name", "video_name", "recording_id", "video_id"]
    stored = read_typed(connection, sa.select(*named).where(calls.c.study_id == study_id)).set_index("id")
    theirs = forgotten.theirs(
        load_people(connection, study_id, exact=exact),
        stored.iloc[:, :3],
        forgotten.unshared_calls(stored["name"]),
    )
    their_calls = stored.loc[list(theirs.calls)]

    rows: dict[sa.Table, sa.ColumnElement[bool]] = {}
    for column in _columns_named(connection, "rater"):
        table, ids = column.table, _values(connection, column, study_id)
        # Compared here, since SQLite knows the letter case of ASCII only.
        by_them: sa.ColumnElement[bool] = column.in_(
            forgotten.people(ids, "person" if table is assignments else "rater")
        )
        if "role" in table.c:
            as_caller = column.in_(theirs.ids | forgotten.people(ids, "caller"))
            by_them = sa.or_(as_caller & (table.c.role == "caller"), by_them & (table.c.role != "caller"))
        rows[table] = by_them & in_study(table, study_id)
    work = sa.union(
        sa.select(ratings.c.assignment_id).where(rows[ratings]),
        sa.select(assignments.c.id).where(rows[assignments]),
    )

    linked = {int(link) for name in ("recording_id", "video_id") for link in their_calls[name].dropna()}
    # An unreadable file was never stored, and one empty file is like any other.
    sound = sa.select(recordings.c.id, recordings.c.sha256).where(recordings.c.problem.is_(None))
    return Traces(
        study_id,
        rows,
        set(filter(None, connection.scalars(work))),
        dict(zip(their_calls.index.tolist(), their_calls["name"].tolist(), strict=True)),
        {
            row.id: row.sha256
            for chunk in chunks(linked)
            for row in connection.execute(sound.where(recordings.c.id.in_(chunk)))
        },
        {
            column: forgotten.people(_values(connection, column, study_id), "rater")
            for column in _columns_named(connection, *_ACTORS)
        },
    )


def delete_traces(connection: sa.Connection, traces: Traces) -> None:
    """And remember their calls and recordings as forgotten."""
    names = set(traces.calls.values())
    if withdrawn_ratings in traces.rows:
        own = sa.select(withdrawn_ratings.c.call).where(
            traces.rows[withdrawn_ratings], withdrawn_ratings.c.role == "caller"
        )
        names.update(
            connection.scalars(own.except_(sa.select(calls.c.name).filter_by(study_id=traces.study_id)))
        )
    forget_theirs(connection, traces.study_id, (), names, traces.recordings.values())
    for table, theirs in traces.rows.items():
        connection.execute(table.delete().where(theirs))
    delete_rows(connection, assignments.c.id, traces.assignments)
    delete_calls(connection, traces.calls)
    for column, logins in traces.actors.items():
        theirs = column.in_(logins) & in_study(column.table, traces.study_id)
        connection.execute(column.table.update().where(theirs).values({column: "forgotten"}))
    # Their recording goes even where someone else handed it in too.
    for chunk in chunks(traces.recordings):
        for link in (calls.c.recording_id, calls.c.video_id):
            connection.execute(calls.update().where(link.in_(chunk)).values({link: None}))
