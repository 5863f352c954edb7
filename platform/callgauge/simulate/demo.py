"""The study of ``callgauge demo``: a simulated one, with something to see on every page."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from callgauge.progress import Progress, no_progress
from callgauge.simulate.ets import ets_script
from callgauge.simulate.script import Call
from callgauge.simulate.study import write_simulation

# In standard deviations. It is large, so that 200 calls show it plainly.
_VERSION_GAIN = 2.0
_SLOW_STATES = ("toppings", "time")
_STALL_SECONDS = 3
_COLLECTION = """
[collections.second-opinion]
rubrics = ["experience"]
calls = 20
calls_per_session = 5
"""
_COMMENTS = {1: "The caller had to wait a long time for every reply.", 5: "Replies came at once."}


def simulate_demo(folder: Path, *, calls: int = 200, progress: Progress = no_progress) -> None:
    """Its v1 is slower than v2, stalls in two dialog states, and mishears more.

    It has an automatic judge, comments and a collection too.
    """
    rng = np.random.default_rng(0)
    script = ets_script(calls, rng, signal=True, full_length=False, version_gain=_VERSION_GAIN)
    for call in script.calls:
        if call.columns["system_version"] == "v1":
            _stall(call)
    write_simulation(folder, "synthetic-ets", script, 0, False, progress)
    ratings = pd.read_csv(folder / "ratings.csv", dtype={"value": object})
    of_latency = ratings["value"].astype(int).where(ratings["rubric"] == "latency")
    commented = ratings.assign(comment=of_latency.map(_COMMENTS))
    pd.concat([commented, _judged(pd.read_csv(folder / "turns.csv"))]).to_csv(
        folder / "ratings.csv", index=False
    )
    with (folder / "study.toml").open("a", encoding="utf-8") as settings:
        settings.write(_COLLECTION)


def _stall(call: Call) -> None:
    """Have the system keep the caller waiting before its prompt in a slow state."""
    prompts = (turn for turn in call.turns if turn.speaker == "system")
    if not (slow := next((turn for turn in prompts if turn.columns["dialog_state"] in _SLOW_STATES), None)):
        return

    def later(each: Any) -> Any:
        wait = _STALL_SECONDS * (each.start >= slow.start)
        return replace(each, start=round(each.start + wait, 2), end=round(each.end + wait, 2))

    call.turns, call.utterances = list(map(later, call.turns)), list(map(later, call.utterances))
    call.seconds = round(call.seconds + _STALL_SECONDS, 2)


def _judged(turns: pd.DataFrame) -> pd.DataFrame:
    """A rule that scores each call's latency from the system's usual wait."""
    waits = turns["start"] - turns.groupby("call_id")["end"].shift()
    usual = waits[turns["speaker"] == "system"].groupby(turns["call_id"]).median()
    scores = (3.3 - 2 * np.log(usual / usual.median())).clip(1, 5).round(1).dropna()
    return scores.reset_index(name="value").assign(rater_id="stopwatch", role="model", rubric="latency")
