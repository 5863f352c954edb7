"""Ingests keep what their files said, and a study may hold comments, attention checks and decimal scores."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("studies", sa.Column("settings", sa.JSON))
    op.add_column("calls", sa.Column("language", sa.Text))
    op.add_column("calls", sa.Column("voices", sa.Text))
    op.add_column("ratings", sa.Column("score", sa.Float))
    for table in ("assignments", "calls"):
        op.add_column(table, _ingested())
        op.execute(sa.table(table, sa.column("ingested")).update().values(ingested=sa.true()))
    _create(
        "comments",
        _owner("call_id", "calls", index=True),
        *_texts("rater", "role"),
        _owner("assignment_id", "assignments", nullable=True, index=True),
        sa.Column("question", sa.Text),
        *_texts("text"),
        _ingested(),
    )
    _create(
        "attention_checks",
        _owner("assignment_id", "assignments", index=True),
        *_texts("question"),
        sa.Column("passed", sa.Boolean, nullable=False),
    )
    _create(
        "ingests",
        _owner("study_id", "studies", index=True),
        sa.Column("folder", sa.Text),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.Column("counts", sa.JSON, nullable=False),
        sa.Column("made_stale", sa.JSON),
        sa.Column("fingerprint", sa.Text),
        sa.Column("findings", sa.JSON),
    )
    op.create_table(
        "ingest_frames",
        _owner("ingest_id", "ingests", primary_key=True),
        sa.Column("part", sa.Text, primary_key=True),
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("parquet", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "ingest_recordings",
        _owner("ingest_id", "ingests", primary_key=True),
        _owner("recording_id", "recordings", primary_key=True, index=True),
    )
    _create(
        "withdrawn_ratings",
        _owner("ingest_id", "ingests", index=True),
        *_texts("call", "rubric", "rater", "role"),
        sa.Column("turn", sa.Integer),
        sa.Column("start", sa.Float),
        sa.Column("end", sa.Float),
        *_texts("value"),
        sa.Column("replaced_by", sa.Text),
    )


def _create(name: str, *columns: sa.Column) -> None:
    op.create_table(name, sa.Column("id", sa.Integer, primary_key=True), *columns, sqlite_autoincrement=True)


def _owner(name: str, table: str, *, nullable: bool = False, **options: bool) -> sa.Column:
    link = sa.ForeignKey(f"{table}.id", ondelete="CASCADE")
    return sa.Column(name, sa.Integer, link, nullable=nullable, **options)  # type: ignore[arg-type]


def _texts(*names: str) -> list[sa.Column]:
    return [sa.Column(name, sa.Text, nullable=False) for name in names]


def _ingested() -> sa.Column:
    return sa.Column("ingested", sa.Boolean, nullable=False, server_default=sa.false())
