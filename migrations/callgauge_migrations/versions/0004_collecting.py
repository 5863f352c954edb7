"""Collections and rating sessions, a revision that answers leave alone, and who changed what."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("studies", sa.Column("base_revision", sa.Integer, nullable=False, server_default="0"))
    op.add_column("rater_exclusions", sa.Column("excluded_by", sa.Text))
    op.add_column("rater_exclusions", sa.Column("restored_by", sa.Text))
    _create(
        "actions",
        _owner("study_id", "studies"),
        sa.Column("done_at", sa.DateTime, nullable=False),
        sa.Column("done_by", sa.Text, nullable=False),
        sa.Column("action", sa.Text, nullable=False),
    )
    _create(
        "collections",
        _owner("study_id", "studies"),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("secret", sa.Text),
        sa.Column("opened_at", sa.DateTime, nullable=False),
        sa.Column("closed_at", sa.DateTime),
        sa.UniqueConstraint("study_id", "name", name="uq_collections_study_id_name"),
        sa.UniqueConstraint("secret", name="uq_collections_secret"),
    )
    _create(
        "rating_sessions",
        _owner("study_id", "studies"),
        _owner("collection_id", "collections", nullable=True),
        _owner("assignment_id", "assignments", nullable=True, index=True),
        sa.Column("rater", sa.Text, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("secret", sa.Text),
        sa.Column("browser", sa.Text),
        sa.Column("submission", sa.Text),
        sa.Column("beeps", sa.Integer),
        sa.Column("sound_failures", sa.Integer, nullable=False, server_default="0"),
        sa.Column("version", sa.Integer, nullable=False, server_default="0"),
        sa.Column("started_at", sa.DateTime, nullable=False),
        sa.Column("held_until", sa.DateTime),
        sa.Column("finished_at", sa.DateTime),
        sa.UniqueConstraint("name", name="uq_rating_sessions_name"),
        sa.UniqueConstraint("secret", name="uq_rating_sessions_secret"),
        sa.Index("ix_rating_sessions_by_rater", "collection_id", "rater"),
    )
    _create(
        "session_items",
        _owner("session_id", "rating_sessions"),
        sa.Column("position", sa.Integer, nullable=False),
        _owner("call_id", "calls", index=True),
        sa.Column("level", sa.Text, nullable=False),
        sa.Column("turn", sa.Integer),
        sa.Column("excluded", sa.Text),
        sa.Column("current", sa.Boolean, nullable=False, server_default=sa.false()),
        sa.Column("opened_at", sa.DateTime),
        sa.Column("skipped_at", sa.DateTime),
        sa.Column("played", sa.JSON),
        sa.Column("stamps", sa.JSON),
        sa.UniqueConstraint("session_id", "position", name="uq_session_items_session_id_position"),
    )


def _create(name: str, *items: sa.schema.SchemaItem) -> None:
    op.create_table(name, sa.Column("id", sa.Integer, primary_key=True), *items, sqlite_autoincrement=True)


def _owner(name: str, table: str, *, nullable: bool = False, index: bool = False) -> sa.Column[int]:
    link = sa.ForeignKey(f"{table}.id", ondelete="CASCADE")
    return sa.Column(name, sa.Integer, link, nullable=nullable, index=index)
