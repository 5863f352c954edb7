"""What is marked on each turn of a transcript."""

from typing import Any

from callgauge.study.calls import Call
from callgauge_workers.text.measures import measure_turns
from callgauge_workers.text.turn_taking import LONG_SILENCE

_FAULTS = {"interrupts": "interrupts", "repeats": "repeat", "rephrases": "rephrasing"}


def marked_turns(call: Call) -> list[dict[str, Any]]:
    """Each turn as the browser's scripts take it. Of its ``marks``, a ``fault`` stands out."""
    turns = []
    for at, (turn, facts) in enumerate(
        zip(call.turns, measure_turns(call.turns, overlaps_known=call.overlaps_known), strict=True)
    ):
        marks = [(turn.dialog_state, False)] if turn.dialog_state and turn.speaker == "system" else []
        if (wait := facts.get("latency")) is not None:
            marks.append((f"after {wait:.1f} s", wait >= LONG_SILENCE))
        elif silence := facts.get("dead_air"):
            marks.append((f"after {silence:.1f} s of silence", True))
        marks += [(text, True) for name, text in _FAULTS.items() if facts.get(name)]
        if facts.get("misheard"):
            marks.append((f"misheard as “{turn.heard}”", True))
        said = {"number": at + 1, "speaker": turn.speaker, "text": turn.transcript or ""}
        turns.append(
            said | {"marks": [{"text": text, "fault": fault} for text, fault in marks]} | _times(call, at)
        )
    return turns


def _times(call: Call, index: int) -> dict[str, float | None]:
    span = call.timetable.span_of_turn(index)
    if span.turn:
        return {"start": None, "end": None}
    return {"start": span.start, "end": call.duration if span.end is None else span.end}
