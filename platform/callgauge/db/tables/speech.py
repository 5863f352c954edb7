"""What was detected in recordings. All of it is derived, and is worked out again where it is missing."""

import sqlalchemy as sa

from callgauge.db.schema import Json, metadata, owner

detections = sa.Table(
    "detections",
    metadata,
    owner("recording_id", "recordings", primary_key=True),
    # Its name and version. The result depends on that and the recording alone.
    sa.Column("detector", sa.Text, primary_key=True),
    # Null if the recording cannot be decoded.
    sa.Column("result", Json),
)

call_parties = sa.Table(
    "call_parties",
    metadata,
    owner("call_id", "calls", primary_key=True),
    # What it was decided for. Once the call has another of these three, the row is not read.
    owner("recording_id", "recordings", index=True),
    sa.Column("caller_channel", sa.Integer),
    sa.Column("voices", sa.Text),
    # How it was decided who is who. Null for turns that were detected under schema 0001.
    sa.Column("basis", sa.Text),
    # Each one's speaker, start and end.
    sa.Column("turns", Json, nullable=False),
    sa.Column("caller_turns", sa.Integer, nullable=False),
    sa.Column("system_turns", sa.Integer, nullable=False),
    # For each party, its channel and the stretches to leave out.
    sa.Column("tracks", Json, nullable=False),
)

transcribed_calls = sa.Table(
    "transcribed_calls",
    metadata,
    # The calls whose words were asked for, which are kept up to date when their recording or turns change.
    owner("call_id", "calls", primary_key=True),
    sa.Column("size", sa.Text, nullable=False),
)

call_words = sa.Table(
    "call_words",
    metadata,
    owner("call_id", "calls", primary_key=True),
    owner("recording_id", "recordings", index=True),
    # Digests of the recording with each turn's channel and times, and of the recogniser with its language.
    sa.Column("key", sa.Text, nullable=False),
    sa.Column("fingerprint", sa.Text, nullable=False),
    sa.Column("language", sa.Text),
    # A line for each turn that came without words.
    sa.Column("transcript", sa.Text, nullable=False),
)
