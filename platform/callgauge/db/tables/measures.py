"""Each study's measures. They are derived, and are deleted by the transaction that changes its calls."""

import sqlalchemy as sa

from callgauge.db.schema import metadata, owner

stored_measures = sa.Table(
    "stored_measures",
    metadata,
    owner("study_id", "studies", primary_key=True),
    # "call" or "turn".
    sa.Column("level", sa.Text, primary_key=True),
    # A digest of the study's dialog_revision and of what measured it.
    sa.Column("key", sa.Text, nullable=False),
    # False if some recording could not be measured, and is worth another try.
    sa.Column("complete", sa.Boolean, nullable=False),
    sa.Column("parquet", sa.LargeBinary, nullable=False),
)
