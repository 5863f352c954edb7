"""Studies, with their rubrics, batches, calls, turns and recordings."""

import sqlalchemy as sa

from callgauge.db.schema import Json, UtcTime, metadata, numbered_table, owner, reference

studies = numbered_table(
    "studies",
    sa.Column("name", sa.Text, nullable=False, unique=True),
    sa.Column("attributes", Json, nullable=False),
    sa.Column("synthetic", sa.Boolean, nullable=False),
    # Rises with every change to the study, so that readers know when a cached answer is old.
    sa.Column("revision", sa.Integer, nullable=False),
    # Rises likewise, except for answers on the rating page.
    sa.Column("base_revision", sa.Integer, nullable=False, server_default="0"),
    # Rises only where turns or recordings may have changed.
    sa.Column("dialog_revision", sa.Integer, nullable=False, server_default="0"),
    # The keys of study.toml, from all the study's folders. Null until a study of schema 0001 is ingested.
    sa.Column("settings", Json),
)

rubrics = numbered_table(
    "rubrics",
    owner("study_id", "studies"),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("low", sa.Integer),
    sa.Column("high", sa.Integer),
    sa.Column("labels", Json),
    sa.Column("question", sa.Text),
    sa.UniqueConstraint("study_id", "name"),
)

batches = numbered_table(
    "batches",
    owner("study_id", "studies"),
    sa.Column("name", sa.Text, nullable=False),
    sa.UniqueConstraint("study_id", "name"),
)

recordings = numbered_table(
    "recordings",
    sa.Column("sha256", sa.Text, nullable=False, unique=True),
    sa.Column("duration", sa.Float),
    sa.Column("channels", sa.Integer, nullable=False),
    sa.Column("sample_rate", sa.Integer),
    sa.Column("has_video", sa.Boolean, nullable=False),
    # Why it cannot be opened. What goes wrong later, while decoding, is in `features`.
    sa.Column("problem", sa.Text),
)

seen_files = sa.Table(
    "seen_files",
    metadata,
    # A digest of a file's path, size and times, by which an unchanged file is not read again.
    sa.Column("stamp", sa.Text, primary_key=True),
    owner("recording_id", "recordings", index=True),
)

calls = numbered_table(
    "calls",
    owner("study_id", "studies"),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("caller", sa.Text),
    sa.Column("task", sa.Text),
    sa.Column("system_version", sa.Text),
    sa.Column("started_at", UtcTime),
    reference("batch_id", "batches"),
    # A name without an id is a recording that is missing, or a URL that has not been fetched.
    sa.Column("recording_name", sa.Text),
    reference("recording_id", "recordings"),
    # Only for video in a file of its own; otherwise video comes from the recording.
    sa.Column("video_name", sa.Text),
    reference("video_id", "recordings"),
    sa.Column("caller_channel", sa.Integer),
    # Who is who where both parties share a channel. Null, as for `language`, leaves it to be detected.
    sa.Column("voices", sa.Text),
    sa.Column("language", sa.Text),
    sa.Column("transcript", sa.Text),
    sa.Column("extra", Json),
    # Whether calls.csv or turns.csv names it. Otherwise only its ratings keep it in the study.
    sa.Column("listed", sa.Boolean, nullable=False, server_default=sa.false()),
    # Whether any file names it. An ingest leaves every other call alone.
    sa.Column("ingested", sa.Boolean, nullable=False, server_default=sa.false()),
    sa.UniqueConstraint("study_id", "name"),
)

turns = numbered_table(
    "turns",
    owner("call_id", "calls", index=True),
    # From 1 in each call: by time, or where a turn has no start, by the order of the rows.
    sa.Column("number", sa.Integer, nullable=False),
    sa.Column("speaker", sa.Text, nullable=False),
    sa.Column("start", sa.Float),
    sa.Column("end", sa.Float),
    sa.Column("transcript", sa.Text),
    # What the system's recogniser made of a caller's turn.
    sa.Column("heard", sa.Text),
    sa.Column("dialog_state", sa.Text),
    sa.Column("needs_understanding", sa.Boolean),
    sa.Column("extra", Json),
)
