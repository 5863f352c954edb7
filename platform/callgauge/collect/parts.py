"""Which calls can be rated, and the parts of a call that each get the questions."""

from typing import NamedTuple

import pandas as pd
import sqlalchemy as sa

from callgauge.collect.catalog import Catalog
from callgauge.db.columns import read_columns
from callgauge.db.tables.studies import calls, turns
from callgauge.study.calls import PLAYABLE, Call
from callgauge.study.detected import has_turn_of
from callgauge.study.filters import EVERY_CALL, Filters
from callgauge_workers.levels import SPEAKER_OF_LEVEL


class Place(NamedTuple):
    """What a rating is about, in the columns of ``ratings``. All are None for a whole call."""

    speaker: str | None = None
    start: float | None = None
    end: float | None = None
    turn: int | None = None

    @property
    def key(self) -> str:
        """A turn that has times is known by those, so an answer never lands on a turn that was re-cut."""
        if self.start is not None:
            return f"{self.speaker}:{float(self.start)}-{'' if self.end is None else float(self.end)}"
        return "call" if self.turn is None else f"{self.speaker}:{self.turn}"


class Part(NamedTuple):
    """A whole call, a caller's turn or an exchange."""

    place: Place
    turn: int | None
    """Its index among the call's turns."""
    start: float
    end: float
    """With ``start``, the seconds to play: all of the recording, if the turns have no times."""


def parts_of(call: Call, level: str, only_turn: int | None = None) -> dict[str, Part]:
    """In order, by their keys. ``only_turn`` counts from 1."""
    if level == "call":
        return {Place().key: Part(Place(), None, 0.0, call.duration)}
    parts = {}
    for at, turn in enumerate(call.turns):
        if turn.speaker == SPEAKER_OF_LEVEL[level] and only_turn in (None, at + 1):
            span = call.timetable.span_of_turn(at, level)
            place = Place(turn.speaker, turn=span.turn) if span.turn else Place(*turn[:3])
            end = call.duration if span.end is None else min(span.end, call.duration)
            parts[place.key] = Part(place, at, min(span.start, end), end)
    return parts


def has_sound(call: Call) -> bool:
    return any(recording.channels for recording in call.recordings)


def ratable_calls(
    connection: sa.Connection, catalog: Catalog, level: str, filters: Filters = EVERY_CALL
) -> pd.DataFrame:
    """The calls with something to play or read, and a part at that level, by id.

    Each has its ``name``, ``task`` and ``version``, and whether it ``passes`` the filters.
    """

    def read() -> pd.DataFrame:
        of_call = turns.c.call_id == calls.c.id
        has_words = calls.c.transcript.is_not(None) | sa.exists().where(of_call, turns.c.transcript != "")
        query = sa.select(
            calls.c.id,
            calls.c.name,
            sa.func.coalesce(calls.c.task, "").label("task"),
            sa.func.coalesce(calls.c.system_version, "").label("version"),
            sa.case((sa.and_(sa.true(), *filters.conditions()), 1), else_=0).label("passes"),
        ).where(calls.c.study_id == catalog.study.id, PLAYABLE | has_words)
        if speaker := SPEAKER_OF_LEVEL[level]:
            query = query.where(has_turn_of(speaker))
        found = read_columns(connection, query).set_index("id").sort_index()
        # A trap is an instruction to the listener, and no dialog: it is offered only as a check.
        traps = [trap.call for settings in catalog.collections.values() for trap in settings.traps]
        return found.assign(passes=(found["passes"] == 1) & ~found["name"].isin(traps))

    return catalog.remember(("ratable", level, repr(filters)), read)
