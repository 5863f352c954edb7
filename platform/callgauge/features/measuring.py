"""Works out measures from calls' turns and sound, and stores those of a whole study."""

import logging
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import sqlalchemy as sa

from callgauge.cluster.connecting import ALL_CORES, choose_cluster
from callgauge.cluster.pool import Job, Pool
from callgauge.db.frames import chunks
from callgauge.db.tables.runs import features
from callgauge.db.tables.speech import detections
from callgauge.db.tables.studies import calls
from callgauge.features.cache import Need, ensure_features, read_cached
from callgauge.features.detector_models import DetectorMissing
from callgauge.features.measure_names import CALL_MEASURES, TURN_MEASURES
from callgauge.features.stored_measures import Level, Stamp, current_key, store_table
from callgauge.features.transcribing import ensure_words
from callgauge.features.turn_detection import ensure_parties, log_parties
from callgauge.features.unknown_parties import NEEDS_PARTIES
from callgauge.home import Home
from callgauge.progress import Progress
from callgauge.study.calls import PLAYABLE, Call, load_calls
from callgauge.study.filters import Filters
from callgauge.study.studies import find_study
from callgauge_workers.errors import CallgaugeError
from callgauge_workers.extractors.sides import SYSTEM_SUFFIX
from callgauge_workers.features.timing import COLUMNS, SOUND_COLUMNS
from callgauge_workers.pretrained import is_present
from callgauge_workers.spans import Span
from callgauge_workers.speech.parties import DETECTOR
from callgauge_workers.speech.turns import DETECTOR_MODELS
from callgauge_workers.tasks import Failed, MeasureCalls
from callgauge_workers.text.measures import is_of_a_party

if TYPE_CHECKING:
    from distributed import Client

logger = logging.getLogger("callgauge")

_CALLS_AT_ONCE = 1_000
_CALLS_WORTH_A_CLUSTER = 20_000
_RECORDINGS_WORTH_A_CLUSTER = 50
SOUND_SETS = {"caller": "timing", "system": f"timing{SYSTEM_SUFFIX}"}
_SOUND_PLACES = [COLUMNS.index(name) for name in SOUND_COLUMNS]


def _of_its_recording(table: sa.Table, *where: sa.ColumnElement[bool]) -> sa.ColumnElement[bool]:
    links = (calls.c.recording_id, calls.c.video_id)
    return sa.or_(
        *(sa.exists().where(table.c.recording_id == link, *where).correlate(calls) for link in links)
    )


_UNDETECTED = NEEDS_PARTIES & ~_of_its_recording(detections, detections.c.detector == DETECTOR)
_TO_TRY_AGAIN = _of_its_recording(features, features.c.retry, features.c.feature_set.in_(SOUND_SETS.values()))


def models_to_fetch(home: Home, *, study: str | None = None) -> list[str]:
    """The pretrained models that measuring the study may download."""
    absent = [name for name in DETECTOR_MODELS if not is_present(name)]
    with home.reading() as connection:
        return (
            absent if absent and _any_call(connection, find_study(connection, study).id, _UNDETECTED) else []
        )


def measure_calls(
    home: Home,
    study_id: int,
    level: Level,
    filters: Filters,
    workers: int | None,
    client: "Client | None",
    progress: Progress,
) -> pd.DataFrame:
    """A row for each chosen call or each of its turns, by ``id``. If all calls are chosen, it is stored."""
    in_study = sa.select(calls.c.id).where(calls.c.study_id == study_id).order_by(calls.c.id)
    chosen = in_study.where(*filters.conditions())

    def look() -> tuple[str, Sequence[int], Sequence[int], bool]:
        with home.reading() as connection:
            ids, recorded = (connection.scalars(each).all() for each in (chosen, chosen.where(PLAYABLE)))
            is_all = len(ids) == connection.scalar(
                sa.select(sa.func.count()).select_from(in_study.subquery())
            )
            return current_key(connection, study_id), ids, recorded, is_all

    def in_parts(wanted: Sequence[int]) -> Iterator[list[Call]]:
        for chunk in chunks(wanted, _CALLS_AT_ONCE):
            with home.reading() as connection:
                loaded = load_calls(connection, study_id, calls.c.id.in_(chunk))
            yield list(loaded.values())

    key, ids, recorded, is_all = look()
    is_small = len(ids) < _CALLS_WORTH_A_CLUSTER and len(recorded) < _RECORDINGS_WORTH_A_CLUSTER
    with Pool(choose_cluster(client, None if workers == ALL_CORES and is_small else workers, home)) as pool:
        complete = not recorded or _detect(home, study_id, pool, progress)
        if recorded:
            log_parties(home, study_id)
            # What was detected changes the key. A second pass finds any calls that came in meanwhile.
            before, (key, ids, recorded, is_all) = key, look()
            complete = complete and (key == before or _detect(home, study_id, pool, progress))
        table = _from_turns(in_parts(ids), len(ids), level, pool, progress)
        for part in in_parts(recorded):
            _add_sound(table, home, part, level, pool, progress)
            _blank_guessed(table, part, level)
    table = table.reset_index()
    if is_all:
        with home.reading() as connection:
            complete = complete and not (
                recorded and _any_call(connection, study_id, _UNDETECTED | _TO_TRY_AGAIN)
            )
        store_table(
            home,
            study_id,
            level,
            Stamp(key, complete),
            table.drop(columns=["start", "end", "transcript"], errors="ignore"),
        )
    return table


