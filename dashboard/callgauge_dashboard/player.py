"""A call's player, with its turns on a timeline and its transcript."""

from collections.abc import Mapping, Sequence

from callgauge.colours import NEUTRAL, ROLE_COLOURS
from callgauge.study.calls import Call
from callgauge_dashboard.browser import component
from callgauge_dashboard.recordings import recording_url
from callgauge_dashboard.text import say

_PLAYER = component("player")


def show_player(
    call: Call, *, remarks: Mapping[int, Sequence[str]] | None = None, focus: tuple[int, float] | None = None
) -> None:
    """``remarks`` go under turns, by position. ``focus`` is a turn to cue, and when to stop playing it."""
    sources = [{"url": recording_url(each.sha256), "video": each.has_video} for each in call.recordings]
    if len(sources) == 2:
        sources[0]["video"] = False
    turns = [
        {"speaker": turn.speaker, "text": turn.transcript or "", "remarks": (remarks or {}).get(at, [])}
        | _times(call, at)
        for at, turn in enumerate(call.turns)
    ]
    _PLAYER(
        key=f"player-{call.id}",
        data={
            "sources": sources,
            "turns": turns,
            "duration": call.duration,
            "colours": {"caller": ROLE_COLOURS["caller"], "system": NEUTRAL},
            "focus": focus and {"turn": focus[0], "end": focus[1]},
        },
    )
    if notes := _what_was_detected(call):
        say(" ".join(notes), "aside")
    if call.transcript and not any(turn.transcript for turn in call.turns):
        say(f"Transcript: {call.transcript}")


def _what_was_detected(call: Call) -> list[str]:
    notes = ["These turns were detected in the sound."] if call.turns_detected and call.turns else []
    if call.parties and call.parties.basis and call.parties.turns:
        notes.append(f"{call.parties.basis.words.capitalize()}.")
    elif call.speakers_assumed:
        notes.append("The transcript names no speakers, so all of it is assumed to be the caller's.")
    if call.recognised:
        which = "The" if len(call.recognised) == len(call.turns) else "Some"
        notes.append(f"{which} words were recognised by Whisper, and may be wrong.")
    return notes


def _times(call: Call, index: int) -> dict[str, float | None]:
    span = call.timetable.span_of_turn(index)
    if span.turn:
        return {"start": None, "end": None}
    return {"start": span.start, "end": call.duration if span.end is None else span.end}
