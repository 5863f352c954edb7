"""The rows that an ingest deletes, kept so that `undo` brings them back under their ids, with their runs."""

from collections import defaultdict
from collections.abc import Collection

import pandas as pd
import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from callgauge.db.frames import chunks, records
from callgauge.db.schema import metadata
from callgauge.ingest.ledger.history import DELETED, read_frames, write_frames
from callgauge.ingest.saving.rows import delete_rows, dtypes_of, read_typed

# Whatever else goes with them is a cache, or is derived from the ledger again.
_KEPT = {
    *(
        "rubrics",
        "batches",
        "calls",
        "turns",
        "assignments",
        "ratings",
        "checks",
        "attention_checks",
        "comments",
    ),
    *("targets", "cells", "examples", "predictions", "left_out", "models", "model_calls", "estimates"),
}


def _kept_tables() -> list[sa.Table]:
    return [table for table in metadata.sorted_tables if table.name in _KEPT]


class Deleter:
    """Deletes rows, and with ``keep`` first copies them and all that goes with them."""

    def __init__(self, connection: sa.Connection, *, keep: bool) -> None:
        self._connection, self._keep = connection, keep
        self._copies: dict[str, list[pd.DataFrame]] = defaultdict(list)

    def delete(self, table: sa.Table, ids: Collection[int]) -> None:
        if self._keep:
            self._copy(table.c.id, ids)
        delete_rows(self._connection, table.c.id, ids)

    def _copy(self, column: sa.Column[int], values: Collection[int]) -> None:
        table = column.table
        for chunk in chunks(values):
            rows = read_typed(self._connection, table.select().where(column.in_(chunk)))
            self._copies[table.name].append(rows)
            for child in _kept_tables():
                for link in child.foreign_keys:
                    if link.column.table is table and link.ondelete == "CASCADE":
                        self._copy(link.parent, rows["id"].tolist())

    def store(self, ingest: int) -> None:
        frames = {name: pd.concat(pieces, ignore_index=True) for name, pieces in self._copies.items()}
        write_frames(self._connection, ingest, DELETED, frames)


def restore_deleted(connection: sa.Connection, ingest: int) -> dict[str, pd.DataFrame]:
    """Put back those whose owners still exist, and return them by table."""
    tables = _kept_tables()
    frames = read_frames(connection, ingest, DELETED, {table.name: dtypes_of(table.c) for table in tables})
    insert = sqlite.insert if connection.dialect.name == "sqlite" else postgresql.insert
    restored = {}
    for table in tables:
        rows = frames[table.name]
        for link in table.foreign_keys if len(rows) else ():
            owners = rows[link.parent.name]
            orphaned = owners.notna() & ~owners.isin(list(connection.scalars(sa.select(link.column))))
            rows = (
                rows[~orphaned]
                if link.ondelete == "CASCADE"
                else rows.assign(**{str(owners.name): owners.mask(orphaned)})
            )
        for first in range(0, len(rows), 50_000):
            # A survey may have made a call of the same name since.
            connection.execute(
                insert(table).on_conflict_do_nothing(), records(rows.iloc[first : first + 50_000])
            )
        restored[table.name] = rows
    return restored
