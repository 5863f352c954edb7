"""Runs: their frozen labels and folds, their cells, and every out-of-fold prediction."""

import sqlalchemy as sa

from callgauge.db.schema import Json, UtcTime, metadata, numbered_table, owner

features = sa.Table(
    "features",
    metadata,
    sa.Column("key", sa.Text, primary_key=True),
    # Features of sound or pictures go with their recording, and all others with their call.
    owner("recording_id", "recordings", nullable=True, index=True),
    owner("call_id", "calls", nullable=True, index=True),
    sa.Column("feature_set", sa.Text, nullable=False),
    sa.Column("version", sa.Integer, nullable=False),
    # Why the span has no features in the store.
    sa.Column("problem", sa.Text),
    # Whether the problem is the whole recording's, and whether another try might end differently.
    sa.Column("failed", sa.Boolean, nullable=False, index=True),
    sa.Column("retry", sa.Boolean, nullable=False),
)

runs = numbered_table(
    "runs",
    owner("study_id", "studies", index=True),
    sa.Column("spec", Json, nullable=False),
    sa.Column("study_revision", sa.Integer, nullable=False),
    # queued, running, finished, cancelled or failed
    sa.Column("status", sa.Text, nullable=False),
    sa.Column("error", sa.Text),
    # Why the study no longer holds what the run froze.
    sa.Column("stale", sa.Text),
    # What was asked for and does not apply, with reasons. Null until the run is frozen.
    sa.Column("skipped", Json),
    sa.Column("progress", Json),
    sa.Column("cancel_requested", sa.Boolean, nullable=False),
    sa.Column("lease_holder", sa.Text),
    sa.Column("lease_renewed_at", UtcTime),
    sa.Column("created_at", UtcTime, nullable=False),
    sa.Column("finished_at", UtcTime),
)

targets = numbered_table(
    "targets",
    owner("run_id", "runs", index=True),
    owner("rubric_id", "rubrics"),
    sa.Column("role", sa.Text, nullable=False),
    sa.Column("level", sa.Text, nullable=False),
    # The rubric as it stood: the text of each code, in ascending order of code.
    sa.Column("classes", Json, nullable=False),
    sa.Column("ordered", sa.Boolean, nullable=False),
    sa.Column("group_by", sa.Text, nullable=False),
    sa.Column("folds", sa.Integer, nullable=False),
    # Counts and findings about the labels: ties, dropped labels, the raters' agreement.
    sa.Column("labelling", Json, nullable=False),
)

examples = numbered_table(
    "examples",
    owner("target_id", "targets", index=True),
    owner("call_id", "calls", index=True),
    sa.Column("start", sa.Float, nullable=False),
    sa.Column("end", sa.Float),
    # In a call whose turns have no times, the number of the span's turn.
    sa.Column("turn", sa.Integer),
    sa.Column("task", sa.Text),
    # Numbers the callers (or calls, where none is named), who are resampled whole for intervals.
    sa.Column("person", sa.Integer, nullable=False),
    sa.Column("label", sa.Integer, nullable=False),
    sa.Column("mean", sa.Float, nullable=False),
    # Null for a span that has no usable recording.
    sa.Column("fold", sa.Integer),
)

cells = numbered_table(
    "cells",
    owner("target_id", "targets", index=True),
    sa.Column("features", sa.Text, nullable=False),
    # What `features` stands for, with codebook sizes and `auto` spelled out.
    sa.Column("streams", sa.Text, nullable=False),
    sa.Column("learner", sa.Text, nullable=False),
    # The share of each fold's training callers that is used: under 1 only for a learning curve.
    sa.Column("share", sa.Float, nullable=False),
    # pending, done, skipped or failed
    sa.Column("status", sa.Text, nullable=False),
    sa.Column("reason", sa.Text),
    # A digest of all that its predictions depend on, by which a later run reuses them.
    sa.Column("fingerprint", sa.Text, index=True),
    sa.Column("details", Json),
    # Derived from the predictions, and cleared whenever they change.
    sa.Column("scores", Json),
)

predictions = sa.Table(
    "predictions",
    metadata,
    owner("cell_id", "cells", primary_key=True),
    owner("example_id", "examples", primary_key=True, index=True),
    sa.Column("predicted", sa.Integer, nullable=False),
    sa.Column("expected", sa.Float),
    sqlite_with_rowid=False,
)

left_out = sa.Table(
    "left_out",
    metadata,
    owner("example_id", "examples", primary_key=True),
    sa.Column("feature_set", sa.Text, primary_key=True),
    sa.Column("reason", sa.Text, nullable=False),
)
