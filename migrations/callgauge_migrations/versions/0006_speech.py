"""What is detected in recordings gets tables of its own, and detected turns move there."""

from collections import Counter
from itertools import groupby

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

_JSON = sa.JSON(none_as_null=True)


def upgrade() -> None:
    _create(
        "detections",
        "recording_id",
        sa.Column("detector", sa.Text, nullable=False),
        sa.Column("result", _JSON),
    )
    _create("transcribed_calls", "call_id", sa.Column("size", sa.Text, nullable=False))
    _create(
        "call_words",
        "call_id",
        _owner("call_words", "recording_id", index=True),
        sa.Column("key", sa.Text, nullable=False),
        sa.Column("fingerprint", sa.Text, nullable=False),
        sa.Column("language", sa.Text),
        sa.Column("transcript", sa.Text, nullable=False),
    )
    call_parties = _create(
        "call_parties",
        "call_id",
        _owner("call_parties", "recording_id", index=True),
        sa.Column("caller_channel", sa.Integer),
        sa.Column("voices", sa.Text),
        sa.Column("basis", sa.Text),
        sa.Column("turns", _JSON, nullable=False),
        sa.Column("caller_turns", sa.Integer, nullable=False),
        sa.Column("system_turns", sa.Integer, nullable=False),
        sa.Column("tracks", _JSON, nullable=False),
    )
    _move_detected_turns(call_parties)
    op.execute("DELETE FROM turns WHERE origin <> 'given'")
    # These noted the recordings in which no turns were found.
    op.execute("DELETE FROM features WHERE feature_set = 'turns'")
    with op.batch_alter_table("turns", table_kwargs={"sqlite_autoincrement": True}) as turns:
        turns.drop_column("origin")


def _owner(table: str, name: str, *, index: bool = False) -> sa.Column:
    link = sa.ForeignKey(f"{name.removesuffix('_id')}s.id", ondelete="CASCADE", name=f"fk_{table}_{name}")
    return sa.Column(name, sa.Integer, link, nullable=False, index=index, autoincrement=False)


def _create(table: str, owner: str, *columns: sa.Column) -> sa.Table:
    key = [owner, *(column.name for column in columns if column.name == "detector")]
    return op.create_table(
        table, _owner(table, owner), *columns, sa.PrimaryKeyConstraint(*key, name=f"pk_{table}")
    )


def _move_detected_turns(call_parties: sa.Table) -> None:
    connection = op.get_bind()
    found = connection.exec_driver_sql(
        "SELECT calls.id, CASE WHEN recordings.channels > 0 THEN recording_id ELSE video_id END, "
        'caller_channel, voices, speaker, start, "end" FROM turns JOIN calls ON calls.id = call_id '
        "LEFT JOIN recordings ON recordings.id = recording_id "
        "WHERE origin <> 'given' ORDER BY calls.id, number"
    ).all()
    rows = []
    for (call_id, recording_id, channel, voices), own in groupby(found, lambda row: tuple(row[:4])):
        turns = [list(row[4:]) for row in own]
        counts = Counter(speaker for speaker, _, _ in turns)
        if recording_id is not None:
            rows.append(
                {
                    "call_id": call_id,
                    "recording_id": recording_id,
                    "caller_channel": channel,
                    "voices": voices,
                }
                | {
                    "turns": turns,
                    "caller_turns": counts["caller"],
                    "system_turns": counts["system"],
                    "tracks": {},
                }
            )
    if rows:
        connection.execute(call_parties.insert(), rows)
