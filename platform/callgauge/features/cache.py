"""Extracts the features that the store lacks, decoding each recording once for all its spans and sets."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import sqlalchemy as sa

from callgauge.cluster.pool import Job, Pool
from callgauge.db.frames import chunks
from callgauge.db.tables.runs import features
from callgauge.db.tables.studies import recordings
from callgauge.home import Home
from callgauge.progress import Progress
from callgauge.study.calls import Call, Recording
from callgauge_workers.extraction import warm_up
from callgauge_workers.extractors.contract import Unusable
from callgauge_workers.features import FEATURE_SETS
from callgauge_workers.spans import Span
from callgauge_workers.store import feature_path
from callgauge_workers.tasks import ExtractRecording, Failed

logger = logging.getLogger("callgauge")


class Need(NamedTuple):
    call_id: int
    span: Span
    feature_set: str


class Cached(NamedTuple):
    paths: dict[Need, str | Unusable]
    """Where in the store each need's features are, or why it has none."""
    extracted: int
    """How many recordings were decoded for it."""


def ensure_features(
    home: Home, sources: Mapping[int, Call], needs: Iterable[Need], pool: Pool, progress: Progress
) -> Cached:
    wanted = list(dict.fromkeys(needs))
    sets = {name: FEATURE_SETS[name] for name in {need.feature_set for need in wanted}}
    keys = {
        need: sources[need.call_id].feature_key(need.feature_set, sets[need.feature_set], need.span)
        for need in wanted
        if sources[need.call_id].recording(sets[need.feature_set].medium)
    }
    with home.reading() as connection:
        settled = sa.select(features.c.key, features.c.problem).where(~features.c.retry)
        problems: dict[str, str | None] = {
            key: problem
            for chunk in chunks(set(keys.values()))
            for key, problem in connection.execute(settled.where(features.c.key.in_(chunk)))
        }

    # Calls that share a recording share its keys, and the first of them asks for all.
    missing = {key: need for need, key in reversed(keys.items()) if key not in problems}
    passes: dict[tuple[int, str], dict[str, dict[Span, str]]] = defaultdict(lambda: defaultdict(dict))
    for key, need in reversed(missing.items()):
        passes[need.call_id, sets[need.feature_set].medium][need.feature_set][need.span] = key
    lacking = {need.feature_set for need in missing.values()}
    if passes:
        progress("Extracting features", 0, len(passes))
        warm_up(lacking)
    done = 0
    for batch in pool.map(_jobs(home, sources, passes), feature_sets=lacking):
        rows = [row for (recording, task), result in batch for row in _rows(recording, task, result)]
        record_outcomes(home, rows)
        problems |= {row["key"]: row["problem"] for row in rows}
        done += len(batch)
        progress("Extracting features", done, len(passes))

    def place(need: Need) -> str | Unusable:
        call, medium = sources[need.call_id], sets[need.feature_set].medium
        if not (recording := call.recording(medium)):
            return Unusable(call.why_no(medium))
        problem = problems[keys[need]]
        return (
            Unusable(f"{recording.name}: {problem}")
            if problem
            else feature_path(recording.sha256, keys[need])
        )

    return Cached({need: place(need) for need in wanted}, len(passes))


def _jobs(
    home: Home,
    sources: Mapping[int, Call],
    passes: Mapping[tuple[int, str], dict[str, dict[Span, str]]],
) -> Iterator[Job[tuple[Recording, ExtractRecording]]]:
    for (call_id, medium), keys in passes.items():
        source = sources[call_id]
        recording = source.recording(medium)
        assert recording is not None
        task = ExtractRecording(
            home.store_url, recording.sha256, source.channel, source.context(), dict(keys)
        )
        slow = medium == "video" or any(FEATURE_SETS[name].models for name in keys)
        yield Job((recording, task), task, 0.003 + recording.duration * len(keys) / (50 if slow else 1000))


def _rows(
    recording: Recording, task: ExtractRecording, result: dict[str, str] | Failed
) -> list[dict[str, Any]]:
    if isinstance(result, Failed):
        logger.warning("%s: %s", recording.name, result.reason)
    return [
        outcome_row(
            key,
            recording,
            name,
            FEATURE_SETS[name].version,
            result if isinstance(result, Failed) else result.get(key),
        )
        for name, keys in task.keys.items()
        for key in keys.values()
    ]


def outcome_row(
    key: str, recording: Recording, name: str, version: int, problem: Failed | str | None
) -> dict[str, Any]:
    return {
        "key": key,
        "recording_id": recording.id,
        "feature_set": name,
        "version": version,
        "problem": problem.reason if isinstance(problem, Failed) else problem,
        "failed": isinstance(problem, Failed),
        "retry": isinstance(problem, Failed) and problem.retry,
    }


def record_outcomes(home: Home, rows: list[dict[str, Any]]) -> None:
    """Replaces earlier failures of the same recordings and sets, whose cause may have been mended."""
    with home.writing() as connection:
        touched = recordings.c.id.in_({row["recording_id"] for row in rows})
        # The lock keeps two runs from inserting one key, and finds recordings removed in the meantime.
        alive = set(
            connection.scalars(
                sa.select(recordings.c.id).where(touched).order_by(recordings.c.id).with_for_update()
            )
        )
        tried = sa.tuple_(features.c.recording_id, features.c.feature_set).in_(
            {(row["recording_id"], row["feature_set"]) for row in rows}
        )
        connection.execute(
            features.delete().where(features.c.recording_id.in_(alive), features.c.failed, tried)
        )
        for chunk in chunks(row for row in rows if row["recording_id"] in alive):
            connection.execute(features.delete().where(features.c.key.in_([row["key"] for row in chunk])))
            connection.execute(features.insert(), chunk)


def forget_missing(home: Home, paths: Iterable[str]) -> int:
    """Drop the records of features that are no longer in the store, so that they are extracted again."""
    gone = [
        path.rpartition("/")[2].removesuffix(".npy") for path in set(paths) if not home.store.exists(path)
    ]
    with home.writing() as connection:
        for chunk in chunks(gone):
            connection.execute(features.delete().where(features.c.key.in_(chunk)))
    return len(gone)
