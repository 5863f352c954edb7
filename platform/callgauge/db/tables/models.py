"""Trained models, and their estimates for calls. No statistic of the ratings ever reads these."""

import sqlalchemy as sa

from callgauge.db.schema import Json, UtcTime, metadata, numbered_table, owner

models = numbered_table(
    "models",
    owner("study_id", "studies", index=True),
    owner("rubric_id", "rubrics"),
    sa.Column("role", sa.Text, nullable=False),
    sa.Column("level", sa.Text, nullable=False),
    sa.Column("features", sa.Text, nullable=False),
    sa.Column("learner", sa.Text, nullable=False),
    # Where the file was last written or read. The file is the user's, and may have moved since.
    sa.Column("path", sa.Text, nullable=False),
    sa.Column("sha256", sa.Text, nullable=False),
    # Why it should be trained again.
    sa.Column("stale", sa.Text),
    sa.Column("created_at", UtcTime, nullable=False),
)

# The calls that a model learned from. A model that was trained in another home has none.
model_calls = sa.Table(
    "model_calls",
    metadata,
    owner("model_id", "models", primary_key=True),
    owner("call_id", "calls", primary_key=True, index=True),
)

# A rubric and role have the estimates of one model at a time, and a call has one of them.
estimates = sa.Table(
    "estimates",
    metadata,
    owner("model_id", "models", primary_key=True),
    owner("call_id", "calls", primary_key=True, index=True),
    # The code of a class, as in `ratings`.
    sa.Column("predicted", sa.Integer, nullable=False),
    # Null for unordered labels.
    sa.Column("expected", sa.Float),
    # By the text of each class.
    sa.Column("probabilities", Json, nullable=False),
    # The kind and subject of each way in which the call is unlike the model's training calls.
    sa.Column("cautions", Json),
    # For a model of turns or exchanges, the start, end, predicted and expected of each one that was pooled.
    sa.Column("spans", Json),
)
