"""From a transcript's cues, which are cut to fit a screen or a recogniser's window, to turns."""

from collections.abc import Sequence

from callgauge_workers.spans import Turn

_SAME_BREATH_SECONDS = 0.1
_SENTENCE_ENDS = tuple(".?!\u2026\u3002\uff1f\uff01")


def turns_of_cues(cues: Sequence[Turn]) -> tuple[Turn, ...]:
    """A cue with no label is the last speaker's, and one that carries on a sentence at once joins it."""
    speaker = next((cue.speaker for cue in cues if cue.speaker), "")
    turns: list[Turn] = []
    for cue in cues:
        speaker, text = cue.speaker or speaker, (cue.transcript or "").strip()
        if turns and speaker == turns[-1].speaker and _carries_on(turns[-1], cue):
            turns[-1] = turns[-1]._replace(end=cue.end, transcript=f"{turns[-1].transcript} {text}")
        elif text:
            turns.append(Turn(speaker, cue.start, cue.end, text))
    return tuple(turns)


def _carries_on(turn: Turn, cue: Turn) -> bool:
    # Without labels, the next cue may be the other party's.
    if not turn.speaker or turn.end is None or cue.start is None:
        return False
    return abs(cue.start - turn.end) <= _SAME_BREATH_SECONDS and not str(turn.transcript).endswith(
        _SENTENCE_ENDS
    )
