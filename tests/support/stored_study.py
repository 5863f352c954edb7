"""Reads back what an ingest stored."""

import sqlalchemy as sa

from callgauge.db.schema import metadata

_GIVEN = ("studies", "recordings", "rubrics", "batches", "calls", "turns", "assignments", "ratings", "checks")
_GIVEN += ("attention_checks", "comments")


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


def by_names(home):
    """What files gave the home's studies, with names in place of database ids, to compare two homes."""
    with home.reading() as connection:
        rows = {name: connection.execute(metadata.tables[name].select()).mappings().all() for name in _GIVEN}
    names = {
        name: {row["id"]: row.get("name") or row.get("sha256") for row in table}
        for name, table in rows.items()
    }

    def named(table, row):
        links = {link.parent.name: names[link.column.table.name] for link in table.foreign_keys}
        return [
            (key, links[key].get(value) if key in links else value)
            for key, value in row.items()
            if key != "id"
        ]

    return {
        name: sorted(
            (named(metadata.tables[name], row) for row in rows[name] if row.get("ingested", True)), key=repr
        )
        for name in _GIVEN[2:]
    }


def counted(home):
    """The sorted codes of each call's ratings that count."""
    names, codes = dict(stored(home, "calls", "id name")), {}
    for call, code, excluded in sorted(stored(home, "ratings", "call_id code excluded"), key=repr):
        if excluded is None:
            codes.setdefault(names[call], []).append(code)
    return codes
