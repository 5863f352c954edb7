"""A call: its turns and recordings, and the facts that a study's tables give about it."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple

import sqlalchemy as sa

from callgauge.db.frames import chunks
from callgauge.db.tables.studies import batches, calls, recordings, studies, turns
from callgauge.digests import digest
from callgauge.home import Home
from callgauge.study.detected import DIARIZED, SPEAKER_ASSUMED, DetectedParties, load_parties, load_words
from callgauge.study.studies import find_study
from callgauge_workers.errors import CallgaugeError
from callgauge_workers.extractors.contract import CallContext, FeatureSet
from callgauge_workers.levels import Timetable
from callgauge_workers.spans import Attributes, Turn
from callgauge_workers.speech.parties import Basis, tracks_as_given, with_speakers, wordless_turns
from callgauge_workers.stretches import Said, Track

PLAYABLE = sa.or_(
    *(
        sa.exists().where(recordings.c.id == link, recordings.c.problem.is_(None))
        for link in (calls.c.recording_id, calls.c.video_id)
    )
)
"""True of a row of ``calls`` that has a recording or a video that can be opened."""


class Recording(NamedTuple):
    """A stored file that can be opened."""

    id: int
    sha256: str
    name: str
    duration: float
    channels: int
    """0 when it has no sound, as is ``sample_rate``."""
    sample_rate: int
    has_video: bool


class UnusableFile(NamedTuple):
    """A file that a call names, and that is broken or was never stored."""

    name: str
    problem: str | None
    """None if it is not in the store."""

    @property
    def is_link(self) -> bool:
        return "://" in self.name

    def __str__(self) -> str:
        return (
            f"{self.name}: {self.problem or ('it has not been fetched' if self.is_link else 'it is missing')}"
        )


@dataclass(frozen=True)
class Call:
    """One conversation. It holds no rating and no prediction, so a rater may see it."""

    id: int
    name: str
    caller: str | None
    task: str | None
    batch: str | None
    system_version: str | None
    started_at: datetime | None
    transcript: str | None
    extra: dict[str, Any]
    attributes: Attributes
    """Those of ``extra`` that the study lists as features."""
    caller_channel: int | None
    """As set. This and the next two are None where the study leaves them to be detected."""
    voices: str | None
    language: str | None
    files: tuple[Recording | UnusableFile, ...]
    """The recording, then the video if that is a file of its own."""
    turns: tuple[Turn, ...]
    """As given, or else as detected."""
    speakers_assumed: bool = False
    """Whether the turns come from a transcript that named no speakers."""
    overlaps_known: bool = True
    """False if the turns were told apart in a mix or by a recogniser, which misses most overlaps."""
    tracks: dict[str, Track] = field(default_factory=dict)
    """Where in the audio each party is heard. The system is missing if that is not known."""
    parties: DetectedParties | None = None
    turns_detected: bool = False
    recognised: frozenset[int] = frozenset()
    """The indices of the turns whose words come from ``transcribe``."""
    recognised_language: str | None = None

    @property
    def channel(self) -> int | None:
        """The caller's, as set or as decided."""
        return self.tracks["caller"].channel if self.tracks else self.caller_channel

    @property
    def roles_guessed(self) -> bool:
        """Whether the caller and the system may well be each other."""
        return bool(self.parties and self.parties.basis is Basis.GUESS)

    @property
    def recordings(self) -> tuple[Recording, ...]:
        return tuple(file for file in self.files if isinstance(file, Recording))

    def recording(self, medium: str | None) -> Recording | None:
        """The one that has the call's ``audio`` or ``video``."""
        found = medium and self._file_for(medium)
        return found if isinstance(found, Recording) else None

    def why_no(self, medium: str) -> str:
        """Why ``recording`` finds none."""
        return str(self._file_for(medium) or f"it has no {medium if self.files else 'recording'}")

    def _file_for(self, medium: str) -> Recording | UnusableFile | None:
        for file in self.files if medium == "audio" else self.files[::-1]:
            if isinstance(file, UnusableFile) or (file.channels if medium == "audio" else file.has_video):
                return file
        return None

    @property
    def duration(self) -> float:
        """In seconds; 0 for a call with neither a recording nor times."""
        spoken = (turn.end or turn.start or 0.0 for turn in self.turns)
        return max([file.duration for file in self.recordings] or spoken, default=0.0)

    @cached_property
    def timetable(self) -> Timetable:
        return Timetable(self.turns)

    @property
    def says_who_speaks_when(self) -> bool:
        """Whether the study gives turns with speakers and times."""
        return (
            bool(self.turns)
            and not (self.turns_detected or self.speakers_assumed)
            and self.timetable.has_times
        )

    @cached_property
    def wordless(self) -> dict[int, Said]:
        """The turns that came without words and can be found in the audio, by index."""
        bare = (
            turn._replace(transcript=None) if at in self.recognised else turn
            for at, turn in enumerate(self.turns)
        )
        return wordless_turns(list(bare), self.transcript, self.tracks, self.duration)

    @property
    def words_key(self) -> str:
        """Recognised words hold only while this stays the same."""
        audio = self.recording("audio")
        return digest(
            audio and audio.sha256, [(said.track.channel, *said[1:]) for said in self.wordless.values()]
        )

    def context(self, feature_set: FeatureSet | None = None) -> CallContext:
        """What a feature set may be told of the call.

        A set of sound gets detected turns only to find its party among two, and never recognised words.
        Its values are then the same whether or not another command has asked for those.
        """
        spoken = self.turns
        if feature_set and "sound" in feature_set.needs and self.recognised:
            spoken = tuple(
                turn._replace(transcript=None) if at in self.recognised else turn
                for at, turn in enumerate(spoken)
            )
        is_monologue = self.turns_detected and all(turn.speaker == "caller" for turn in spoken)
        if feature_set and is_monologue and not {"turns", "words"} & set(feature_set.needs):
            spoken = ()
        return CallContext(
            spoken, self.transcript, self.attributes, self.language, overlaps_known=self.overlaps_known
        )


