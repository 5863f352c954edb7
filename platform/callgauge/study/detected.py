"""Reading what was detected in a call's recording: its parties, turns and words."""

from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

import sqlalchemy as sa

from callgauge.db.tables.speech import call_parties, call_words
from callgauge.db.tables.studies import calls, turns
from callgauge_workers.spans import Turn
from callgauge_workers.speech.parties import Basis
from callgauge_workers.stretches import Track

SPEAKER_ASSUMED = "speaker_assumed"
"""The further column by which a turn says that its transcript named no speakers."""
DIARIZED = "diarized"
"""The same for one whose speakers a recogniser told apart, which hears only one of them at a time."""


def _is_of_its_recording(table: sa.Table) -> sa.ColumnElement[bool]:
    links = (table.c.recording_id == link for link in (calls.c.recording_id, calls.c.video_id))
    return sa.and_(table.c.call_id == calls.c.id, sa.or_(*links))


PARTIES_OF_CALL = sa.and_(
    _is_of_its_recording(call_parties),
    call_parties.c.caller_channel.is_not_distinct_from(calls.c.caller_channel),
    call_parties.c.voices.is_not_distinct_from(calls.c.voices),
)
"""Joins ``calls`` to its row of ``call_parties``, if that still holds."""
WORDS_OF_CALL = _is_of_its_recording(call_words)
HAS_GIVEN_TURNS = sa.exists().where(turns.c.call_id == calls.c.id).correlate(calls)


def has_turn_of(speaker: str) -> sa.ColumnElement[bool]:
    """True of a row of ``calls`` in which that party has a turn, given or detected."""
    given = sa.exists().correlate(calls).where(turns.c.call_id == calls.c.id, turns.c.speaker == speaker)
    detected = sa.exists().correlate(calls).where(PARTIES_OF_CALL, call_parties.c[f"{speaker}_turns"] > 0)
    return given | (detected & ~HAS_GIVEN_TURNS)


class DetectedParties(NamedTuple):
    """A row of ``call_parties``."""

    basis: Basis | None
    turns: tuple[Turn, ...]
    tracks: dict[str, Track]

    @property
    def has_system(self) -> bool:
        return any(turn.speaker == "system" for turn in self.turns)

    def as_row(self) -> dict[str, Any]:
        counts = Counter(turn.speaker for turn in self.turns)
        return {
            "basis": self.basis and self.basis.value,
            "turns": [turn[:3] for turn in self.turns],
            "caller_turns": counts["caller"],
            "system_turns": counts["system"],
            "tracks": self.tracks,
        }


def load_parties(connection: sa.Connection, *where: sa.ColumnElement[bool]) -> dict[int, DetectedParties]:
    """By call. ``where`` are conditions on the table ``calls``."""
    query = sa.select(*call_parties.c["call_id", "basis", "turns", "tracks"]).where(PARTIES_OF_CALL, *where)
    return {
        call_id: DetectedParties(
            basis and Basis(basis),
            tuple(Turn(*turn) for turn in spoken),
            {
                party: Track(channel, tuple(map(tuple, without)))
                for party, (channel, without) in tracks.items()
            },
        )
        for call_id, basis, spoken, tracks in connection.execute(query)
    }


def load_words(connection: sa.Connection, *where: sa.ColumnElement[bool]) -> dict[int, Any]:
    """Rows of ``call_words`` by call, whether or not their keys still hold."""
    return {row.call_id: row for row in connection.execute(call_words.select().where(WORDS_OF_CALL, *where))}


def describe_parties(connection: sa.Connection, *where: sa.ColumnElement[bool]) -> list[str]:
    """How the two parties of these calls were told apart."""
    query = sa.select(*call_parties.c["basis", "tracks", "system_turns"]).where(PARTIES_OF_CALL, *where)
    rows = connection.execute(query.where(call_parties.c.basis.is_not(None))).all()
    sentences = in_words((Basis(row.basis), Track(*row.tracks["caller"])) for row in rows if row.system_turns)
    if sentences and (alone := sum(row.basis == Basis.ONE_VOICE for row in rows)):
        sentences.append(f"In {_calls(alone)} at most one voice is heard, and is taken for the caller's.")
    return sentences


def in_words(decisions: Iterable[tuple[Basis, Track]]) -> list[str]:
    """A sentence for each kind of decision, from each call's basis and its caller's track."""
    kinds = Counter((basis, None if track.without else track.channel) for basis, track in decisions)
    sentences = []
    for (basis, channel), count in sorted(kinds.items(), key=lambda pair: (-pair[1], str(pair[0]))):
        if channel is None:
            what, setting = "both parties share a channel and are told apart by voice", "voices"
        else:
            what, setting = f"the caller is on channel {channel}", "caller_channel"
        fix = "" if basis is Basis.SETTING else f" To overrule that, set {setting} in study.toml."
        if basis is Basis.GUESS:
            fix = (
                ' Set voices = "system-first" or "caller-first" in study.toml, or in calls.csv for each call.'
            )
        if fix or channel is None:
            sentences.append(f"In {_calls(count)} {what}. {basis.words.capitalize()}.{fix}")
    return sentences


def _calls(count: int) -> str:
    return f"{count:,} call{'s' * (count != 1)}"
