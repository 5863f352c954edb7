"""Which voice is the system's: by a setting, the voice that recurs across a study, words, or who opens."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from callgauge_workers.spans import Turn
from callgauge_workers.speech.parties import Basis, Detection, Parties, Voice, spoken_by
from callgauge_workers.stretches import minus, seconds_in
from callgauge_workers.text.role_cues import system_among

_TWO_VOICES_FROM = {"rare": 2.0, "unknown": 0.55, "usual": 0.2, "set": -0.3}
"""The separation at which one channel has two people, by how common that is in the study or if it is set."""
BY_OPENING = (Basis.OPENING, Basis.GUESS)
"""The bases that rest on nothing but who opens the call."""
_FEWEST_CALLS = 3
_MOST = 0.75
_GREETING_SECONDS = 1.0
_CALLS_COMPARED = 150
_SAME_VOICE = 0.3
"""A distance between voiceprints. One voice on one line is within 0.2 of itself, and two are past 0.4."""
_CLEARLY_NEARER = 0.5
_AS_NEAR = 3.0
_FEWEST_FOR_A_HABIT, _HABIT = 8, 0.95
"""So many calls, and such a share of them, must show that one party opens before other calls go by it."""


class Evidence(NamedTuple):
    """What is known of one call."""

    detection: Detection
    caller_channel: int | None = None
    voices: str | None = None
    """The setting: system-first, caller-first or caller-only."""
    caller: str | None = None
    turns: Sequence[Turn] = ()
    """Those that were given with times."""
    opener: str | None = None
    """Who speaks first in turns that were given without times."""
    word_scores: Sequence[int] = ()
    """The ``system_score`` of what each of the detection's main voices says, if that is known."""


def assign_roles(calls: Sequence[Evidence], *, clips: int = 0) -> list[Parties]:
    """The parties of each of a study's calls. It has so many ``clips`` besides, too short for two voices.

    In a large study, voices are compared with those of the first calls, so give them in a fixed order.
    """
    two_from = _two_voices_from(calls, clips)
    dialogs = [at for at, call in enumerate(calls) if _is_dialog(call, two_from)]
    recurrence = _Recurrence([calls[at] for at in dialogs[:_CALLS_COMPARED]])
    found = {at: _in_dialog(calls[at], recurrence) for at in dialogs}
    _follow_usual_opener(found, calls)
    usual_channel = _follow_usual_channel(found)
    usual = [
        recurrence.distance(calls[at], _system(found[at]))
        for at in dialogs[:_CALLS_COMPARED]
        if found[at].basis is Basis.RECURRING_VOICE
    ]
    system_within = min(_AS_NEAR * float(np.median(usual)), _SAME_VOICE) if usual else 0.0
    # A stray dialog says nothing of a study of one speaker, whose microphone may be on either side.
    by_channel = sum(any(voice.channel is not None for voice in call.detection.voices) for call in calls)
    if sum(calls[at].detection.has_a_channel_each for at in dialogs) < (1 - _MOST) * by_channel:
        usual_channel = None
    return [
        found.get(at) or _alone(call, recurrence, system_within, usual_channel)
        for at, call in enumerate(calls)
    ]


def _two_voices_from(calls: Sequence[Evidence], clips: int) -> float:
    shared = [call.detection for call in calls if not call.detection.has_a_channel_each]
    if len(shared) + clips <= _FEWEST_CALLS:
        return _TWO_VOICES_FROM["unknown"]
    share = sum((each.separation or 0) >= _TWO_VOICES_FROM["unknown"] for each in shared) / (
        len(shared) + clips
    )
    return _TWO_VOICES_FROM["usual" if share >= _MOST else "rare" if share <= 1 - _MOST else "unknown"]


def _is_dialog(call: Evidence, two_from: float) -> bool:
    if call.detection.separation is None:
        return call.detection.has_a_channel_each and call.voices != "caller-only"
    if call.voices:
        return call.voices != "caller-only" and call.detection.separation >= _TWO_VOICES_FROM["set"]
    return call.detection.separation >= two_from


