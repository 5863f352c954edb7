"""Whether a database and a store belong together. On a team, one of the two settings is easily left out."""

import sqlalchemy as sa

from callgauge.db.tables.studies import calls, recordings
from callgauge.home import Home
from callgauge_workers.errors import CallgaugeError
from callgauge_workers.store import recording_path


def require_matching_store(home: Home) -> None:
    """For commands that would otherwise report success after doing their work in the wrong store."""
    heard = sa.select(recordings.c.sha256).join(
        calls, sa.func.coalesce(calls.c.recording_id, calls.c.video_id) == recordings.c.id
    )
    with home.reading() as connection:
        expected = set(connection.scalars(heard.where(recordings.c.problem.is_(None))))
    if expected and expected.isdisjoint(home.store.names(recording_path(""))):
        raise CallgaugeError(
            f"The store {home.store.url} holds none of this database's {len(expected):,} recordings, so "
            "nothing was done. Check CALLGAUGE_STORE_URL. If the files are lost, ingest them again."
        )
