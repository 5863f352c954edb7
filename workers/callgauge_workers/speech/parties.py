"""The voices that were detected in a recording, and which of them is the caller's."""

from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum
from typing import Any, NamedTuple

from callgauge_workers.levels import Timetable
from callgauge_workers.spans import OTHER_PARTY, Turn
from callgauge_workers.stretches import Said, Stretch, Track, joined, minus, seconds_in

DETECTOR = "silero-pyannote-3"
"""Change it whenever ``find_voices`` gives other results: stored detections are keyed by it."""
_SHARE_OF_CLIPS, _UTTERANCE_SECONDS = 0.75, 20
CLIP_SECONDS = 6
"""A shorter recording of one channel is taken to be of one speaker."""

_LONGEST_PAUSE = 0.4
_SHORTEST_TURN = 0.09
_TAIL = 0.15
"""A voice is faintly heard for this long around its speech."""
_FOR_EVER = 1e6


class Voice(NamedTuple):
    channel: int | None
    """None if it is heard on all."""
    stretches: tuple[Stretch, ...]
    opens: float
    """When it first speaks clearly. What is detected before that may be a cough or the room."""
    voiceprint: tuple[float, ...]


class Detection(NamedTuple):
    """What ``find_voices`` heard. It depends on the recording alone."""

    voices: tuple[Voice, ...]
    separation: float | None = None
    """For two voices on one channel: how clearly they are two people. One person is near 0."""

    @property
    def has_a_channel_each(self) -> bool:
        return len({voice.channel for voice in self.voices}) > 1

    @property
    def main_voices(self) -> list[Voice]:
        """The two that speak most."""
        return sorted(self.voices, key=lambda voice: -seconds_in(voice.stretches))[:2]

    @classmethod
    def from_json(cls, plain: Any) -> "Detection":
        voices, separation = plain
        thawed = (
            Voice(at, tuple(map(tuple, times)), opens, tuple(sound)) for at, times, opens, sound in voices
        )
        return cls(tuple(thawed), separation)


class Basis(StrEnum):
    """How it was decided who is who."""

    SETTING = "setting"
    TURNS = "turns"
    RECURRING_VOICE = "recurring_voice"
    FIRST_TURN = "first_turn"
    WORDS = "words"
    USUAL_OPENER = "usual_opener"
    USUAL_CHANNEL = "usual_channel"
    OPENING = "opening"
    GUESS = "guess"
    """Two voices share a channel, and only who opens tells them apart. That is too little to measure by."""
    ONE_VOICE = "one_voice"

    @property
    def words(self) -> str:
        return {
            Basis.SETTING: "a setting says who is who",
            Basis.TURNS: "the caller is on the channel that fits the given turns",
            Basis.RECURRING_VOICE: "the system is the voice that recurs across the study",
            Basis.FIRST_TURN: "the given turns say who opens the call",
            Basis.WORDS: "the system is the voice that speaks like an agent",
            Basis.USUAL_OPENER: "the party that opens the study's other calls opens these",
            Basis.GUESS: "nothing shows which voice is the system's, so neither party is measured",
            Basis.USUAL_CHANNEL: "the system is on the channel where it is in most calls",
            Basis.OPENING: "the system is whoever opens the call",
            Basis.ONE_VOICE: "one voice was heard, and is taken to be the caller's",
        }[self]


class Parties(NamedTuple):
    """A recording's voices, each put down to the caller or the system."""

    voices: tuple[Voice, ...]
    speakers: tuple[str, ...]
    """For each voice."""
    basis: Basis
    caller_channel: int | None = None
    """As set, or as follows from the system's where the caller never speaks."""

    @property
    def share_a_channel(self) -> bool:
        return len(set(self.speakers)) > 1 and len({voice.channel for voice in self.voices}) == 1

    def _of(self, party: str) -> list[Voice]:
        return [voice for voice, speaker in zip(self.voices, self.speakers, strict=True) if speaker == party]

    @property
    def turns(self) -> list[Turn]:
        """In time order."""
        turns = (
            Turn(party, start, end)
            for party in ("caller", "system")
            for start, end in joined(_stretches(self._of(party)), gap=_LONGEST_PAUSE)
            if end - start >= _SHORTEST_TURN
        )
        return sorted(turns, key=lambda turn: turn.start or 0)

    def track(self, party: str) -> Track:
        """Where ``party`` is heard. One that never speaks has the background alone."""
        own = self._of(party)
        channel = own[0].channel if len({voice.channel for voice in own}) == 1 else None
        if party == "caller" and self.caller_channel is not None:
            channel = self.caller_channel
        sharing = (
            voice
            for voice in self.voices
            if voice not in own and (channel is None or voice.channel in (None, channel))
        )
        return _track(channel, _stretches(own), _stretches(sharing))