def _any_call(connection: sa.Connection, study_id: int, which: sa.ColumnElement[bool]) -> bool:
    query = sa.select(calls.c.id).where(calls.c.study_id == study_id, which)
    return connection.scalar(query.limit(1)) is not None


def _detect(home: Home, study_id: int, pool: Pool, progress: Progress) -> bool:
    """Bring detected turns and words up to date. False if that is worth another try."""
    try:
        is_whole = ensure_parties(home, study_id, pool, progress)
        ensure_words(home, study_id, pool, progress)
    except DetectorMissing as error:
        logger.warning("Recorded calls that have no turns get only their sound's measures. %s", error)
        return False
    return is_whole


def _from_turns(
    parts: Iterator[list[Call]], total: int, level: Level, pool: Pool, progress: Progress
) -> pd.DataFrame:
    """Indexed by call, or by call and turn, in order."""
    columns = tuple(TURN_MEASURES if level == "turn" else CALL_MEASURES)

    def job(part: list[Call]) -> Job[pd.DataFrame]:
        given = [
            (
                [turn[:5] for turn in call.turns],
                call.duration if call.recordings else None,
                call.overlaps_known,
            )
            for call in part
        ]
        return Job(_described(part, level), MeasureCalls(given, level == "turn", columns), seconds=0.5)

    pieces, done = [], 0
    for batch in pool.map(map(job, parts)):
        for described, values in batch:
            if isinstance(values, Failed):
                raise CallgaugeError(f"The calls could not be measured: {values.reason}")
            pieces.append(described.join(pd.DataFrame(values, columns=list(columns))))
            done = min(done + _CALLS_AT_ONCE, total)
        progress(f"Measuring {level}s", done, total)
    nothing = _described([], level).assign(**dict.fromkeys(columns, np.nan))
    table = pd.concat(pieces or [nothing], ignore_index=True)
    if level == "call":
        return table.set_index("id").sort_index()
    table = table.astype({"speaker": "category", "dialog_state": "category"})
    return table.set_index(["id", "turn"]).sort_index()


def _described(part: list[Call], level: Level) -> pd.DataFrame:
    types: dict[str, Any]
    if level == "call":
        types = {"id": int, "roles_guessed": "boolean"}
        return pd.DataFrame(
            [(call.id, call.parties and call.roles_guessed) for call in part], columns=list(types)
        ).astype(types)
    types = {"id": int, "turn": int, "speaker": "str", "start": float, "end": float}
    types |= {"dialog_state": "str", "transcript": "str", "roles_guessed": "boolean"}
    rows = [
        (call.id, number, *turn[:3], turn.dialog_state, turn.transcript, call.parties and call.roles_guessed)
        for call in part
        for number, turn in enumerate(call.turns, 1)
    ]
    return pd.DataFrame(rows, columns=list(types)).astype(types)


def _blank_guessed(table: pd.DataFrame, part: list[Call], level: Level) -> None:
    """Where the parties may be each other, a measure of either may be the other's."""
    if guessed := [call.id for call in part if call.roles_guessed]:
        names = list(TURN_MEASURES if level == "turn" else filter(is_of_a_party, CALL_MEASURES))
        table.loc[table.index.get_level_values("id").isin(guessed), names] = np.nan


def _add_sound(
    table: pd.DataFrame, home: Home, part: list[Call], level: Level, pool: Pool, progress: Progress
) -> None:
    """Each party's levels, from the cached ``timing`` features of its side."""
    by_id = {call.id: call for call in part if call.recording("audio")}
    wanted: dict[str, dict[Any, Need]] = {}
    if level == "turn":
        wanted[""] = {
            (call.id, at + 1): Need(call.id, call.timetable.span_of_turn(at), SOUND_SETS[turn.speaker])
            for call in by_id.values()
            for at, turn in enumerate(call.turns)
        }
    else:
        for side, name in SOUND_SETS.items():
            wanted[f"{side}_"] = {call.id: Need(call.id, Span(), name) for call in by_id.values()}
    needs = (need for of_rows in wanted.values() for need in of_rows.values())
    paths = ensure_features(home, by_id, needs, pool, progress).paths
    for prefix, of_rows in wanted.items():
        if found := {row: path for row, need in of_rows.items() if isinstance(path := paths[need], str)}:
            values = np.array(read_cached(home, found.values()), float)[:, _SOUND_PLACES]
            table.loc[list(found), [prefix + name for name in SOUND_COLUMNS]] = values.round(6)
    if level == "call":
        # The loudest part of a line on which nobody speaks is not speech.
        detected = [call for call in by_id.values() if call.turns_detected]
        for side in SOUND_SETS:
            silent = [call.id for call in detected if all(turn.speaker != side for turn in call.turns)]
            table.loc[silent, [f"{side}_speech_level_db", f"{side}_snr_db"]] = np.nan
