"""Turns that show a trait, for someone to read or hear."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from callgauge.decisions.groups import Grouping
from callgauge.decisions.traits import Trait
from callgauge.study.calls import find_call

_EXAMPLES = 3


@dataclass(frozen=True)
class Example:
    """A turn, or if the call has none that shows the trait, the call alone."""

    call_id: str
    group: str
    value: float
    """The trait's, in that call."""
    turn: int | None = None
    """From 1."""
    speaker: str | None = None
    start: float | None = None
    end: float | None = None
    transcript: str | None = None
    heard: str | None = None
    dialog_state: str | None = None


def find_examples(grouping: Grouping, trait: Trait, group: str, turns: pd.DataFrame) -> tuple[Example, ...]:
    """The most telling turn in each of that group's calls where the trait is strongest."""
    sign = -1 if trait.measure.worse == "lower" else 1
    own = trait.outcome.only(np.asarray(grouping.groups[trait.outcome.calls] == group))
    own = own.only(pd.Series(sign * own.values).nlargest(_EXAMPLES, keep="all").index.to_numpy())
    ranked = pd.DataFrame({"call": own.calls, "value": own.values, "name": grouping.call_names[own.calls]})
    strongest = ranked.sort_values(["value", "name"], ascending=[sign < 0, True]).head(_EXAMPLES)
    examples = []
    for call, value, name in strongest.itertuples(index=False):
        telling = trait.turns(turns[turns["call"] == call])
        if telling.empty:
            examples.append(Example(name, group, value))
            continue
        row = telling.iloc[np.argmax(sign * telling[trait.turn_measure].to_numpy(float))]
        turn = find_call(grouping.home, name, study=grouping.study).turns[row["turn"] - 1]
        state = row["dialog_state"] if pd.notna(row["dialog_state"]) else None
        said = turn.speaker, turn.start, turn.end, turn.transcript, turn.heard, state
        examples.append(Example(name, group, value, int(row["turn"]), *said))
    return tuple(examples)
