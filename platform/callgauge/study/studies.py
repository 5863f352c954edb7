"""Studies and their rubrics, as the rest of the platform sees them."""

from dataclasses import dataclass

import sqlalchemy as sa

from callgauge.db.tables.measures import stored_measures
from callgauge.db.tables.ratings import ratings
from callgauge.db.tables.studies import rubrics, studies
from callgauge_workers.errors import CallgaugeError

ROLES = ("caller", "expert", "crowd")
ROLE_NAMES = {"caller": "Callers", "expert": "Experts", "crowd": "Crowd workers"}
JUDGE = "model"
"""The role of an automatic judge. Its scores are never labels, and never part of a human mean."""


@dataclass(frozen=True)
class Rubric:
    id: int
    name: str
    low: int | None
    high: int | None
    labels: tuple[str, ...]
    """The unordered labels, or the words for a scale's points, if it has any."""
    question: str | None

    @property
    def ordered(self) -> bool:
        return self.low is not None

    @property
    def classes(self) -> dict[int, str]:
        """Each code that a rating may have, ascending, with the text that stands for it."""
        if self.low is None or self.high is None:
            return dict(enumerate(self.labels))
        return {point: str(point) for point in range(self.low, self.high + 1)}


@dataclass(frozen=True)
class Study:
    id: int
    name: str
    attributes: tuple[str, ...]
    synthetic: bool
    revision: int
    rubrics: tuple[Rubric, ...]
    base_revision: int = 0
    """While it stays the same, nothing has changed but assignments and ratings from the rating page."""
    withdrawn_rubrics: tuple[Rubric, ...] = ()
    """Those that it no longer has, to which earlier runs and models still refer."""

    def rubric(self, name: str) -> Rubric:
        for rubric in (*self.rubrics, *self.withdrawn_rubrics):
            if rubric.name.casefold() == name.strip().casefold():
                return rubric
        known = ", ".join(rubric.name for rubric in self.rubrics)
        raise CallgaugeError(f"The study {self.name} has no rubric {name!r}. Its rubrics are: {known}.")


def study_names(connection: sa.Connection) -> list[str]:
    return list(connection.scalars(sa.select(studies.c.name).order_by(studies.c.id)))


def find_study(connection: sa.Connection, name: str | None = None) -> Study:
    """The study of that name, or with no name, the home's only one."""
    names = study_names(connection)
    if not names:
        raise CallgaugeError("There is no study here yet. Load one with `callgauge ingest FOLDER`.")
    if name is None and len(names) > 1:
        raise CallgaugeError(f"There are several studies. Choose one with --study: {', '.join(names)}.")
    if name is not None and name not in names:
        raise CallgaugeError(f"There is no study {name!r}. The studies are: {', '.join(names)}.")
    row = connection.execute(studies.select().where(studies.c.name == (name or names[0]))).one()
    questions = connection.execute(
        rubrics.select().where(rubrics.c.study_id == row.id).order_by(rubrics.c.id)
    )
    stored = [Rubric(q.id, q.name, q.low, q.high, tuple(q.labels or ()), q.question) for q in questions]
    declared = (row.settings or {}).get("rubrics")
    withdrawn = tuple(
        rubric
        for rubric in stored
        if declared is not None
        and rubric.name not in declared
        and not connection.scalar(sa.select(sa.exists().where(ratings.c.rubric_id == rubric.id)))
    )
    return Study(
        row.id,
        row.name,
        tuple(row.attributes),
        row.synthetic,
        row.revision,
        tuple(rubric for rubric in stored if rubric not in withdrawn),
        row.base_revision,
        withdrawn,
    )


def touch_study(connection: sa.Connection, study_id: int, *, same_dialogs: bool = False) -> None:
    """Record that the study's calls or ratings changed. Every transaction that changes them calls this.

    Its stored measures go, unless ``same_dialogs`` vouches that no turn or recording changed.
    """
    counters = ["revision", "base_revision", *([] if same_dialogs else ["dialog_revision"])]
    risen = {name: studies.c[name] + 1 for name in counters}
    connection.execute(studies.update().where(studies.c.id == study_id).values(risen))
    if not same_dialogs:
        connection.execute(stored_measures.delete().filter_by(study_id=study_id))


def touch_answers(connection: sa.Connection, study_id: int) -> None:
    """Record that only ratings from the rating page changed, so that all else may stay cached."""
    connection.execute(
        studies.update().where(studies.c.id == study_id).values(revision=studies.c.revision + 1)
    )
