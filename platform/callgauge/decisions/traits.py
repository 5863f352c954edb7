"""What may set one group's calls apart: measures, visits to dialog states, and what happens in those."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from callgauge.decisions.outcomes import Outcome
from callgauge.features.measure_names import CALL_MEASURES, Measure

_MOST_STATES = 40
_FEWEST_CALLS = 10
# Whose turns, and which of their measures, each measure of a call is made from.
_MADE_FROM = {
    f"{speaker}_{of_call}": (speaker, of_turn)
    for speaker in ("caller", "system")
    for of_call, of_turn in {
        "latency_median": "latency",
        "latency_p90": "latency",
        "interruptions": "interrupts",
        "share_of_talk": "words",
        "repeats": "repeats",
        "rephrasings": "rephrases",
        **{name: name for name in ("words", "snr_db", "speech_level_db", "noise_level_db", "clipping_share")},
    }.items()
} | {
    "system_time_to_stop": ("caller", "time_to_stop"),
    "caller_time_to_stop": ("system", "time_to_stop"),
    "dead_air": (None, "dead_air"),
    "misheard_turns": ("caller", "misheard"),
    "misheard_share": ("caller", "misheard"),
    "word_error_rate": ("caller", "word_errors"),
}
_IN_A_STATE = {
    "system_latency": ("system", "latency", Measure("System's reply time", "seconds")),
    "misheard_share": ("caller", "misheard", CALL_MEASURES["misheard_share"]),
    "caller_repeat_share": ("caller", "repeats", Measure("Share of the caller's turns repeated", "share")),
}


@dataclass(frozen=True)
class Trait:
    outcome: Outcome
    """Its ``measure`` is null for the visits to a state."""
    measure: Measure
    dialog_state: str | None = None
    speaker: str | None = None
    turn_measure: str = "turn"
    """The column that tells which of a call's turns shows it best. By default, the last."""
    beyond_other_states: Outcome | None = None
    """For a measure in one state: the same, less its mean in the call's other turns."""

    def turns(self, turns: pd.DataFrame) -> pd.DataFrame:
        """Those that it is made from."""
        for column, wanted in (("speaker", self.speaker), ("dialog_state", self.dialog_state)):
            turns = turns if wanted is None else turns[turns[column] == wanted]
        return turns[turns[self.turn_measure].notna()]


def measure_trait(outcome: Outcome) -> Trait:
    speaker, turn_measure = _MADE_FROM.get(str(outcome.measure), (None, "turn"))
    return Trait(outcome, CALL_MEASURES[str(outcome.measure)], None, speaker, turn_measure)


def with_states(turns: pd.DataFrame) -> pd.DataFrame:
    """A caller's turn that names no state is in that of the turn before."""
    before = turns.groupby("call")["dialog_state"].ffill()
    return turns.assign(dialog_state=before.where(turns["speaker"] == "caller", turns["dialog_state"]))


def state_traits(turns: pd.DataFrame) -> Iterator[Trait]:
    """For each of the commonest states: how often a call visits it, and how the turns in it go."""
    stated = turns[turns["dialog_state"].notna()]
    # An exchange is one visit, though both its turns name the state.
    speaker = "system" if (stated["speaker"] == "system").any() else "caller"
    visits = stated[stated["speaker"] == speaker].groupby(["dialog_state", "call"]).size()
    reach = visits.groupby("dialog_state").size().sort_values(ascending=False, kind="stable")
    states = reach.index[reach >= _FEWEST_CALLS][:_MOST_STATES]
    calls = np.unique(stated["call"])
    for state in states:
        outcome = Outcome(calls, visits[state].reindex(calls, fill_value=0).to_numpy(float), step=1)
        yield Trait(outcome, Measure(f"Visits to the state “{state}”", "count", None), state, speaker)
    for name, (whose, column, measure) in _IN_A_STATE.items():
        known = stated[(stated["speaker"] == whose) & stated[column].notna()].astype({column: float})
        overall = known.groupby("call")[column].agg(["sum", "size"])
        for state, part in known[known["dialog_state"].isin(states)].groupby("dialog_state"):
            here = part.groupby("call")[column].agg(["sum", "size"])
            rest, means = overall.loc[here.index] - here, here["sum"] / here["size"]
            if len(beyond := (means - rest["sum"] / rest["size"])[rest["size"] > 0]) >= _FEWEST_CALLS:
                step = float(measure.unit == "share")
                outcome = Outcome(means.index.to_numpy(), means.to_numpy(), measure=name, step=step)
                yield Trait(
                    outcome,
                    measure._replace(title=f"{measure.title} in the state “{state}”"),
                    str(state),
                    whose,
                    column,
                    replace(outcome, calls=beyond.index.to_numpy(), values=beyond.to_numpy()),
                )
