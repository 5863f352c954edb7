"""Turns get a number and may lack times, and features may belong to a call instead of a recording."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_KEEPING_IDS = {"sqlite_autoincrement": True}


def upgrade() -> None:
    _number_turns()
    op.add_column("examples", sa.Column("turn", sa.Integer))
    op.drop_index("ix_ratings_by_panel", "ratings")
    op.create_index(
        "ix_ratings_by_panel",
        "ratings",
        ["rubric_id", "role", "excluded", "start", "turn", "id", "call_id", "code", "rater"],
    )
    with op.batch_alter_table("features") as features:
        features.alter_column("recording_id", existing_type=sa.Integer, nullable=True)
        features.add_column(sa.Column("call_id", sa.Integer))
        features.create_foreign_key("fk_features_call_id", "calls", ["call_id"], ["id"], ondelete="CASCADE")
        features.create_index("ix_features_call_id", ["call_id"])


def _number_turns() -> None:
    op.add_column("turns", sa.Column("number", sa.Integer))
    op.add_column("turns", sa.Column("heard", sa.Text))
    op.execute(
        "UPDATE turns SET number = ranked.place FROM ("
        'SELECT id, row_number() OVER (PARTITION BY call_id ORDER BY start, "end", speaker, id) AS place '
        "FROM turns) AS ranked WHERE ranked.id = turns.id"
    )
    with op.batch_alter_table("turns", table_kwargs=_KEEPING_IDS) as turns:
        turns.alter_column("number", existing_type=sa.Integer, nullable=False)
        turns.alter_column("start", existing_type=sa.Float, nullable=True)
        turns.alter_column("end", existing_type=sa.Float, nullable=True)
    _move_heard_out_of_extra()


def _move_heard_out_of_extra() -> None:
    """A column called heard was stored as a further column. One that is an attribute also stays there."""
    connection = op.get_bind()
    turns = sa.table(
        "turns", *map(sa.column, ("id", "call_id", "heard")), sa.column("extra", sa.JSON(none_as_null=True))
    )
    calls = sa.table("calls", sa.column("id"), sa.column("study_id"))
    studies = sa.table("studies", sa.column("id"), sa.column("attributes", sa.JSON))
    for study_id, attributes in connection.execute(sa.select(studies)).all():
        in_study = turns.c.call_id.in_(sa.select(calls.c.id).where(calls.c.study_id == study_id))
        suspects = sa.func.lower(sa.cast(turns.c.extra, sa.Text)).contains('"heard"')
        moved = []
        for turn_id, extra in connection.execute(
            sa.select(turns.c.id, turns.c.extra).where(in_study, suspects)
        ):
            for name in (name for name in extra if name.lower() == "heard"):
                rest = {key: value for key, value in extra.items() if key != name or key in attributes}
                moved.append({"turn_id": turn_id, "heard": str(extra[name]), "extra": rest or None})
        if moved:
            connection.execute(turns.update().where(turns.c.id == sa.bindparam("turn_id")), moved)
