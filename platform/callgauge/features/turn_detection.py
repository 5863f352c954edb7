"""Finds turns by voice activity in the calls that came without any."""

from collections import defaultdict

import sqlalchemy as sa

from callgauge.cluster.pool import Job, Pool
from callgauge.db.tables.runs import features
from callgauge.db.tables.studies import calls, turns
from callgauge.digests import digest
from callgauge.features.cache import outcome_row, record_outcomes
from callgauge.home import Home
from callgauge.progress import Progress
from callgauge.study.calls import Call, Recording, load_calls
from callgauge.study.studies import touch_study
from callgauge_workers.errors import CallgaugeError
from callgauge_workers.pretrained import locate
from callgauge_workers.spans import Turn
from callgauge_workers.tasks import DetectTurns, Failed

_DETECTION = "turns"
"""Stands where a feature set's name would, in the record of recordings that gave no turns."""


class DetectorMissing(CallgaugeError):
    pass


def detect_missing_turns(home: Home, study_id: int, pool: Pool, progress: Progress) -> int:
    """Return how many calls got turns."""
    with home.reading() as connection:
        sources = load_calls(connection, study_id)
        fruitless = sa.select(features.c.key).where(features.c.feature_set == _DETECTION, ~features.c.retry)
        tried = set(connection.scalars(fruitless))
    waiting: dict[tuple[Recording, int | None], list[int]] = defaultdict(list)
    for call_id, source in sources.items():
        recording = source.recording("audio")
        if recording and not source.turns and _key(recording, source.channel) not in tried:
            waiting[recording, source.channel].append(call_id)
    if not waiting:
        return 0
    models = _prepare_detector()

    jobs = (
        Job(
            (recording, channel),
            DetectTurns(home.store_url, recording.sha256, channel),
            recording.duration / 200,
        )
        for recording, channel in waiting
    )
    done = found = 0
    progress("Finding turns", 0, len(waiting))
    for batch in pool.map(jobs, models=models):
        spoken: dict[int, list[Turn]] = {}
        for (recording, channel), result in batch:
            if isinstance(result, Failed) or not result:
                problem = result if isinstance(result, Failed) else "no speech was found in it"
                record_outcomes(
                    home, [outcome_row(_key(recording, channel), recording, _DETECTION, 1, problem)]
                )
            else:
                spoken |= dict.fromkeys(waiting[recording, channel], result)
        found += _store_turns(home, study_id, spoken, sources)
        done += len(batch)
        progress("Finding turns", done, len(waiting))
    return found


def _key(recording: Recording, channel: int | None) -> str:
    return digest(recording.sha256, channel, _DETECTION)


def _prepare_detector() -> tuple[str, ...]:
    from callgauge_workers.speech.turns import DETECTOR_MODELS

    try:
        for model in DETECTOR_MODELS:
            locate(model)
    except CallgaugeError as error:
        raise DetectorMissing(str(error)) from None
    return DETECTOR_MODELS


def _store_turns(home: Home, study_id: int, spoken: dict[int, list[Turn]], sources: dict[int, Call]) -> int:
    if not spoken:
        return 0
    with home.writing() as connection:
        touch_study(connection, study_id)
        # An ingest or another run may have given them turns since they were read.
        still_bare = sa.select(calls.c.id).where(
            calls.c.id.in_(spoken), ~sa.exists().where(turns.c.call_id == calls.c.id)
        )
        bare = connection.scalars(still_bare).all()
        for call_id in bare:
            recording = sources[call_id].recording("audio")
            apart = recording is not None and recording.channels > 1 and sources[call_id].channel is not None
            origin = {"call_id": call_id, "origin": "detected" if apart else "assumed"}
            rows = [
                {"number": number, "speaker": turn.speaker, "start": turn.start, "end": turn.end} | origin
                for number, turn in enumerate(spoken[call_id], 1)
            ]
            connection.execute(turns.insert(), rows)
    return len(bare)
