"""Reads back what an ingest stored."""

import sqlalchemy as sa

from callgauge.db.schema import metadata


def stored(home, table, columns):
    """The rows in order of id: tuples, or plain values for one column."""
    source = metadata.tables[table]
    query = sa.select(*(source.c[name] for name in columns.split())).order_by(source.c.id)
    with home.reading() as connection:
        return [tuple(row) if len(row) > 1 else row[0] for row in connection.execute(query)]


def everything(home):
    with home.reading() as connection:
        return {
            name: sorted(map(repr, connection.execute(table.select())))
            for name, table in metadata.tables.items()
        }
