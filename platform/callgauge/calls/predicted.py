"""What models say of calls. It is kept apart from what people said."""

from collections.abc import Sequence

import pandas as pd
import sqlalchemy as sa

from callgauge.db.columns import read_columns
from callgauge.db.frames import read_frame
from callgauge.db.tables.models import estimates, models
from callgauge.db.tables.runs import cells, examples, predictions, targets
from callgauge.db.tables.studies import rubrics
from callgauge.home import Home
from callgauge.study.studies import Rubric, find_study
from callgauge_workers.models.cautions import cautions_in_words


def latest_runs(home: Home, *, study: str | None = None) -> dict[tuple[str, str], int]:
    """For each rubric and role, the latest run that has predictions for it."""
    with home.reading() as connection:
        names = {rubric.id: rubric.name for rubric in find_study(connection, study).rubrics}
        query = (
            sa.select(targets.c.rubric_id, targets.c.role, sa.func.max(targets.c.run_id))
            .join_from(targets, cells)
            .where(targets.c.rubric_id.in_(names), cells.c.status == "done", cells.c.share == 1)
            .group_by(targets.c.rubric_id, targets.c.role)
        )
        return {(names[rubric], role): run for rubric, role, run in connection.execute(query)}


def held_out_predictions(connection: sa.Connection, cell: int) -> pd.DataFrame:
    """The ``call_id``, ``predicted`` code and ``expected`` value of a cell's spans, in time order."""
    query = sa.select(examples.c.id, examples.c.call_id, predictions.c.predicted, predictions.c.expected)
    return read_columns(
        connection, query.join_from(predictions, examples).where(predictions.c.cell_id == cell)
    ).sort_values("id")


def call_predictions(home: Home, call_id: int, of_cells: Sequence[int]) -> pd.DataFrame:
    """The ``cell``, ``start``, ``end``, ``turn``, ``predicted`` and ``expected`` of one call's spans."""
    query = sa.select(
        predictions.c.cell_id.label("cell"),
        *examples.c["start", "end", "turn"],
        predictions.c.predicted,
        predictions.c.expected,
    ).join_from(examples, predictions)
    with home.reading() as connection:
        return read_frame(
            connection, query.where(examples.c.call_id == call_id, predictions.c.cell_id.in_(of_cells))
        )


def stored_estimates(connection: sa.Connection, rubric: Rubric, role: str) -> pd.DataFrame:
    """The ``call_id``, ``predicted`` code and ``expected`` value of each call that a trained model scored."""
    query = sa.select(*estimates.c["call_id", "predicted", "expected"]).join_from(estimates, models)
    return read_columns(connection, query.where(models.c.rubric_id == rubric.id, models.c.role == role))


def call_estimates(home: Home, call_id: int) -> pd.DataFrame:
    """One call's ``rubric``, ``role``, ``predicted``, ``expected``, ``cautions``, and model's ``stale``."""
    query = sa.select(
        rubrics.c.name.label("rubric"),
        *models.c["role", "stale"],
        *estimates.c["predicted", "expected", "cautions"],
    )
    query = query.select_from(estimates.join(models).join(rubrics)).where(estimates.c.call_id == call_id)
    with home.reading() as connection:
        found = read_frame(connection, query.order_by(rubrics.c.id))
    return found.assign(cautions=list(map(cautions_in_words, found["cautions"])))
