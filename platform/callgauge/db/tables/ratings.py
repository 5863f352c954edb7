"""Human ratings, as they were given, and the assignments that they came in."""

import sqlalchemy as sa

from callgauge.db.schema import UtcTime, numbered_table, owner

assignments = numbered_table(
    "assignments",
    owner("study_id", "studies"),
    owner("batch_id", "batches", index=True),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("rater", sa.Text, nullable=False),
    # submitted or approved. Any other (rejected, returned, timed out...) is why its ratings do not count.
    sa.Column("status", sa.Text, nullable=False),
    # When it was approved or rejected, so that an older download cannot undo the decision.
    sa.Column("decided_at", UtcTime),
    sa.Column("submitted_at", UtcTime),
    sa.Column("work_seconds", sa.Float),
    # Whether a file gave it. An ingest leaves every other assignment alone, with its checks.
    sa.Column("ingested", sa.Boolean, nullable=False, server_default=sa.false()),
    sa.UniqueConstraint("study_id", "name"),
)

attention_checks = numbered_table(
    "attention_checks",
    owner("assignment_id", "assignments", index=True),
    sa.Column("question", sa.Text, nullable=False),
    sa.Column("passed", sa.Boolean, nullable=False),
)

checks = numbered_table(
    "checks",
    owner("assignment_id", "assignments", index=True),
    owner("call_id", "calls", index=True),
    owner("rubric_id", "rubrics"),
    sa.Column("expected", sa.Float, nullable=False),
    sa.Column("tolerance", sa.Float, nullable=False),
)

ratings = numbered_table(
    "ratings",
    owner("call_id", "calls", index=True),
    owner("rubric_id", "rubrics"),
    sa.Column("rater", sa.Text, nullable=False),
    sa.Column("role", sa.Text, nullable=False),
    owner("assignment_id", "assignments", nullable=True, index=True),
    # A turn's rating names its span and not its row, so that it outlives a re-cut. Null for a call's.
    # Where the call's turns have no times, there is no start, and `turn` names it.
    sa.Column("speaker", sa.Text),
    sa.Column("start", sa.Float),
    sa.Column("end", sa.Float),
    sa.Column("value", sa.Text, nullable=False),
    # The point on the scale, or the label's position. Null when the value is neither.
    sa.Column("code", sa.Integer),
    # The number that an automatic judge gave on a scale, of which `code` is the nearest point.
    sa.Column("score", sa.Float),
    # Why the rating does not count: its assignment's status, or "off the scale".
    sa.Column("excluded", sa.Text),
    # Whether a file gave the value. An ingest leaves every other rating alone.
    sa.Column("ingested", sa.Boolean, nullable=False, server_default=sa.false()),
    # The turn's number in that file, and how often the assignment had already rated the call.
    sa.Column("turn", sa.Integer),
    sa.Column("repeat", sa.Integer),
    # Holds all that the statistics read, so that they never visit the table.
    sa.Index(
        "ix_ratings_by_panel",
        "rubric_id",
        "role",
        "excluded",
        "start",
        "turn",
        "id",
        "call_id",
        "code",
        "rater",
    ),
)

comments = numbered_table(
    "comments",
    owner("call_id", "calls", index=True),
    sa.Column("rater", sa.Text, nullable=False),
    sa.Column("role", sa.Text, nullable=False),
    owner("assignment_id", "assignments", nullable=True, index=True),
    sa.Column("question", sa.Text),
    sa.Column("text", sa.Text, nullable=False),
    # Whether a file gave it. An ingest leaves every other comment alone.
    sa.Column("ingested", sa.Boolean, nullable=False, server_default=sa.false()),
)

rater_exclusions = numbered_table(
    "rater_exclusions",
    owner("study_id", "studies"),
    sa.Column("rater", sa.Text, nullable=False),
    sa.Column("reason", sa.Text, nullable=False),
    sa.Column("excluded_at", UtcTime, nullable=False),
    sa.Column("restored_at", UtcTime),
    sa.Column("excluded_by", sa.Text),
    sa.Column("restored_by", sa.Text),
)