class _Recurrence:
    """How near a voice is to those of other callers' calls."""

    def __init__(self, calls: Sequence[Evidence]) -> None:
        self._calls = calls
        pairs = [[voice.voiceprint for voice in call.detection.main_voices] for call in calls]
        self._prints = np.array(pairs)

    def distance(self, call: Evidence, voice: Voice) -> float:
        """Within which a third of the other calls have a voice, so that two system voices both recur."""
        others = [
            each.detection != call.detection and (call.caller is None or each.caller != call.caller)
            for each in self._calls
        ]
        if sum(others) < _FEWEST_CALLS - 1:
            return np.inf
        means, deviations = np.split(self._prints[others], 2, axis=-1)
        mean, deviation = np.split(np.array(voice.voiceprint), 2)
        # The Bhattacharyya distance between two Gaussians.
        variances = deviations**2 + deviation**2
        distances = (means - mean) ** 2 / variances / 4 + np.log(variances / (2 * deviations * deviation)) / 2
        return float(np.sort(distances.sum(axis=-1).min(axis=1))[max(sum(others) // 3, 1)])


def _in_dialog(call: Evidence, recurrence: _Recurrence) -> Parties:
    caller, basis = _callers_voice(call, recurrence)
    speakers = tuple("caller" if voice is caller else "system" for voice in call.detection.voices)
    return Parties(call.detection.voices, speakers, basis, call.caller_channel)


def _callers_voice(call: Evidence, recurrence: _Recurrence) -> tuple[Voice | None, Basis]:
    voices = call.detection.voices
    if call.caller_channel is not None and call.detection.has_a_channel_each:
        return next((voice for voice in voices if voice.channel == call.caller_channel), None), Basis.SETTING
    if call.turns:
        callers, systems = spoken_by(call.turns, "caller"), spoken_by(call.turns, "system")
        misfits = [
            seconds_in(minus(v.stretches, callers)) - seconds_in(minus(v.stretches, systems)) for v in voices
        ]
        return voices[np.argmin(misfits)], Basis.TURNS
    first, second = sorted(call.detection.main_voices, key=lambda voice: voice.opens)
    if call.voices:
        return first if call.voices == "caller-first" else second, Basis.SETTING
    of_first, of_second = (recurrence.distance(call, voice) for voice in (first, second))
    if min(of_first, of_second) < min(_CLEARLY_NEARER * max(of_first, of_second), _SAME_VOICE):
        return second if of_first < of_second else first, Basis.RECURRING_VOICE
    if call.opener:
        return first if call.opener == "caller" else second, Basis.FIRST_TURN
    if (system := system_among(call.word_scores)) is not None:
        return call.detection.main_voices[1 - system], Basis.WORDS
    basis = Basis.OPENING if call.detection.has_a_channel_each else Basis.GUESS
    if _SAME_VOICE < min(of_first, of_second) < np.inf:
        return second, basis  # The agents are people, who may answer with a bare "hello".
    # A machine greets at some length, and a "hello?" before that is the caller's.
    return max(first, second, key=lambda voice: _has_spoken(voice, _GREETING_SECONDS)), basis


def _has_spoken(voice: Voice, seconds: float) -> tuple[float, float]:
    """When it has spoken for so long, and when it starts."""
    for start, end in voice.stretches:
        if start >= voice.opens:
            if end - start >= seconds:
                return start + seconds, voice.opens
            seconds -= end - start
    return np.inf, voice.opens


def _system(parties: Parties) -> Voice:
    return parties.voices[parties.speakers.index("system")]


def _follow_usual_opener(found: dict[int, Parties], calls: Sequence[Evidence]) -> None:
    """Where one party opens nearly all the calls whose voices or words tell, it opens the others too."""
    known = (each for each in found.values() if each.basis in (Basis.RECURRING_VOICE, Basis.WORDS))
    openers = Counter(
        min(zip((v.opens for v in each.voices), each.speakers, strict=True))[1] for each in known
    )
    if opener := habitual(openers):
        for at, each in found.items():
            if each.basis in BY_OPENING:
                by_habit = _in_dialog(calls[at]._replace(opener=opener), _Recurrence([]))
                found[at] = by_habit._replace(basis=Basis.USUAL_OPENER)


def habitual(openers: Counter[str]) -> str | None:
    """The party that opens nearly all of enough calls, if one does."""
    enough = max(_FEWEST_FOR_A_HABIT, _HABIT * openers.total())
    return next((opener for opener, count in openers.items() if count >= enough), None)


def _follow_usual_channel(found: dict[int, Parties]) -> int | None:
    """A recorder puts the system on one channel, also in the odd call that the caller opens.

    Corrects such calls, and returns the system's channel if it has a usual one.
    """
    stereo = {at: each for at, each in found.items() if [voice.channel for voice in each.voices] == [0, 1]}
    assumed = (Basis.OPENING, Basis.USUAL_OPENER)
    known = [each for each in stereo.values() if each.basis not in assumed]
    voters = known if len(known) >= _FEWEST_CALLS else list(stereo.values())
    for speakers, count in Counter(each.speakers for each in voters).most_common(1):
        if count >= _MOST * len(voters):
            for at, each in stereo.items():
                if each.basis in assumed and each.speakers != speakers:
                    found[at] = each._replace(speakers=speakers, basis=Basis.USUAL_CHANNEL)
            return speakers.index("system")
    return None


def _alone(
    call: Evidence, recurrence: _Recurrence, system_within: float, system_channel: int | None
) -> Parties:
    """One person speaks: the caller, unless the channel, the given turns or the voice are the system's."""
    voices, speaker, basis = call.detection.voices, "caller", Basis.ONE_VOICE
    main = next(iter(call.detection.main_voices), None)
    channel, caller_channel = main.channel if main else None, call.caller_channel
    if call.voices == "caller-only":
        basis = Basis.SETTING
    elif None not in (channel, caller_channel):
        speaker, basis = "caller" if channel == caller_channel else "system", Basis.SETTING
    elif channel is not None and call.turns:
        if not spoken_by(call.turns, "caller"):
            speaker, basis = "system", Basis.TURNS
    elif main and system_within and recurrence.distance(call, main) < system_within:
        speaker, basis = "system", Basis.RECURRING_VOICE
    elif channel is not None and channel == system_channel:
        speaker, basis = "system", Basis.USUAL_CHANNEL
    if speaker == "system" and channel is not None and caller_channel is None:
        caller_channel = int(channel == 0)
    return Parties(voices, (speaker,) * len(voices), basis, caller_channel)
