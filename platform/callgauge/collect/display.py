"""All that the page is told about a call. It never holds a call's id, its version or an expected answer."""

from typing import Any

import sqlalchemy as sa

from callgauge.collect.answers import Answers, own_comment, played_key, seconds_to_play
from callgauge.collect.parts import has_sound
from callgauge.collect.sessions import Form, Item, Session
from callgauge.study.calls import Call
from callgauge.study.studies import Rubric


def rating_state(
    connection: sa.Connection, form: Form, session: Session, item: Item | None, answers: dict[int, Answers]
) -> dict[str, Any]:
    """The questions and the current call. With no call left to rate, its ``item`` is None."""
    return {
        "screen": "rate",
        "role": form.role,
        "session": session.name,
        "version": session.version,
        "questions": questions(form),
        "comment": form.comment,
        "item": item and _item(form, item),
        "saved": item and saved_state(connection, form, session, item, answers),
    }


def saved_state(
    connection: sa.Connection, form: Form, session: Session, item: Item, answers: dict[int, Answers]
) -> dict[str, Any]:
    """What the database holds of the rater's work on one item."""
    return {
        "position": item.row.position,
        "answers": answers.get(item.call.id, {}),
        "played": item.row.played or [],
        "comment": own_comment(connection, session, item) if form.comment else "",
        "stamp": max((item.row.stamps or {}).values(), default=0),
    }


def questions(form: Form) -> list[dict[str, Any]]:
    return [_question(rubric) for rubric in form.rubrics]


def question_text(rubric: Rubric) -> str:
    words = rubric.name.replace("_", " ")
    return rubric.question or words[:1].upper() + words[1:]


def _question(rubric: Rubric) -> dict[str, Any]:
    words = rubric.labels or [None] * len(rubric.classes)
    return {
        "name": rubric.name,
        "text": question_text(rubric),
        "ordered": rubric.ordered,
        "answers": [{"code": code, "word": word} for code, word in zip(rubric.classes, words, strict=True)],
    }


def _item(form: Form, item: Item) -> dict[str, Any]:
    parts = [
        {
            "key": key,
            "turn": part.turn,
            "start": part.start,
            "end": part.end,
            "listen": seconds_to_play(form, item, part),
            "played": played_key(part),
        }
        for key, part in item.parts.items()
    ]
    shown = {"position": item.row.position, "level": item.row.level}
    if form.role == "caller":
        # A survey's link may name any call, so nothing of the call is shown.
        return shown | {"parts": [{"key": key, "turn": None} for key in item.parts], "media": [], "turns": []}
    call = item.call
    # Words would tell a listener what they should have had to hear. They are needed to find an untimed turn.
    in_words = form.role == "expert" or not has_sound(call)
    in_words |= item.row.level != "call" and not call.timetable.has_times
    worded_turns = any(turn.transcript for turn in call.turns)
    turns = [
        {
            "speaker": turn.speaker,
            "start": turn.start if call.timetable.has_times else None,
            "text": turn.transcript if in_words else None,
        }
        for turn in call.turns
    ]
    return shown | {
        "parts": parts,
        "task": call.task,
        "media": _media(call),
        "turns": turns if item.row.level != "call" or (in_words and worded_turns) else [],
        "transcript": call.transcript if in_words and not worded_turns else None,
    }


def _media(call: Call) -> list[dict[str, Any]]:
    """The recording to hear, then the one to see if that is another, by their places in the call."""
    sound = [at for at, recording in enumerate(call.recordings) if recording.channels][:1]
    picture = [at for at, recording in enumerate(call.recordings) if recording.has_video][-1:]
    return [{"index": at, "video": at in picture} for at in dict.fromkeys(sound + picture)]
