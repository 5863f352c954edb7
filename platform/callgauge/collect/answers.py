"""Reads and saves a rater's own answers. Nobody else's are read here."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import timedelta
from typing import Annotated, Any, Literal

import sqlalchemy as sa
from pydantic import BaseModel, Field

from callgauge.collect.parts import Part, Place
from callgauge.collect.refusals import Invalid, TooEarly
from callgauge.collect.sessions import UNFINISHED, Form, Item, Session, change_item
from callgauge.db.schema import now
from callgauge.db.tables.ratings import comments, ratings
from callgauge.ingest.tables.spelling import answer_key
from callgauge.study.staleness import mark_ratings_changed
from callgauge.study.studies import Rubric, touch_answers, touch_study

LONGEST_COMMENT = 2000
# The page's clock starts when its reply arrives, and players round times.
_SLACK = timedelta(seconds=0.5)
_NO_SUCH_ANSWER = "The questions have changed, and no longer have this answer."

Answers = dict[str, dict[str, int]]
"""One call's codes, by the part's key and then by the rubric's name."""

_GIVEN = sa.select(
    *ratings.c["speaker", "start", "end", "turn", "id", "call_id", "rubric_id", "code", "ingested"]
)
_IN_ASSIGNMENT = _GIVEN.where(ratings.c.assignment_id == sa.bindparam("assignment"))
# A rating that came in an assignment belongs to its batch, and is never changed here.
_BY_EXPERT = _GIVEN.where(
    ratings.c.rater == sa.bindparam("rater"),
    ratings.c.role == "expert",
    # The sum keeps SQLite off this column's index, where all of ratings.csv stands under null.
    (ratings.c.assignment_id + 0).is_(None),
)
_BY_EXPERT_OF_CALL = _BY_EXPERT.where(ratings.c.call_id == sa.bindparam("call"))
_ADD = ratings.insert()
_CHANGE = ratings.update().where(ratings.c.id == sa.bindparam("rating"))
_COMMENTED = sa.and_(
    comments.c.call_id == sa.bindparam("call"),
    comments.c.rater == sa.bindparam("author"),
    comments.c.assignment_id.is_not_distinct_from(sa.bindparam("assignment", type_=sa.Integer)),
    ~comments.c.ingested,
)
_COMMENT = sa.select(comments.c.text).where(_COMMENTED)


class Change(BaseModel):
    """One thing that a rater did to an item. Sending it twice, or late, does no harm."""

    kind: Literal["answer", "played", "comment"]
    position: Annotated[int, Field(ge=1, lt=2**31)]
    stamp: Annotated[int, Field(ge=0, lt=2**53)]
    """When it was done. Of two changes to one answer the later wins, whichever arrives first."""
    part: str = ""
    rubric: str = ""
    code: int | None = None
    """None takes the answer back."""
    word: str | None = None
    """The label that the rater saw beside the code. An ingest may since have given it another code."""
    text: Annotated[str, Field(max_length=LONGEST_COMMENT)] = ""


def own_answers(
    connection: sa.Connection, form: Form, session: Session, call_id: int | None = None
) -> dict[int, Answers]:
    """The rater's answers to the form's rubrics, by call, oldest call first."""
    names = {rubric.id: rubric.name for rubric in form.rubrics}
    answers: dict[int, Answers] = defaultdict(dict)
    for row in _own_ratings(connection, form, session, call_id):
        if row.rubric_id in names and row.code is not None:
            answers[row.call_id].setdefault(Place(*row[:4]).key, {})[names[row.rubric_id]] = row.code
    return answers


def is_complete(form: Form, item: Item, answers: dict[int, Answers]) -> bool:
    """Whether each question is answered for each part."""
    given = answers.get(item.call.id, {})
    return all(len(given.get(key, ())) == len(form.rubrics) for key in item.parts)


def own_comment(connection: sa.Connection, session: Session, item: Item) -> str:
    return connection.scalar(_COMMENT, _author(session, item)) or ""


def seconds_to_play(form: Form, item: Item, part: Part) -> float:
    """How much of the part must be played before it is rated."""
    return form.listen * (part.end - part.start) if item.call.recordings else 0


def played_key(part: Part) -> str:
    """Turns that have no times share the whole recording, which is played once for all."""
    return f"{part.start:.3f}-{part.end:.3f}"


def save_change(connection: sa.Connection, form: Form, session: Session, item: Item, change: Change) -> None:
    """Apply it, unless a later change to the same answer is already stored. The session must be locked."""
    stamps = item.row.stamps or {}
    if change.kind == "played":
        _save_played(connection, form, item, _part(item, change))
        return
    slot = "comment" if change.kind == "comment" else f"{change.part} {change.rubric}"
    if change.stamp <= stamps.get(slot, -1):
        return
    if change.kind == "comment":
        _save_comment(connection, form, session, item, change.text)
    else:
        part, rubric = _part(item, change), _rubric(form, change)
        if seconds_to_play(form, item, part) and played_key(part) not in (item.row.played or ()):
            raise Invalid("Play the recording before you rate it.")
        _save_answer(connection, form, session, item, part.place, rubric, _code(rubric, change))
    change_item(connection, item, stamps=stamps | {slot: change.stamp})