def find_call(home: Home, call: str | int, *, study: str | None = None) -> Call:
    """By its name, or by its number in the database."""
    with home.reading() as connection:
        found = find_study(connection, study)
        wanted = calls.c.name == call if isinstance(call, str) else calls.c.id == call
        for each in load_calls(connection, found.id, wanted).values():
            return each
    raise CallgaugeError(f"The study {found.name} has no call {call!r}.")


def load_calls(
    connection: sa.Connection,
    study_id: int,
    *where: sa.ColumnElement[bool],
    attributes: Collection[str] = (),
    detected: bool = True,
) -> dict[int, Call]:
    """A study's calls by id. ``where`` are conditions on the table ``calls``.

    ``attributes`` are the columns to read as such, in place of those that the study lists. Without
    ``detected``, the calls are as the study gives them.
    """
    chosen = (calls.c.study_id == study_id, *where)
    listed = set(
        attributes or connection.scalar(sa.select(studies.c.attributes).where(studies.c.id == study_id)) or ()
    )
    turns_of, assumed, diarized = _load_turns(connection, chosen, listed)
    linked = sa.union(*(sa.select(link).where(*chosen) for link in (calls.c.recording_id, calls.c.video_id)))
    stored = {
        row.id: row for row in connection.execute(recordings.select().where(recordings.c.id.in_(linked)))
    }
    parties, words = (load(connection, *chosen) if detected else {} for load in (load_parties, load_words))
    found = {}
    query = sa.select(calls, batches.c.name.label("batch")).outerjoin(batches).where(*chosen)
    for row in connection.execute(query):
        named = ((row.recording_name, row.recording_id), (row.video_name, row.video_id))
        call = Call(
            row.id,
            row.name,
            row.caller,
            row.task,
            row.batch,
            row.system_version,
            row.started_at,
            row.transcript,
            row.extra or {},
            _attributes(row.extra, listed),
            row.caller_channel,
            row.voices,
            row.language,
            tuple(_file(name, stored.get(key)) for name, key in dict.fromkeys(named) if name or key),
            tuple(turns_of[row.id]),
            row.id in assumed,
            row.id not in assumed and row.id not in diarized,
        )
        found[row.id] = _with_words(_with_parties(call, parties.get(row.id)), words.get(row.id))
    return found


