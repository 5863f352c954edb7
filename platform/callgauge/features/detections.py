"""Runs a detector on the recordings that it has not yet heard, and keeps what it finds."""

import logging
from collections.abc import Callable, Collection
from typing import Any, NamedTuple

import sqlalchemy as sa

from callgauge.cluster.pool import Job, Pool
from callgauge.db.frames import chunks
from callgauge.db.tables.speech import detections
from callgauge.db.tables.studies import recordings
from callgauge.features.detector_models import fetch_models
from callgauge.home import Home
from callgauge.progress import Progress
from callgauge.study.calls import Recording
from callgauge_workers.tasks import Failed, Task

logger = logging.getLogger("callgauge")


class Detector(NamedTuple):
    name: str
    stage: str
    task: Callable[[str, str], Task]
    """From the store's URL and a recording's SHA-256."""
    models: tuple[str, ...]


def detect(
    home: Home, detector: Detector, wanted: Collection[Recording], pool: Pool, progress: Progress
) -> dict[int, Any]:
    """The results as JSON, by recording id. One that cannot be decoded has None, with a warning."""
    by_id = {recording.id: recording for recording in wanted}
    found = _stored(home, detector, by_id)
    if not (waiting := [each for key, each in by_id.items() if key not in found]):
        return found
    fetch_models(detector.models)
    jobs = (Job(each, detector.task(home.store_url, each.sha256), each.duration / 200) for each in waiting)
    done = 0
    progress(detector.stage, 0, len(waiting))
    for batch in pool.map(jobs, models=detector.models):
        results = {}
        for recording, result in batch:
            if isinstance(result, Failed):
                logger.warning("%s: %s", recording.name, result.reason)
            if not (isinstance(result, Failed) and result.retry):
                results[recording.id] = None if isinstance(result, Failed) else result
        _store(home, detector, results)
        done += len(batch)
        progress(detector.stage, done, len(waiting))
    return found | _stored(home, detector, [each.id for each in waiting])


def _stored(home: Home, detector: Detector, ids: Collection[int]) -> dict[int, Any]:
    query = sa.select(detections.c.recording_id, detections.c.result).where(
        detections.c.detector == detector.name
    )
    with home.reading() as connection:
        return {
            key: result
            for chunk in chunks(ids)
            for key, result in connection.execute(query.where(detections.c.recording_id.in_(chunk)))
        }


def _store(home: Home, detector: Detector, results: dict[int, Any]) -> None:
    with home.writing() as connection:
        # The lock keeps two commands from inserting one key, and finds what was removed in the meantime.
        locked = sa.select(recordings.c.id).where(recordings.c.id.in_(results)).order_by(recordings.c.id)
        if alive := connection.scalars(locked.with_for_update()).all():
            ours = (detections.c.detector == detector.name, detections.c.recording_id.in_(alive))
            connection.execute(detections.delete().where(*ours))
            rows = [{"recording_id": key, "detector": detector.name, "result": results[key]} for key in alive]
            connection.execute(detections.insert(), rows)
