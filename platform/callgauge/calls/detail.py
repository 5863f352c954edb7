"""One call: what happened in it and, apart from that, what people made of it."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

import pandas as pd
import sqlalchemy as sa

from callgauge.db.frames import read_frame
from callgauge.db.tables.ratings import ratings
from callgauge.db.tables.studies import batches, calls, recordings, turns
from callgauge.home import Home
from callgauge.study.counted import excluded_raters
from callgauge.study.studies import find_study
from callgauge_workers.errors import CallgaugeError
from callgauge_workers.spans import Turn

PLAYABLE = sa.or_(
    *(
        sa.exists().where(recordings.c.id == link, recordings.c.problem.is_(None))
        for link in (calls.c.recording_id, calls.c.video_id)
    )
)
"""True of a row of ``calls`` that has a recording or a video that can be opened."""


@dataclass(frozen=True)
class Recording:
    sha256: str
    duration: float | None
    has_audio: bool
    has_video: bool


@dataclass(frozen=True)
class Call:
    """Holds no rating and no prediction, so an expert may see it."""

    id: int
    name: str
    caller: str | None
    task: str | None
    batch: str | None
    system_version: str | None
    started_at: datetime | None
    transcript: str | None
    extra: dict[str, Any]
    recordings: tuple[Recording, ...]
    """Those that can be played: the recording, then the video if that is a file of its own."""
    problems: tuple[str, ...]
    """Why the others cannot."""
    turns: tuple[Turn, ...]
    speakers_assumed: bool

    @property
    def duration(self) -> float:
        ends = [each.duration or 0 for each in self.recordings] + [turn.end for turn in self.turns]
        return max(ends, default=0)


def find_call(home: Home, call: str | int, *, study: str | None = None) -> Call:
    """By its name, or by its number in the database."""
    with home.reading() as connection:
        found = find_study(connection, study)
        wanted = calls.c.name == call if isinstance(call, str) else calls.c.id == call
        query = sa.select(calls, batches.c.name.label("batch")).outerjoin(batches)
        row = connection.execute(query.where(calls.c.study_id == found.id, wanted)).first()
        if row is None:
            raise CallgaugeError(f"The study {found.name} has no call {call!r}.")
        spoken = connection.execute(
            turns.select().where(turns.c.call_id == row.id).order_by(turns.c.start, turns.c.end, turns.c.id)
        ).all()
        named = {row.recording_name: row.recording_id, row.video_name: row.video_id}
        media = [_recording(connection, name, stored) for name, stored in named.items() if name or stored]
    described = ("id", "name", "caller", "task", "batch", "system_version", "started_at", "transcript")
    return Call(
        **{name: row._mapping[name] for name in described},
        extra=row.extra or {},
        recordings=tuple(each for each in media if isinstance(each, Recording)),
        problems=tuple(each for each in media if isinstance(each, str)),
        turns=tuple(Turn(turn.speaker, turn.start, turn.end, turn.transcript) for turn in spoken),
        speakers_assumed=any(turn.origin == "assumed" for turn in spoken),
    )


def measured_facts(call: Call) -> dict[str, float]:
    """Talk, silence, response times and interruptions, as far as the turns define them."""
    from callgauge_workers.features.timing import turn_facts

    return turn_facts(call.turns, 0, call.duration) if call.duration else {}


def call_ratings(home: Home, call: Call, *, study: str | None = None) -> pd.DataFrame:
    """Every rating of the call or its turns. ``excluded`` is null for those that count, or else says why."""
    with home.reading() as connection:
        found = find_study(connection, study)
        by_excluded_rater = sa.case((ratings.c.rater.in_(excluded_raters(found.id)), "rater excluded"))
        query = sa.select(
            *ratings.c["rubric_id", "role", "rater", "speaker", "start", "value", "code"],
            sa.func.coalesce(ratings.c.excluded, by_excluded_rater).label("excluded"),
        )
        given = read_frame(
            connection, query.where(ratings.c.call_id == call.id).order_by(ratings.c.rubric_id, ratings.c.id)
        )
    rubrics = {rubric.id: rubric for rubric in found.rubrics}
    # As the rubric spells it, so that "4" and "4.0" are one answer.
    values = [rubrics[row.rubric_id].classes.get(row.code, row.value) for row in given.itertuples()]
    names = [rubrics[each].name for each in given.pop("rubric_id")]
    return given.assign(rubric=names, value=values).astype({"start": float, "rubric": "str", "value": "str"})


def _recording(connection: sa.Connection, name: str | None, stored: int | None) -> Recording | str:
    if stored is None:
        return (
            f"{name} has not been loaded. `callgauge ingest` loads it with --recordings DIR"
            f"{', or with --fetch' if '://' in str(name) else ''}."
        )
    row = connection.execute(recordings.select().where(recordings.c.id == stored)).one()
    if row.problem:
        return f"{name}: {row.problem}"
    return Recording(row.sha256, row.duration, row.channels > 0, row.has_video)
