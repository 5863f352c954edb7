"""A stored estimate says in what its call is unlike the model's training calls."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("estimates", sa.Column("cautions", sa.JSON))
