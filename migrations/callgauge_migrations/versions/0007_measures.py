"""A study's measures are kept until its calls change."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("studies", sa.Column("dialog_revision", sa.Integer, nullable=False, server_default="0"))
    op.create_table(
        "stored_measures",
        sa.Column("study_id", sa.Integer, nullable=False),
        sa.Column("level", sa.Text, nullable=False),
        sa.Column("key", sa.Text, nullable=False),
        sa.Column("complete", sa.Boolean, nullable=False),
        sa.Column("parquet", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("study_id", "level", name="pk_stored_measures"),
        sa.ForeignKeyConstraint(
            ["study_id"], ["studies.id"], name="fk_stored_measures_study_id", ondelete="CASCADE"
        ),
    )
