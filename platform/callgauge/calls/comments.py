"""What people wrote about one call."""

import pandas as pd
import sqlalchemy as sa

from callgauge.db.frames import read_frame
from callgauge.db.tables.ratings import assignments, comments
from callgauge.home import Home
from callgauge.study.calls import Call


def call_comments(home: Home, call: Call) -> pd.DataFrame:
    """Each comment's ``rater``, ``role``, ``question`` and ``text``, and the ``status`` of their work.

    Those of people who revoked their consent are left out.
    """
    status = sa.func.coalesce(assignments.c.status, "submitted")
    query = (
        sa.select(*comments.c["rater", "role", "question", "text"], status.label("status"))
        .outerjoin_from(comments, assignments)
        .where(comments.c.call_id == call.id, status != "consent revoked")
    )
    with home.reading() as connection:
        return read_frame(connection, query.order_by(comments.c.rater, comments.c.question, comments.c.text))
