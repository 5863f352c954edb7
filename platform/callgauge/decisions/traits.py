"""What may set one group's calls apart: measures, visits to dialog states, and what happens in those."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from callgauge.decisions.groups import Grouping
from callgauge.decisions.outcomes import Outcome, Work, read_measures
from callgauge.features.measure_names import CALL_MEASURES, Measure
from callgauge.ratings.grouped import ratio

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


def read_turns(grouping: Grouping, shown: Iterable[Trait], work: Work) -> pd.DataFrame:
    """The chosen calls' turns, with what ``state_traits`` needs and what examples of ``shown`` do.

    A caller's turn that names no state is in that of the turn before.
    """
    measures = [*(column for _, column, _ in _IN_A_STATE.values()), *(each.turn_measure for each in shown)]
    turns = read_measures(grouping, "turn", work, sorted({"turn", "speaker", "dialog_state", *measures}))
    before = turns.groupby("call")["dialog_state"].ffill()
    return turns.assign(dialog_state=before.where(turns["speaker"] == "caller", turns["dialog_state"]))


def state_traits(turns: pd.DataFrame) -> Iterator[Trait]:
    """For each of the commonest states: how often a call visits it, and how the turns in it go."""
    states, names = pd.factorize(turns["dialog_state"], sort=True)
    if not (stated := states >= 0).any():
        return
    call_of, calls = pd.factorize(turns["call"].to_numpy()[stated], sort=True)
    states, by_system = states[stated], (turns["speaker"] == "system").to_numpy()[stated]
    # An exchange is one visit, though both its turns name the state.
    speaker = "system" if by_system.any() else "caller"
    spoken_by = {"system": by_system, "caller": ~by_system}
    visited = pd.unique((call_of * len(names) + states)[spoken_by[speaker]]) % len(names)
    reach = np.bincount(visited, minlength=len(names))
    commonest = [at for at in np.argsort(-reach, kind="stable")[:_MOST_STATES] if reach[at] >= _FEWEST_CALLS]
    # All the rarer states share the last row.
    row_of = np.full(len(names), len(commonest))
    row_of[commonest] = np.arange(len(commonest))
    cells, shape = row_of[states] * len(calls) + call_of, (len(commonest) + 1, len(calls))

    def totals(values: np.ndarray) -> np.ndarray:
        """By the state's row, and call."""
        return np.bincount(cells, values, shape[0] * shape[1]).reshape(shape)

    for at, visits in zip(commonest, totals(spoken_by[speaker]), strict=False):
        outcome, state = Outcome(calls, visits, step=1), names[at]
        yield Trait(outcome, Measure(f"Visits to the state “{state}”", "count", None), state, speaker)
    for name, (whose, column, measure) in _IN_A_STATE.items():
        values = turns[column].to_numpy()[stated]
        known = spoken_by[whose] & np.isfinite(values)
        by_state = totals(np.where(known, values, 0)), totals(known)
        all_sums, all_sizes = (each.sum(axis=0) for each in by_state)
        for at in sorted(commonest):
            (sums, sizes), state = (each[row_of[at]] for each in by_state), names[at]
            means = ratio(sums, sizes)
            beyond = means - ratio(all_sums - sums, all_sizes - sizes)
            if (has_both := np.isfinite(beyond)).sum() >= _FEWEST_CALLS:
                bounds, step = ((0, 1), 1) if measure.unit == "share" else (None, 0)
                outcome = Outcome(calls[sizes > 0], means[sizes > 0], measure=name, bounds=bounds, step=step)
                yield Trait(
                    outcome,
                    measure._replace(title=f"{measure.title} in the state “{state}”"),
                    str(state),
                    whose,
                    column,
                    replace(outcome, calls=calls[has_both], values=beyond[has_both], bounds=None),
                )
