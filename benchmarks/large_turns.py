"""Adds synthetic turns to the home that large_home.py builds, and stores their measures.

Each call has 16 turns in 12 dialog states. Later versions reply sooner and mishear less.
"""

import numpy as np
import pandas as pd
import sqlalchemy as sa

from callgauge import Home, call_measures
from callgauge.cluster.connecting import ALL_CORES
from callgauge.db.frames import insert_frame
from callgauge.db.tables.studies import calls, recordings, turns
from callgauge.study.studies import find_study, touch_study

TURNS = 16
STATES = [f"state_{number}" for number in range(12)]


def add_turns(home: Home, *, measured: bool = True) -> Home:
    random = np.random.default_rng(0)
    with home.writing() as connection:
        size = connection.execute(sa.select(sa.func.count()).select_from(calls)).scalar_one()
        call = np.repeat(np.arange(1, size + 1), TURNS)
        by_system, lateness = np.tile([True, False], len(call) // 2), call / size
        lengths = random.uniform(0.5, 1.2, len(call))
        waits = random.uniform(0.1, 0.8, len(call)) * np.where(by_system, 1.5 - lateness, 1)
        ends = np.cumsum((lengths + waits).reshape(size, TURNS), axis=1).ravel()
        said = pd.Series(random.integers(500, size=len(call))).map("some words like number{}".format)
        heard = said.mask(random.random(len(call)) < 0.4 - 0.2 * lateness, said + " too")
        rows = {
            "call_id": call,
            "number": np.tile(np.arange(1, TURNS + 1), size),
            "speaker": np.where(by_system, "system", "caller"),
            "start": (ends - lengths).round(2),
            "end": ends.round(2),
            "transcript": said,
            "heard": heard.mask(by_system),
            "dialog_state": pd.Series(random.choice(STATES, len(call))).where(by_system),
        }
        insert_frame(connection, turns, pd.DataFrame(rows))
        touch_study(connection, find_study(connection).id)
    if not measured:
        return home
    # The recordings have no files, so they pass for silent while the calls are measured.
    _set_channels(home, 0)
    for level in ("call", "turn"):
        call_measures(home, level=level, workers=ALL_CORES)
    _set_channels(home, 1)
    return home


def _set_channels(home: Home, channels: int) -> None:
    with home.writing() as connection:
        connection.execute(recordings.update().values(channels=channels))
