"""Measures of a study's calls and turns: numbers with a unit, which need no rating and no training."""

import logging
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd
import sqlalchemy as sa

from callgauge.cluster.connecting import ALL_CORES, choose_cluster
from callgauge.cluster.pool import Job, Pool
from callgauge.db.frames import chunks
from callgauge.db.tables.studies import calls
from callgauge.features.cache import Need, ensure_features, read_cached
from callgauge.features.detections import DetectorMissing
from callgauge.features.measure_names import CALL_MEASURES, TURN_MEASURES
from callgauge.features.transcribing import ensure_words
from callgauge.features.turn_detection import ensure_parties, log_parties
from callgauge.home import Home
from callgauge.progress import Progress, no_progress
from callgauge.study.calls import PLAYABLE, Call, load_calls
from callgauge.study.filters import EVERY_CALL, Filters
from callgauge.study.studies import find_study
from callgauge_workers.errors import CallgaugeError
from callgauge_workers.extractors.sides import SYSTEM_SUFFIX
from callgauge_workers.features.timing import COLUMNS, SOUND_COLUMNS
from callgauge_workers.spans import Span
from callgauge_workers.tasks import Failed, MeasureCalls

if TYPE_CHECKING:
    from distributed import Client

logger = logging.getLogger("callgauge")

_CALLS_AT_ONCE = 1_000
_CALLS_WORTH_A_CLUSTER = 20_000
_RECORDINGS_WORTH_A_CLUSTER = 50
SOUND_SETS = {"caller": "timing", "system": f"timing{SYSTEM_SUFFIX}"}
_SOUND_PLACES = [COLUMNS.index(name) for name in SOUND_COLUMNS]
_TYPES = {"count": "Int64", "yes or no": "boolean"}


def call_measures(
    home: Home,
    *,
    level: Literal["call", "turn"] = "call",
    study: str | None = None,
    filters: Filters = EVERY_CALL,
    workers: int | None = None,
    client: "Client | None" = None,
    progress: Progress = no_progress,
) -> pd.DataFrame:
    """A row for each call, or for each turn, with its measures. One that a call does not define is null.

    A call's row starts with ``call_id``, ``task`` and ``system_version``. A turn's starts with ``call_id``,
    ``turn`` (from 1), ``speaker``, ``start``, ``end``, ``dialog_state`` and ``transcript``. Recorded calls
    that have no turns get detected ones.
    """
    if level not in ("call", "turn"):
        raise CallgaugeError(f"Measures are of a call or a turn, and not of {level!r}.")
    with home.reading() as connection:
        study_id = find_study(connection, study).id
        filters.check(connection, study_id)
        chosen = sa.select(calls.c.id).where(calls.c.study_id == study_id, *filters.conditions())
        ids = connection.scalars(chosen.order_by(calls.c.id)).all()
        recorded = connection.scalars(chosen.where(PLAYABLE).order_by(calls.c.id)).all()
    if (
        workers == ALL_CORES
        and len(ids) < _CALLS_WORTH_A_CLUSTER
        and len(recorded) < _RECORDINGS_WORTH_A_CLUSTER
    ):
        workers = None

    def in_parts(wanted: Any) -> Iterator[list[Call]]:
        for chunk in chunks(wanted, _CALLS_AT_ONCE):
            with home.reading() as connection:
                loaded = load_calls(connection, study_id, calls.c.id.in_(chunk))
            yield list(loaded.values())

    with Pool(choose_cluster(client, workers, home)) as pool:
        if recorded:
            try:
                ensure_parties(home, study_id, pool, progress)
                log_parties(home, study_id)
                ensure_words(home, study_id, pool, progress)
            except DetectorMissing as error:
                logger.warning("Recorded calls that have no turns get only their sound's measures. %s", error)
        table = _from_turns(in_parts(ids), len(ids), level, pool, progress)
        for part in in_parts(recorded):
            _add_sound(table, home, part, level, pool, progress)
    measures = TURN_MEASURES if level == "turn" else CALL_MEASURES
    types = {name: _TYPES[each.unit] for name, each in measures.items() if each.unit in _TYPES}
    return table.astype(types).reset_index()


def _from_turns(
    parts: Iterator[list[Call]], total: int, level: str, pool: Pool, progress: Progress
) -> pd.DataFrame:
    """By call, or by call and turn, in the order of the calls' ids."""
    columns = tuple(TURN_MEASURES if level == "turn" else CALL_MEASURES)

    def job(part: list[Call]) -> Job[pd.DataFrame]:
        given = [
            ([turn[:5] for turn in call.turns], call.duration if call.recordings else None) for call in part
        ]
        return Job(_described(part, level), MeasureCalls(given, level == "turn", columns), seconds=0.5)

    pieces, done = [], 0
    for batch in pool.map(map(job, parts)):
        for described, values in batch:
            if isinstance(values, Failed):
                raise CallgaugeError(f"The calls could not be measured: {values.reason}")
            pieces.append(described.join(pd.DataFrame(values, columns=list(columns))))
            done = min(done + _CALLS_AT_ONCE, total)
        progress("Measuring calls", done, total)
    nothing = _described([], level).assign(**dict.fromkeys(columns, np.nan))
    table = pd.concat(pieces or [nothing], ignore_index=True)
    return table.set_index(["call_id", "turn"] if level == "turn" else "call_id").sort_index()


def _described(part: list[Call], level: str) -> pd.DataFrame:
    if level == "call":
        facts = [(call.name, call.task, call.system_version) for call in part]
        return pd.DataFrame(facts, columns=["call_id", "task", "system_version"], dtype="str")
    types = {"call_id": "str", "turn": int, "speaker": "str", "start": float, "end": float}
    types |= {"dialog_state": "str", "transcript": "str"}
    rows = [
        (call.name, number, *turn[:3], turn.dialog_state, turn.transcript)
        for call in part
        for number, turn in enumerate(call.turns, 1)
    ]
    return pd.DataFrame(rows, columns=list(types)).astype(types)


def _add_sound(
    table: pd.DataFrame, home: Home, part: list[Call], level: str, pool: Pool, progress: Progress
) -> None:
    """Each party's levels, from the cached ``timing`` features of its side."""
    by_id = {call.id: call for call in part if call.recording("audio")}
    wanted: dict[str, dict[Any, Need]] = {}
    if level == "turn":
        wanted[""] = {
            (call.name, at + 1): Need(call.id, call.timetable.span_of_turn(at), SOUND_SETS[turn.speaker])
            for call in by_id.values()
            for at, turn in enumerate(call.turns)
        }
    else:
        for side, name in SOUND_SETS.items():
            wanted[f"{side}_"] = {call.name: Need(call.id, Span(), name) for call in by_id.values()}
    needs = (need for of_rows in wanted.values() for need in of_rows.values())
    paths = ensure_features(home, by_id, needs, pool, progress).paths
    for prefix, of_rows in wanted.items():
        if found := {row: path for row, need in of_rows.items() if isinstance(path := paths[need], str)}:
            values = np.array(read_cached(home, found.values()), float)[:, _SOUND_PLACES]
            table.loc[list(found), [prefix + name for name in SOUND_COLUMNS]] = values.round(6)
