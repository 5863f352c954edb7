"""Which model files a home knows of, and whether one suits a study."""

import hashlib
from pathlib import Path

import sqlalchemy as sa

from callgauge.db.schema import now
from callgauge.db.tables.models import models
from callgauge.study.studies import Study
from callgauge_workers.errors import CallgaugeError
from callgauge_workers.models.card import Card


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def record_model(connection: sa.Connection, study: Study, card: Card, path: Path) -> int:
    """The number of the file's row, which is made if the study has none."""
    sha256, place = file_digest(path), {"path": str(path.absolute())}
    same = models.update().where(models.c.study_id == study.id, models.c.sha256 == sha256)
    if known := connection.scalar(same.values(place).returning(models.c.id)):
        return known
    about = {name: getattr(card, name) for name in ("role", "level", "features", "learner")}
    ids = {"study_id": study.id, "rubric_id": study.rubric(card.rubric).id}
    added = models.insert().values(**ids, **about, **place, sha256=sha256, created_at=now())
    return connection.execute(added.returning(models.c.id)).scalar_one()


def check_rubric(card: Card, study: Study) -> None:
    classes = list(study.rubric(card.rubric).classes.values())
    if classes != card.classes:
        raise CallgaugeError(
            f"The model answers {card.rubric} with {', '.join(card.classes)}, and in {study.name} it has "
            f"{', '.join(classes)}. Use `callgauge train --refit`, or score the calls as files."
        )
