"""Takes a forgotten person's id out of the text that stays, in whatever column it stands."""

import re

import sqlalchemy as sa

from callgauge.db.tables.studies import studies
from callgauge.study.forgotten import Forgotten
from callgauge.study.mentions import UNMISTAKABLE_LENGTH, is_distinctive

# Every other text is searched, so a new column is safe by default.
_OWN_TABLES = {
    "alembic_version",
    "forgotten",
    "secret_keys",
    "seen_files",
    "studies",
    "rubrics",
    "ingest_frames",
    *("detections", "call_parties", "transcribed_calls"),
}
_PEOPLE_COLUMNS = {"caller", "rater"}
# These hold the program's own words, which a rater called "expert" must not rewrite.
_OWN_COLUMNS = {
    *("role", "speaker", "origin", "status", "excluded"),
    *("spec", "level", "classes", "group_by", "features", "streams", "feature_set", "learner"),
    *("key", "sha256", "fingerprint", "scores", "details", "labelling", "probabilities"),
    *("counts", "made_stale", "rubric", "language", "voices"),
}


def redact_mentions(connection: sa.Connection, ids: list[str], study: str | None) -> int:
    """Returns how many values changed. Tables are read from the database, which may be an old backup."""
    schema = sa.MetaData()
    schema.reflect(connection)
    scope = sa.select(*studies.c["name", "id"]).where(sa.true() if study is None else studies.c.name == study)
    # An id may be forgotten in one study alone. What belongs to no study comes last.
    scopes = [*connection.execute(scope), *([(None, None)] if study is None else [])]
    return sum(
        _redact(connection, schema, person, Forgotten(connection, name), study_id)
        for name, study_id in scopes
        for person in filter(is_distinctive, ids)
    )


def _redact(
    connection: sa.Connection, schema: sa.MetaData, person: str, gone: Forgotten, study_id: int | None
) -> int:
    # SQLite folds the case of ASCII only, and JSON escapes punctuation: this part is always found.
    clue = max(re.findall("[a-z0-9]*", person.lower()), key=len)
    spared = _PEOPLE_COLUMNS | (_OWN_COLUMNS if len(person) < UNMISTAKABLE_LENGTH else set())
    changed = 0
    for table in schema.tables.values():
        for column in table.columns:
            holds_text = isinstance(column.type, sa.String | sa.JSON)
            if not holds_text or table.name in _OWN_TABLES or column.name in spared:
                continue
            suspects = sa.select(column.label("text"), *table.primary_key).where(
                sa.func.lower(sa.cast(column, sa.Text)).contains(clue), in_study(table, study_id)
            )
            if column.name == "value" and "code" in table.columns:
                # A rating that has a code is one of its rubric's words.
                suspects = suspects.where(table.c.code.is_(None))
            for text, *key in connection.execute(suspects).all():
                if (redacted := gone.redact(text)) != text:
                    row = (part == value for part, value in zip(table.primary_key, key, strict=True))
                    connection.execute(table.update().where(*row).values({column: redacted}))
                    changed += 1
    return changed


def in_study(table: sa.Table, study_id: int | None) -> sa.ColumnElement[bool]:
    """Follows a row's owners up to its study. Recordings belong to none, and so to all."""
    if study_id is None:
        return sa.true()
    if table.name == "studies":
        return table.c.id == study_id
    return sa.and_(
        sa.true(),
        *(
            link.parent.in_(sa.select(link.column).where(in_study(link.column.table, study_id)))
            for link in table.foreign_keys
            if not link.parent.nullable
        ),
    )
