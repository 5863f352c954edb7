"""Trains a model again, by the settings on its own card."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import sqlalchemy as sa

from callgauge.db.tables.models import model_calls, models
from callgauge.db.tables.studies import studies
from callgauge.home import Home
from callgauge.models.records import check_rubric, file_digest
from callgauge.models.training import TrainedModel, train_model
from callgauge.progress import Progress, no_progress
from callgauge.study.studies import find_study
from callgauge_workers.models.model_file import read_card

if TYPE_CHECKING:
    from distributed import Client


def refit_model(
    home: Home,
    model: str | Path,
    out: str | Path | None = None,
    *,
    study: str | None = None,
    workers: int | None = None,
    client: "Client | None" = None,
    progress: Progress = no_progress,
    **settings: Any,
) -> TrainedModel:
    """Train the file ``model`` again on its study as that is now, and replace it, or write ``out``.

    ``settings`` are those of ``train_model``, and replace the card's.
    """
    card = read_card(model)
    with home.reading() as connection:
        about = find_study(connection, study or _trained_on(connection, Path(model)))
    check_rubric(card, about)
    return train_model(
        home,
        out or model,
        study=about.name,
        workers=workers,
        client=client,
        progress=progress,
        **card.settings | settings,
    )


def _trained_on(connection: sa.Connection, path: Path) -> str | None:
    """The study that has the file on record: rather one that it learned from than one that it scored."""
    learned = sa.exists().where(model_calls.c.model_id == models.c.id)
    query = sa.select(studies.c.name).join(models).where(models.c.sha256 == file_digest(path))
    return connection.scalar(query.order_by(learned.desc(), studies.c.name).limit(1))
