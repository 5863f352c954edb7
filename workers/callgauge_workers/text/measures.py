"""The measures that need only a call's turns, from the code behind ``timing`` and ``dialog``."""

from collections.abc import Sequence

from callgauge_workers.spans import Span, Turn
from callgauge_workers.text.turn_taking import TurnTaking, entries
from callgauge_workers.text.wording import wording_facts, wordings

Facts = dict[str, float | None]


def measure_call(turns: Sequence[Turn], duration: float | None) -> Facts:
    """``duration`` is the recording's, if there is one. What the turns do not define is left out."""
    counts: Facts = {"turns": len(turns) or None}
    return counts | TurnTaking(turns).facts(Span(), duration) | wording_facts(wordings(turns))


def measure_turns(turns: Sequence[Turn]) -> list[Facts]:
    """One for each turn."""
    rows = []
    for entry, said in zip(entries(turns), wordings(turns), strict=True):
        row: Facts = entry._asdict()
        if said:
            row |= {"words": len(said.words), "repeats": said.repeats, "rephrases": said.rephrases}
            if said.word_errors is not None:
                row |= {"misheard": said.word_errors > 0, "word_errors": said.word_errors}
        rows.append(row)
    return rows
