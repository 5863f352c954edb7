"""Conditions on ``calls``: in which of them a study does not say who speaks when, or on which channel."""

import sqlalchemy as sa

from callgauge.db.tables.studies import calls, recordings, turns
from callgauge.study.detected import HAS_GIVEN_TURNS, SPEAKER_ASSUMED
from callgauge_workers.speech.parties import CLIP_SECONDS, longest_clip


def _has_recording(*where: sa.ColumnElement[bool]) -> sa.ColumnElement[bool]:
    links = (calls.c.recording_id, calls.c.video_id)
    usable = (recordings.c.problem.is_(None), recordings.c.channels > 0, *where)
    return sa.or_(*(sa.exists().where(recordings.c.id == link, *usable).correlate(calls) for link in links))


LACKS_CHANNEL = calls.c.caller_channel.is_(None) & _has_recording(recordings.c.channels > 1)
_LACKS_TURNS = ~HAS_GIVEN_TURNS | sa.exists().correlate(calls).where(
    turns.c.call_id == calls.c.id, turns.c.start.is_(None) | turns.c.extra[SPEAKER_ASSUMED].as_boolean()
)
NEEDS_PARTIES = LACKS_CHANNEL | (_LACKS_TURNS & _has_recording())


def _lasts_or_is_stereo(seconds: float) -> sa.ColumnElement[bool]:
    return _has_recording((recordings.c.channels > 1) | (recordings.c.duration >= seconds))


def count_calls(connection: sa.Connection, study_id: int, which: sa.ColumnElement[bool]) -> int:
    counted = sa.select(sa.func.count()).select_from(calls).where(calls.c.study_id == study_id, which)
    return connection.scalar(counted) or 0


def may_have_two_parties(connection: sa.Connection, study_id: int) -> sa.ColumnElement[bool]:
    """True of a row of ``calls`` whose parties are detected, unless it is a short clip of one channel."""
    is_long = _lasts_or_is_stereo(CLIP_SECONDS)
    long, recorded = (count_calls(connection, study_id, each) for each in (is_long, _has_recording()))
    if (seconds := longest_clip(recorded - long, recorded)) > CLIP_SECONDS:
        is_long &= _lasts_or_is_stereo(seconds) | calls.c.voices.is_not(None) | HAS_GIVEN_TURNS
    return LACKS_CHANNEL | (_LACKS_TURNS & is_long)
