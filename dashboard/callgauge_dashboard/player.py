"""A call's player, with its turns on a timeline and its transcript."""

from collections.abc import Mapping, Sequence

from callgauge.colours import NEUTRAL, ROLE_COLOURS
from callgauge.study.calls import Call
from callgauge_dashboard.browser import component
from callgauge_dashboard.marks import marked_turns
from callgauge_dashboard.recordings import recording_url
from callgauge_dashboard.text import say

_PLAYER = component("player")


def show_player(
    call: Call, *, remarks: Mapping[int, Sequence[str]] | None = None, focus: int | None = None
) -> None:
    """``remarks`` go under turns, by position. ``focus`` is the position of a turn to cue."""
    sources = [{"url": recording_url(each.sha256), "video": each.has_video} for each in call.recordings]
    if len(sources) == 2:
        sources[0]["video"] = False
    turns = [turn | {"remarks": (remarks or {}).get(at, [])} for at, turn in enumerate(marked_turns(call))]
    _PLAYER(
        key=f"player-{call.id}",
        data={
            "sources": sources,
            "turns": turns,
            "duration": call.duration,
            "colours": {"caller": ROLE_COLOURS["caller"], "system": NEUTRAL},
            "focus": None if focus is None else {"turn": focus},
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
