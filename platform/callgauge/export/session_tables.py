"""The tables of what was done on the rating page and in the dashboard. No link's secret is among them."""

from functools import partial

import pandas as pd
import sqlalchemy as sa

from callgauge.db.tables.actions import actions
from callgauge.db.tables.collecting import collections, items, sessions
from callgauge.export.source import Source, Table
from callgauge.export.study_tables import with_assignment_names


def session_tables(source: Source) -> dict[str, Table]:
    return {"sessions": partial(_sessions, source), "actions": partial(_actions, source)}


def _sessions(source: Source) -> pd.DataFrame:
    query = (
        sa.select(sessions.c.name.label("assignment"), collections.c.name.label("collection"))
        .add_columns(*sessions.c["started_at", "finished_at", "sound_failures"])
        .add_columns(*items.c["position", "call_id", "opened_at", "excluded"])
        .join_from(sessions, collections)
        .join(items, items.c.session_id == sessions.c.id)
        .where(sessions.c.study_id == source.study.id)
        .order_by(sessions.c.id, items.c.position)
    )
    return with_assignment_names(source, source.read(query))


def _actions(source: Source) -> pd.DataFrame:
    query = sa.select(*actions.c["done_at", "done_by", "action"]).where(actions.c.study_id == source.study.id)
    return source.read(query.order_by(actions.c.id), people=["done_by"])
