"""A study's ingests in the database, each with the ledger as it stood afterwards."""

import io
import json
from collections.abc import Mapping
from typing import Any

import pandas as pd
import sqlalchemy as sa

from callgauge.db.frames import chunks
from callgauge.db.schema import now
from callgauge.db.tables.ingests import ingest_frames, ingest_recordings, ingests
from callgauge.db.tables.studies import recordings
from callgauge.ingest.contents import stacked
from callgauge.ingest.ledger.inheriting import inherited_ledger
from callgauge.ingest.ledger.ledger import FILES, MEDIA, ROWS, Ledger
from callgauge.study.studies import Study

MOST_UNDONE = 20
"""How many ingests in a row can be undone."""

SOURCES, DELETED = "sources", "deleted"
_TYPES = ROWS | {
    "files": FILES,
    "media": MEDIA,
    "inherited": ROWS["calls"],
    "settings": {"folder": "str", "keys": "object"},
}
# Any number will do, so long as everyone takes the same.
_LOCK = 0x696E67657374


def lock_ledgers(connection: sa.Connection) -> None:
    """Make whoever else would change a ledger wait until the transaction ends, as SQLite does by itself."""
    if connection.dialect.name == "postgresql":
        connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_LOCK)))


def latest_ingest(connection: sa.Connection, study_id: int) -> sa.Row[Any] | None:
    return connection.execute(
        ingests.select().filter_by(study_id=study_id).order_by(ingests.c.id.desc()).limit(1)
    ).first()


def kept_ledgers(connection: sa.Connection, study_id: int) -> list[int]:
    """The ingests whose ledgers are still there, the latest first."""
    has_ledger = sa.exists().where(ingest_frames.c.ingest_id == ingests.c.id)
    query = sa.select(ingests.c.id).where(ingests.c.study_id == study_id, has_ledger)
    return list(connection.scalars(query.order_by(ingests.c.id.desc())))


def current_ledger(connection: sa.Connection, study: Study) -> Ledger:
    latest = latest_ingest(connection, study.id)
    return read_ledger(connection, latest.id) if latest else inherited_ledger(connection, study)


def add_ingest(connection: sa.Connection, study_id: int, folder: str | None, **facts: Any) -> int:
    """Return its number. The ledgers that `undo` can no longer reach go."""
    expired = kept_ledgers(connection, study_id)[MOST_UNDONE:]
    for table in (ingest_frames, ingest_recordings):
        connection.execute(table.delete().where(table.c.ingest_id.in_(expired)))
    row = {"study_id": study_id, "folder": folder, "created_at": now(), "counts": {}, **facts}
    return connection.execute(ingests.insert().values(row).returning(ingests.c.id)).scalar_one()


def read_ledger(connection: sa.Connection, ingest: int) -> Ledger:
    frames = read_frames(connection, ingest, SOURCES, _TYPES)
    settings = frames.pop("settings")
    return Ledger(
        settings=dict(zip(settings["folder"], settings["keys"], strict=True)),
        **{name: frames.pop(name) for name in ("files", "media", "inherited")},
        rows=frames,
    )


def write_ledger(connection: sa.Connection, ingest: int, ledger: Ledger) -> None:
    """Also keeps its recordings in the store, in place of those that the ingest kept before."""
    settings = pd.DataFrame({"folder": list(ledger.settings), "keys": list(ledger.settings.values())})
    frames = {"files": ledger.files, "media": ledger.media, "inherited": ledger.inherited}
    write_frames(
        connection,
        ingest,
        SOURCES,
        {**ledger.rows, **frames, "settings": stacked([settings], _TYPES["settings"])},
    )
    connection.execute(ingest_recordings.delete().filter_by(ingest_id=ingest))
    for hashes in chunks(ledger.media["sha256"].dropna().unique().tolist()):
        kept = sa.select(sa.literal(ingest), recordings.c.id).where(recordings.c.sha256.in_(hashes))
        connection.execute(ingest_recordings.insert().from_select(["ingest_id", "recording_id"], kept))


def write_frames(
    connection: sa.Connection, ingest: int, part: str, frames: Mapping[str, pd.DataFrame]
) -> None:
    connection.execute(ingest_frames.delete().filter_by(ingest_id=ingest, part=part))
    for name, frame in frames.items():
        if len(frame) or name == "settings":
            as_json = {
                column: frame[column].dropna().map(json.dumps).astype("str")
                for column in frame
                if frame[column].dtype == object
            }
            parquet = frame.assign(**as_json).to_parquet(index=False, compression="zstd")
            connection.execute(
                ingest_frames.insert().values(ingest_id=ingest, part=part, name=name, parquet=parquet)
            )


def read_frames(
    connection: sa.Connection, ingest: int, part: str, types: Mapping[str, dict[str, str]]
) -> dict[str, pd.DataFrame]:
    """A frame for each name in ``types``, with those columns whatever version of callgauge wrote it."""
    query = sa.select(*ingest_frames.c["name", "parquet"]).filter_by(ingest_id=ingest, part=part)
    stored: dict[str, bytes] = dict(connection.execute(query).all())

    def read(name: str) -> pd.DataFrame:
        frame = pd.read_parquet(io.BytesIO(stored[name]))
        packed = (column for column in frame if types[name].get(column) == "object")
        return frame.assign(
            **{column: frame[column].dropna().astype(object).map(json.loads) for column in packed}
        )

    return {name: stacked([read(name)] if name in stored else [], types[name]) for name in types}