def load_calls_by_id(
    connection: sa.Connection, study_id: int, ids: Iterable[int], *, attributes: Collection[str] = ()
) -> dict[int, Call]:
    """Like ``load_calls``, for any number of ids."""
    found: dict[int, Call] = {}
    for chunk in chunks(sorted(set(map(int, ids)))):
        found |= load_calls(connection, study_id, calls.c.id.in_(chunk), attributes=attributes)
    return found


def _with_parties(call: Call, parties: DetectedParties | None) -> Call:
    if not (audio := call.recording("audio")):
        return call
    given = call.turns if call.says_who_speaks_when else ()
    if parties is None or (given and (audio.channels == 1 or call.caller_channel is not None)):
        return replace(call, tracks=tracks_as_given(given, call.caller_channel, audio.channels))
    channel = parties.tracks["caller"].channel if parties.tracks else call.caller_channel
    # Both parties may be on one channel, beside a silent one.
    is_shared = "system" in parties.tracks and parties.tracks["system"].channel == channel
    tracks = tracks_as_given(given, channel, 1 if is_shared else audio.channels) | (
        {} if given else parties.tracks
    )
    spoken = call.turns or parties.turns
    if call.speakers_assumed and parties.has_system and call.timetable.has_times:
        spoken = tuple(with_speakers(spoken, parties.turns))
    in_a_mix = not call.turns and parties.has_system and bool(tracks["caller"].without)
    return replace(
        call,
        turns=spoken,
        tracks=tracks,
        parties=parties,
        turns_detected=not call.turns,
        overlaps_known=call.overlaps_known and not in_a_mix,
    )


def _with_words(call: Call, words: Any) -> Call:
    if words is None or words.key != call.words_key:
        return call
    texts = dict(zip(call.wordless, words.transcript.split("\n"), strict=True))
    spoken = (
        turn._replace(transcript=texts[at]) if texts.get(at) else turn for at, turn in enumerate(call.turns)
    )
    return replace(call, turns=tuple(spoken), recognised=frozenset(texts), recognised_language=words.language)


def _load_turns(
    connection: sa.Connection, chosen: tuple[sa.ColumnElement[bool], ...], listed: set[str]
) -> tuple[dict[int, list[Turn]], set[int], set[int]]:
    """Each call's turns in order, the calls whose speakers are only assumed, and the diarized ones."""
    said = turns.c["speaker", "start", "end", "transcript", "heard", "dialog_state"]
    query = sa.select(turns.c.call_id, turns.c.extra, *said).join(calls).where(*chosen)
    turns_of, assumed, diarized = defaultdict(list), set(), set()
    for call_id, extra, *turn in connection.execute(query.order_by(turns.c.call_id, turns.c.number)):
        turns_of[call_id].append(Turn._make((*turn, _attributes(extra, listed))))
        if extra and extra.get(SPEAKER_ASSUMED):
            assumed.add(call_id)
        if extra and extra.get(DIARIZED):
            diarized.add(call_id)
    return turns_of, assumed, diarized


def _attributes(extra: dict[str, Any] | None, listed: set[str]) -> Attributes:
    return tuple(sorted(pair for pair in extra.items() if pair[0] in listed)) if extra else ()


def _file(name: str, row: Any) -> Recording | UnusableFile:
    if row is None or row.problem:
        return UnusableFile(name, row and row.problem)
    return Recording(
        row.id, row.sha256, name, row.duration or 0.0, row.channels, row.sample_rate or 0, row.has_video
    )
