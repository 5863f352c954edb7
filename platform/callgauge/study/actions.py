"""The record of who changed what in the dashboard."""

import pandas as pd
import sqlalchemy as sa

from callgauge.db.frames import read_frame
from callgauge.db.schema import now
from callgauge.db.tables.actions import actions
from callgauge.home import Home
from callgauge.study.studies import find_study


def record_action(home: Home, by: str, action: str, *, study: str | None = None) -> None:
    """``action`` is a phrase such as "cancelled run 3". It must not name a caller or a rater."""
    with home.writing() as connection:
        study_id = find_study(connection, study).id
        connection.execute(
            actions.insert().values(study_id=study_id, done_at=now(), done_by=by, action=action)
        )


def action_history(home: Home, *, study: str | None = None) -> pd.DataFrame:
    """List what people changed through the dashboard, the oldest first.

    Args:
        home, study: See ``help(callgauge)``.

    Returns:
        A row for each ``action``, with ``done_at`` and ``done_by``.

    Example:
        >>> action_history(home).empty
        True
    """
    with home.reading() as connection:
        in_study = actions.c.study_id == find_study(connection, study).id
        columns = actions.c["done_at", "done_by", "action"]
        return read_frame(connection, sa.select(*columns).where(in_study).order_by(actions.c.id))