def _own_ratings(
    connection: sa.Connection, form: Form, session: Session, call_id: int | None
) -> Sequence[sa.Row[Any]]:
    if session.assignment_id:
        rows = connection.execute(_IN_ASSIGNMENT, {"assignment": session.assignment_id})
    elif call_id:
        rows = connection.execute(_BY_EXPERT_OF_CALL, {"rater": session.rater, "call": call_id})
    else:
        asked = ratings.c.rubric_id.in_([rubric.id for rubric in form.rubrics])
        rows = connection.execute(_BY_EXPERT.where(asked), {"rater": session.rater})
    return sorted((row for row in rows if call_id in (None, row.call_id)), key=lambda row: row.id)


def _part(item: Item, change: Change) -> Part:
    if (part := item.parts.get(change.part)) is None:
        raise Invalid("The turns of this call have changed.")
    return part


def _rubric(form: Form, change: Change) -> Rubric:
    # Any of the study's, since an expert's answer may have waited in a tab that asked other questions.
    for rubric in form.catalog.study.rubrics if form.role == "expert" else form.rubrics:
        if rubric.name == change.rubric:
            return rubric
    raise Invalid(_NO_SUCH_ANSWER)


def _code(rubric: Rubric, change: Change) -> int | None:
    """What the rater chose, in the rubric as it now stands."""
    if change.code is None:
        return None
    if change.word is not None and rubric.labels:
        labelled = zip(rubric.classes, rubric.labels, strict=True)
        codes = [code for code, label in labelled if answer_key(label) == answer_key(change.word)]
    else:
        codes = list(rubric.classes)
    if change.code in codes:
        return change.code
    if change.word is not None and len(codes) == 1:
        return codes[0]
    raise Invalid(_NO_SUCH_ANSWER)


def _save_played(connection: sa.Connection, form: Form, item: Item, part: Part) -> None:
    """The page says what was played. That it could have been, in the time, is checked here."""
    if now() - item.row.opened_at + _SLACK < timedelta(seconds=seconds_to_play(form, item, part)):
        raise TooEarly("The recording cannot have been played yet.")
    change_item(connection, item, played=sorted({*(item.row.played or ()), played_key(part)}))


def _save_answer(
    connection: sa.Connection,
    form: Form,
    session: Session,
    item: Item,
    place: Place,
    rubric: Rubric,
    code: int | None,
) -> None:
    earlier = [
        row
        for row in _own_ratings(connection, form, session, item.call.id)
        if row.rubric_id == rubric.id and Place(*row[:4]).key == place.key
    ]
    if [row.code for row in earlier] == ([] if code is None else [code]):
        return
    if code is None:
        connection.execute(ratings.delete().where(ratings.c.id.in_([row.id for row in earlier])))
    else:
        excluded = UNFINISHED if session.assignment_id else None
        answer = {"code": code, "value": rubric.classes[code], "excluded": excluded, "ingested": False}
        if earlier:
            connection.execute(_CHANGE, [{"rating": row.id, **answer} for row in earlier])
        else:
            what = {"call_id": item.call.id, "rubric_id": rubric.id, **place._asdict()}
            connection.execute(_ADD, what | _signature(form, session) | answer)
    # A worker's answers change no figure until the session is finished.
    if not session.assignment_id:
        if any(row.ingested for row in earlier):
            touch_study(connection, session.study_id, same_dialogs=True)
        else:
            touch_answers(connection, session.study_id)
        if earlier:
            changed = [(rubric.id, "expert", item.call.id)]
            mark_ratings_changed(connection, changed, "an expert changed a rating")


def _save_comment(connection: sa.Connection, form: Form, session: Session, item: Item, text: str) -> None:
    if not form.comment:
        raise Invalid("No comment is asked for.")
    connection.execute(comments.delete().where(_COMMENTED), _author(session, item))
    text = text.replace("\0", "")
    if text.strip():
        what = {"call_id": item.call.id, "question": form.comment, "text": text}
        connection.execute(comments.insert(), what | _signature(form, session))
    if not session.assignment_id:
        touch_answers(connection, session.study_id)


def _signature(form: Form, session: Session) -> dict[str, Any]:
    return {"rater": session.rater, "role": form.role, "assignment_id": session.assignment_id}


def _author(session: Session, item: Item) -> dict[str, Any]:
    return {"call": item.call.id, "author": session.rater, "assignment": session.assignment_id}
