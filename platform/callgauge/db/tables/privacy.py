"""The home's secret key, and the keyed hashes of what was forgotten."""

import sqlalchemy as sa

from callgauge.db.schema import metadata

secret_keys = sa.Table(
    "secret_keys",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("secret", sa.LargeBinary, nullable=False),
)

forgotten = sa.Table(
    "forgotten",
    metadata,
    # Of a person's id, a call's name or a recording's hash.
    sa.Column("digest", sa.Text, primary_key=True),
    # Of an id that is also looked for inside other text, which cannot be done without it.
    sa.Column("length", sa.Integer),
)
