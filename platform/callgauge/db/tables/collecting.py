"""The rating page's state: collections, each rater's session, and the calls that it was given.

The answers themselves are in ``ratings``.
"""

import sqlalchemy as sa

from callgauge.db.schema import Json, UtcTime, numbered_table, owner

collections = numbered_table(
    "collections",
    owner("study_id", "studies"),
    # What it asks is under this name in the study's settings.
    sa.Column("name", sa.Text, nullable=False),
    # The secret in its link. Null unless it is open.
    sa.Column("secret", sa.Text, unique=True),
    sa.Column("opened_at", UtcTime, nullable=False),
    sa.Column("closed_at", UtcTime),
    sa.UniqueConstraint("study_id", "name"),
)

sessions = numbered_table(
    "rating_sessions",
    owner("study_id", "studies"),
    # An expert has one lasting session in a study, with neither a collection nor an assignment.
    owner("collection_id", "collections", nullable=True),
    owner("assignment_id", "assignments", nullable=True, index=True),
    sa.Column("rater", sa.Text, nullable=False),
    # Random. It is also the assignment's name.
    sa.Column("name", sa.Text, nullable=False, unique=True),
    # The secret in an expert's personal link.
    sa.Column("secret", sa.Text, unique=True),
    # Digests of the worker's cookie and of the marketplace's id for the submission. Either is proof.
    sa.Column("browser", sa.Text),
    sa.Column("submission", sa.Text),
    # The answer to the sound check, until that is passed.
    sa.Column("beeps", sa.Integer),
    sa.Column("sound_failures", sa.Integer, nullable=False, server_default="0"),
    # Rises with every change, so that a page can tell a late reply from the latest.
    sa.Column("version", sa.Integer, nullable=False, server_default="0"),
    sa.Column("started_at", UtcTime, nullable=False),
    # Its calls are reserved until then. Every change puts it off.
    sa.Column("held_until", UtcTime),
    sa.Column("finished_at", UtcTime),
    sa.Index("ix_rating_sessions_by_rater", "collection_id", "rater"),
)

items = numbered_table(
    "session_items",
    owner("session_id", "rating_sessions"),
    # From 1 in each session. The page knows a call by this alone.
    sa.Column("position", sa.Integer, nullable=False),
    owner("call_id", "calls", index=True),
    sa.Column("level", sa.Text, nullable=False),
    # The only turn that a check asks about.
    sa.Column("turn", sa.Integer),
    # Why its ratings will not count: "check", "skipped", "over the target", "own call", "withdrawn"
    # or "not the caller".
    sa.Column("excluded", sa.Text),
    sa.Column("current", sa.Boolean, nullable=False, server_default=sa.false()),
    sa.Column("opened_at", UtcTime),
    sa.Column("skipped_at", UtcTime),
    # The keys of the parts that were played.
    sa.Column("played", Json),
    # When each answer was given, so that a request that was held up cannot undo a later one.
    sa.Column("stamps", Json),
    sa.UniqueConstraint("session_id", "position"),
)
