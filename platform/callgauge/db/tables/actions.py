"""Who changed what in the dashboard."""

import sqlalchemy as sa

from callgauge.db.schema import UtcTime, numbered_table, owner

actions = numbered_table(
    "actions",
    owner("study_id", "studies"),
    sa.Column("done_at", UtcTime, nullable=False),
    sa.Column("done_by", sa.Text, nullable=False),
    sa.Column("action", sa.Text, nullable=False),
)
