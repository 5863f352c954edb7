"""Keeps a study's measures in the database, as columns, so that a page need not work them out.

A table has the call's number in the database as ``id``. It holds no name and nothing that was said.
"""

from functools import cache
from importlib.metadata import version
from typing import Literal, NamedTuple

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import sqlalchemy as sa

from callgauge.db.tables.measures import stored_measures
from callgauge.db.tables.studies import studies
from callgauge.digests import digest
from callgauge.features.measure_names import CALL_MEASURES, TURN_MEASURES
from callgauge.home import Home
from callgauge_workers.errors import CallgaugeError
from callgauge_workers.speech.parties import DETECTOR
from callgauge_workers.speech.sizes import has_recogniser

Level = Literal["call", "turn"]
_ROWS_A_PIECE = 16_384


class Stamp(NamedTuple):
    """Tells one stored table from another."""

    key: str
    complete: bool
    """False if some recording could not be measured, and is worth another try."""


@cache
def _method() -> str:
    return digest(version("callgauge"), list(CALL_MEASURES), list(TURN_MEASURES), DETECTOR, has_recogniser())


def current_key(connection: sa.Connection, study_id: int, *, lock: bool = False) -> str:
    """It changes whenever the study's turns or recordings may have. ``lock`` holds such changes off."""
    query = sa.select(studies.c.dialog_revision).where(studies.c.id == study_id)
    return digest(study_id, connection.scalar(query.with_for_update() if lock else query), _method())


def stored_stamp(connection: sa.Connection, study_id: int, level: Level) -> Stamp | None:
    """None unless the study's measures are stored and up to date."""
    which = {"study_id": study_id, "level": level, "key": current_key(connection, study_id)}
    row = connection.execute(sa.select(*stored_measures.c["key", "complete"]).filter_by(**which)).first()
    return Stamp(*row) if row else None


def read_stored(
    connection: sa.Connection,
    study_id: int,
    level: Level,
    ids: pd.Index | None = None,
    columns: list[str] | None = None,
) -> pd.DataFrame:
    """The rows of these calls, or of all, by ``id``. Ask ``stored_stamp`` first whether there are any."""
    if stored_stamp(connection, study_id, level) is None:
        raise CallgaugeError("The study has just changed, and its calls are to be measured again.")
    query = sa.select(stored_measures.c.parquet).filter_by(study_id=study_id, level=level)
    file = pq.ParquetFile(pa.BufferReader(connection.execute(query).scalar_one()))
    names = file.schema_arrow.names if columns is None else ["id", *columns]
    # In small pieces and on one thread, since taking fresh memory costs more than decoding does.
    pieces = (
        piece if ids is None else piece.filter(ids.get_indexer(piece["id"].to_numpy()) >= 0)
        for piece in file.iter_batches(_ROWS_A_PIECE, columns=names, use_threads=False)
    )
    # The metadata gives each column its pandas type.
    schema = pa.schema(map(file.schema_arrow.field, names), file.schema_arrow.metadata)
    table = pa.Table.from_batches(pieces, schema)
    return table.to_pandas(split_blocks=True, self_destruct=True, use_threads=False)


def store_table(home: Home, study_id: int, level: Level, stamp: Stamp, table: pd.DataFrame) -> None:
    """Does nothing if the study has changed since ``stamp`` was taken."""
    parquet = table.to_parquet(index=False, compression="zstd")
    which = {"study_id": study_id, "level": level}
    with home.writing() as connection:
        if current_key(connection, study_id, lock=True) == stamp.key:
            connection.execute(stored_measures.delete().filter_by(**which))
            connection.execute(stored_measures.insert().values(parquet=parquet, **which, **stamp._asdict()))
