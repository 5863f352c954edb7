"""The measures that need only a call's turns, from the code behind ``timing`` and ``dialog``."""

from collections.abc import Sequence

from callgauge_workers.spans import Span, Turn
from callgauge_workers.text.turn_taking import TurnTaking, entries
from callgauge_workers.text.wording import wording_facts, wordings

Facts = dict[str, float | None]


def measure_call(turns: Sequence[Turn], duration: float | None, *, overlaps_known: bool = True) -> Facts:
    """``duration`` is the recording's, if there is one. What the turns do not define is left out."""
    counts: Facts = {"turns": len(turns) or None}
    return (
        counts
        | TurnTaking(turns, overlaps_known=overlaps_known).facts(Span(), duration)
        | wording_facts(wordings(turns))
    )


def is_of_a_party(measure: str) -> bool:
    """Whether a call's measure, or a column of ``timing``, changes when its parties are swapped."""
    return measure.startswith(("caller_", "system_"))


def measure_turns(turns: Sequence[Turn], *, overlaps_known: bool = True) -> list[Facts]:
    """One for each turn."""
    rows = []
    for entry, said in zip(entries(turns, overlaps_known=overlaps_known), wordings(turns), strict=True):
        row: Facts = entry._asdict()
        if said:
            row |= {"words": len(said.words), "repeats": said.repeats, "rephrases": said.rephrases}
            if said.word_errors is not None:
                row |= {"misheard": said.word_errors > 0, "word_errors": said.word_errors}
        rows.append(row)
    return rows
