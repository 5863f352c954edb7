"""Trains a model again, by the settings on its own card."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import sqlalchemy as sa

from callgauge.db.tables.models import model_calls, models
from callgauge.db.tables.studies import rubrics, studies
from callgauge.home import Home
from callgauge.models.records import file_digest
from callgauge.models.training import TrainedModel, train_model
from callgauge.progress import Progress, no_progress
from callgauge.runs.spec import GroupBy, Learners, Level, Preset, Role, as_keywords, settings_among
from callgauge.study.filters import EVERY_CALL, Filters
from callgauge.study.studies import find_study
from callgauge_workers.learning.contract import Objective
from callgauge_workers.models.card import Card
from callgauge_workers.models.model_file import read_card

if TYPE_CHECKING:
    from distributed import Client


def refit_model(
    home: Home,
    model: str | Path,
    out: str | Path | None = None,
    *,
    rubric: str | None = None,
    role: Role | None = None,
    level: Level | None = None,
    features: str | Sequence[str] | None = None,
    learner: Learners | None = None,
    preset: Preset | None = None,
    folds: int | None = None,
    fold_column: str | None = None,
    test_set: str | None = None,
    group_by: GroupBy | None = None,
    objective: Objective | None = None,
    tune: bool | None = None,
    scale: bool | None = None,
    drop_label: str | Sequence[str] | None = None,
    learning_curve: bool | None = None,
    seed: int | None = None,
    study: str | None = None,
    filters: Filters = EVERY_CALL,
    workers: int | None = None,
    client: "Client | None" = None,
    progress: Progress = no_progress,
) -> TrainedModel:
    """Train a saved model again, on its study as that is now.

    The other arguments are those of ``train_model``, and replace the settings that the model was trained
    with.

    Args:
        model: The model's file.
        out: The file to write. By default, the model's file is replaced.
        home, study, filters, workers, client, progress: See ``help(callgauge)``.

    Returns:
        What the new model predicts and how well, with its ``path``.

    Example:
        >>> refit_model(home, "experience.model", "newer.model").learner
        'ridge'
    """
    settings = settings_among(locals())
    card = read_card(model)
    with home.reading() as connection:
        about = find_study(connection, study or _trained_on(connection, Path(model), card))
    return train_model(
        home,
        out or model,
        study=about.name,
        workers=workers,
        client=client,
        progress=progress,
        **as_keywords(card.settings | settings),
    )


def _trained_on(connection: sa.Connection, path: Path, card: Card) -> str | None:
    """The study that the file is on record as having learned from, or else the only one with its rubric."""
    recorded = (
        sa.select(studies.c.name)
        .join(models)
        .where(models.c.sha256 == file_digest(path), sa.exists().where(model_calls.c.model_id == models.c.id))
    )
    asking = sa.select(studies.c.name).join(rubrics).where(rubrics.c.name == card.rubric)
    names = connection.scalars(recorded).all() or connection.scalars(asking).all()
    return names[0] if len(names) == 1 else None
