"""A study's ingests: what its files said after each, and what each took away."""

import sqlalchemy as sa

from callgauge.db.schema import Json, UtcTime, metadata, numbered_table, owner

ingests = numbered_table(
    "ingests",
    owner("study_id", "studies", index=True),
    # Null for the state in which a study of schema 0001 was found.
    sa.Column("folder", sa.Text),
    sa.Column("created_at", UtcTime, nullable=False),
    # How many things of each kind it added, changed and withdrew.
    sa.Column("counts", Json, nullable=False),
    # For each run and model that it made stale: why that was stale before, if at all, and why after.
    sa.Column("made_stale", Json),
    # A digest of all that was last read, and the warnings it gave, by which it is not read again.
    sa.Column("fingerprint", sa.Text),
    sa.Column("findings", Json),
)

# Data frames, as Parquet. They are kept for as long as `undo` can return to them.
ingest_frames = sa.Table(
    "ingest_frames",
    metadata,
    owner("ingest_id", "ingests", primary_key=True),
    # "sources" for what the study's files said after the ingest, or "deleted" for the rows that it deleted.
    sa.Column("part", sa.Text, primary_key=True),
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("parquet", sa.LargeBinary, nullable=False),
)

# The recordings that those frames name, which stay in the store even if no call uses them.
ingest_recordings = sa.Table(
    "ingest_recordings",
    metadata,
    owner("ingest_id", "ingests", primary_key=True),
    owner("recording_id", "recordings", primary_key=True, index=True),
)

# By names, since the call or the rubric may have been withdrawn as well.
withdrawn_ratings = numbered_table(
    "withdrawn_ratings",
    owner("ingest_id", "ingests", index=True),
    sa.Column("call", sa.Text, nullable=False),
    sa.Column("rubric", sa.Text, nullable=False),
    sa.Column("rater", sa.Text, nullable=False),
    sa.Column("role", sa.Text, nullable=False),
    sa.Column("turn", sa.Integer),
    sa.Column("start", sa.Float),
    sa.Column("end", sa.Float),
    sa.Column("value", sa.Text, nullable=False),
    sa.Column("replaced_by", sa.Text),
)