def tracks_as_given(turns: Sequence[Turn], caller_channel: int | None, channels: int) -> dict[str, Track]:
    """Where the caller is heard, and the system if a channel or ``turns`` that have times say so."""
    if channels > 1 and caller_channel is not None:
        return {"caller": Track(caller_channel), "system": Track(int(caller_channel == 0))}
    if any(turn.speaker == "system" for turn in turns):
        return {party: track_in_turns(turns, party, caller_channel) for party in OTHER_PARTY}
    return {"caller": Track(caller_channel)}


def track_in_turns(turns: Sequence[Turn], party: str, channel: int | None) -> Track:
    """Where ``party`` is heard on a channel that both share, by turns that have times."""
    return _track(channel, spoken_by(turns, party), spoken_by(turns, OTHER_PARTY[party]))


def spoken_by(turns: Sequence[Turn], party: str) -> list[Stretch]:
    """A turn with no end lasts until the next starts."""
    times = Timetable(turns)
    spans = (times.span_of_turn(at) for at, turn in enumerate(turns) if turn.speaker == party)
    return [(span.start, _FOR_EVER if span.end is None else span.end) for span in spans]


def wordless_turns(
    turns: Sequence[Turn], transcript: str | None, tracks: Mapping[str, Track], duration: float
) -> dict[int, Said]:
    """Where to hear each turn that has no words, by index. A monologue's ``transcript`` has its words."""
    times = Timetable(turns)
    if not (tracks and times.has_times) or (transcript and all(turn.speaker == "caller" for turn in turns)):
        return {}
    return {
        at: Said(tracks.get(turn.speaker, Track()), start, min(end or duration, duration))
        for at, turn in enumerate(turns)
        if not turn.transcript
        for start, end, _ in [times.span_of_turn(at)]
    }


def with_speakers(cues: Sequence[Turn], detected: Sequence[Turn]) -> list[Turn]:
    """Each timed cue of a transcript, put down to the party that speaks most during it."""
    named, first = [], 0
    for cue in cues:
        start, seconds = cue.start or 0.0, {"caller": 0.0, "system": 0.0}
        end = cue.end or start + 1
        while first < len(detected) and (detected[first].end or 0) < start:
            first += 1
        for at in range(first, len(detected)):
            speaker, begins, ends = detected[at][:3]
            if (begins or 0) > end:
                break
            seconds[speaker] += max(min(end, ends or 0) - max(start, begins or 0), 0)
        named.append(cue._replace(speaker=max(seconds, key=seconds.__getitem__)))
    return named


def _stretches(voices: Iterable[Voice]) -> list[Stretch]:
    return [stretch for voice in voices for stretch in voice.stretches]


def _track(channel: int | None, own: list[Stretch], others: list[Stretch]) -> Track:
    wide = [(round(max(start - _TAIL, 0), 3), round(end + _TAIL, 3)) for start, end in others]
    return Track(channel, tuple(minus(joined(wide, gap=_LONGEST_PAUSE), own)))


def longest_clip(clips: int, recordings: int) -> float:
    """The seconds under which one channel is one speaker's, where ``clips`` are under ``CLIP_SECONDS``.

    Among single speakers, two voices are believed only if they differ very clearly, which so little speech
    seldom shows.
    """
    return _UTTERANCE_SECONDS if clips and clips >= _SHARE_OF_CLIPS * recordings else CLIP_SECONDS
