"""An expert's own answers."""

from dataclasses import dataclass

import sqlalchemy as sa

from callgauge.db.tables.ratings import ratings
from callgauge.db.tables.studies import calls, studies
from callgauge.home import Home
from callgauge.study.staleness import mark_ratings_changed
from callgauge.study.studies import find_study, touch_study
from callgauge_workers.errors import CallgaugeError

LONGEST_NAME = 100

RatedTurn = tuple[str, float, float]
"""Speaker, start and end."""


@dataclass(frozen=True)
class Question:
    """What one answer is an answer to."""

    study: str
    rater: str
    call_id: int
    rubric: str
    turn: RatedTurn | None = None


def expert_named(home: Home, typed: str, *, study: str | None = None) -> str:
    """The study's own spelling of a typed name, so that "Ann " and "ann" are one rater."""
    name = " ".join(typed.split())
    if not name or len(name) > LONGEST_NAME or not name.isprintable():
        raise CallgaugeError(f"A rater's name has 1 to {LONGEST_NAME} printable characters.")
    with home.reading() as connection:
        rubric_ids = [rubric.id for rubric in find_study(connection, study).rubrics]
        experts = sa.select(ratings.c.rater).where(
            ratings.c.rubric_id.in_(rubric_ids), ratings.c.role == "expert"
        )
        known = sorted(connection.scalars(experts.distinct()))
    alike = [each for each in known if each.casefold() == name.casefold()]
    return alike[0] if alike and name not in alike else name


def own_answers(home: Home, rater: str, call_id: int, *, study: str | None = None) -> dict[Question, int]:
    """The codes that this rater gave for the call and its turns. Nobody else's are read."""
    with home.reading() as connection:
        found = find_study(connection, study)
        rows = connection.execute(
            ratings.select().where(*_own(rater, call_id), ratings.c.code.is_not(None)).order_by(ratings.c.id)
        ).all()
    names = {rubric.id: rubric.name for rubric in found.rubrics}
    return {
        Question(
            found.name,
            rater,
            call_id,
            names[row.rubric_id],
            row.speaker and (row.speaker, row.start, row.end),
        ): row.code
        for row in rows
    }


def save_answer(home: Home, question: Question, code: int | None) -> list[int]:
    """Give, replace or (with None) withdraw an answer. Returns the runs that this makes stale."""
    with home.writing() as connection:
        study = find_study(connection, question.study)
        # On PostgreSQL, this is what keeps one rater's two tabs from each adding a row.
        connection.execute(sa.select(studies.c.id).where(studies.c.id == study.id).with_for_update())
        rubric = study.rubric(question.rubric)
        if code is not None and code not in rubric.classes:
            raise CallgaugeError(f"{code!r} is not an answer to {rubric.name}.")
        the_call = sa.select(calls.c.id).where(calls.c.id == question.call_id, calls.c.study_id == study.id)
        if not connection.execute(the_call).first():
            raise CallgaugeError("The call has been removed from the study.")
        place: dict[str, object] = {"rubric_id": rubric.id}
        place |= zip(("speaker", "start", "end"), question.turn or (None,) * 3, strict=True)
        same = [
            *_own(question.rater, question.call_id),
            *(ratings.c[name] == value for name, value in place.items()),
        ]
        earlier = connection.scalars(sa.select(ratings.c.code).where(*same)).all()
        if earlier == ([] if code is None else [code]):
            return []
        touch_study(connection, study.id)
        if code is None:
            connection.execute(ratings.delete().where(*same))
        else:
            answer = {"code": code, "value": rubric.classes[code], "excluded": None, "ingested": False}
            who = {"call_id": question.call_id, "rater": question.rater, "role": "expert"}
            connection.execute(
                ratings.update().where(*same).values(answer)
                if earlier
                else ratings.insert().values(who | place | answer)
            )
        changed = [(rubric.id, "expert", question.call_id)] if earlier else []
        return mark_ratings_changed(connection, changed, "an expert changed a rating")


def _own(rater: str, call_id: int) -> list[sa.ColumnElement[bool]]:
    """A rating that came in an assignment belongs to its batch, and is never changed here."""
    return [
        ratings.c.call_id == call_id,
        ratings.c.rater == rater,
        ratings.c.role == "expert",
        ratings.c.assignment_id.is_(None),
    ]
