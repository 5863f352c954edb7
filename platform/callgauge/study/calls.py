"""Each call's recordings and turns, and the keys under which their features are kept."""

import hashlib
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import sqlalchemy as sa

from callgauge.db.tables.studies import calls, recordings, turns
from callgauge_workers.extractors.contract import CallContext, FeatureSet
from callgauge_workers.spans import Span, Turn


class Recording(NamedTuple):
    id: int
    sha256: str
    name: str
    duration: float
    channels: int


@dataclass(frozen=True)
class CallSource:
    name: str
    caller: str | None
    task: str | None
    media: dict[str, Recording | str]
    """For audio and for video: the recording that has it, or why there is none."""
    channel: int | None
    turns: tuple[Turn, ...]
    transcript: str | None

    def recording(self, medium: str) -> Recording | None:
        found = self.media[medium]
        return found if isinstance(found, Recording) else None

    @property
    def duration(self) -> float:
        recorded = [found.duration for found in self.media.values() if isinstance(found, Recording)]
        return max(recorded or [turn.end for turn in self.turns], default=0.0)

    def context(self) -> CallContext:
        return CallContext(self.turns, self.transcript)

    @cached_property
    def _context_digest(self) -> str:
        return digest([tuple(turn) for turn in self.turns], self.transcript)

    def feature_key(self, name: str, feature_set: FeatureSet, span: Span) -> str:
        recording = self.recording(feature_set.medium)
        assert recording is not None
        channel = self.channel if feature_set.medium == "audio" else None
        context = self._context_digest if feature_set.reads_context else None
        return digest(recording.sha256, channel, tuple(span), name, feature_set.version, context)


def digest(*parts: object) -> str:
    """Of plain Python values, whose text is the same in every process."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


def load_sources(connection: sa.Connection, study_id: int) -> dict[int, CallSource]:
    in_study = calls.c.study_id == study_id
    turns_of = defaultdict(list)
    spoken = sa.select(turns.c.call_id, turns.c.speaker, turns.c.start, turns.c.end, turns.c.transcript)
    for call_id, *turn in connection.execute(
        spoken.join(calls).where(in_study).order_by(turns.c.start, turns.c.end, turns.c.speaker)
    ):
        turns_of[call_id].append(Turn(*turn))
    linked = sa.union(*(sa.select(link).where(in_study) for link in (calls.c.recording_id, calls.c.video_id)))
    stored = {
        row.id: row for row in connection.execute(recordings.select().where(recordings.c.id.in_(linked)))
    }

    sources = {}
    for call in connection.execute(calls.select().where(in_study)):
        files = [
            (call.recording_name, stored.get(call.recording_id)),
            (call.video_name, stored.get(call.video_id)),
        ]
        files = [(name, row) for name, row in files if name or row]
        media = {"audio": _pick("audio", files), "video": _pick("video", files[::-1])}
        sources[call.id] = CallSource(
            call.name,
            call.caller,
            call.task,
            media,
            call.caller_channel,
            tuple(turns_of[call.id]),
            call.transcript,
        )
    return sources


def _pick(medium: str, files: list[tuple[str, Any]]) -> Recording | str:
    for name, row in files:
        if row is None:
            return f"{name}: {'it has not been fetched' if '://' in name else 'it is missing'}"
        if row.problem:
            return f"{name}: {row.problem}"
        if row.channels if medium == "audio" else row.has_video:
            return Recording(row.id, row.sha256, name, row.duration or 0.0, row.channels)
    return f"it has no {medium if files else 'recording'}"
