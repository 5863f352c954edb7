"""Extracts the features that the store lacks, decoding each recording once for all its spans and sets."""

import logging
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import sqlalchemy as sa

from callgauge.cluster.pool import Job, Pool
from callgauge.db.frames import chunks
from callgauge.db.tables import studies as tables
from callgauge.db.tables.runs import features
from callgauge.features.sentences import encode_sentences
from callgauge.features.sources import FeatureSource, source_of
from callgauge.home import Home
from callgauge.progress import Progress
from callgauge.study.calls import Call, Recording
from callgauge_workers.errors import Unavailable
from callgauge_workers.extraction import warm_up
from callgauge_workers.extractors.contract import Unusable
from callgauge_workers.features import FEATURE_SETS
from callgauge_workers.spans import Span
from callgauge_workers.store import CALL_FEATURES
from callgauge_workers.tasks import ExtractCall, Failed
from callgauge_workers.text.reading import sentences_of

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


@dataclass
class _Pass:
    """The sets that describe one call from one reading of one recording, or of none."""

    call: Call
    source: FeatureSource
    """Any of its sets', since they share the recording, the track and the turns."""
    keys: dict[str, dict[Span, str]] = field(default_factory=dict)


def ensure_features(
    home: Home, calls: Mapping[int, Call], needs: Iterable[Need], pool: Pool, progress: Progress
) -> Cached:
    """Find each need in the cache, after extracting those that it lacks."""
    wanted = list(dict.fromkeys(needs))
    pairs = dict.fromkeys((need.call_id, need.feature_set) for need in wanted)
    sources = {(call_id, name): source_of(calls[call_id], name) for call_id, name in pairs}
    keyed = {
        need: (source, source.key(need.span))
        for need in wanted
        if isinstance(source := sources[need.call_id, need.feature_set], FeatureSource)
    }
    problems = _settled(home, {key for _, key in keyed.values()})
    passes = _passes(calls, keyed, set(problems))
    problems |= _extract(home, passes, pool, progress)

    def place(need: Need) -> str | Unusable:
        if isinstance(lacking := sources[need.call_id, need.feature_set], Unusable):
            return lacking
        source, key = keyed[need]
        if problem := problems[key]:
            return Unusable(f"{source.recording.name}: {problem}" if source.recording else problem)
        return source.path(key)

    return Cached({need: place(need) for need in wanted}, sum(bool(each.source.recording) for each in passes))


def _settled(home: Home, keys: set[str]) -> dict[str, str | None]:
    """The keys that need no further try, each with why it has no features, if so."""
    query = sa.select(features.c.key, features.c.problem).where(~features.c.retry)
    with home.reading() as connection:
        return {
            key: problem
            for chunk in chunks(keys)
            for key, problem in connection.execute(query.where(features.c.key.in_(chunk)))
        }


def _passes(
    calls: Mapping[int, Call], keyed: dict[Need, tuple[FeatureSource, str]], known: set[str]
) -> list[_Pass]:
    passes: dict[tuple[Any, ...], _Pass] = {}
    for need, (source, key) in keyed.items():
        # Calls that are alike share their keys, and the first of them asks for all.
        if key not in known:
            known.add(key)
            medium = source.recording and source.feature_set.medium
            call = calls[need.call_id]
            told = call.context(source.feature_set).turns if call.turns_detected or call.recognised else ()
            reading = (need.call_id, medium, source.track, told)
            one = passes.get(reading) or passes.setdefault(reading, _Pass(call, source))
            one.keys.setdefault(need.feature_set, {})[need.span] = key
    return list(passes.values())


def _extract(home: Home, passes: list[_Pass], pool: Pool, progress: Progress) -> dict[str, str | None]:
    if not passes:
        return {}
    lacking = {name for each in passes for name in each.keys}
    vectors = {
        name: encode_sentences(name, (each.call for each in passes if name in each.keys), pool, progress)
        for name in sorted(lacking)
        if FEATURE_SETS[name].sentence_encoder
    }
    progress("Extracting features", 0, len(passes))
    warm_up(lacking)
    problems: dict[str, str | None] = {}
    done = 0
    for batch in pool.map((_job(home, each, vectors) for each in passes), feature_sets=lacking):
        rows = [row for each, result in batch for row in _rows(each, result)]
        record_outcomes(home, rows)
        problems |= {row["key"]: row["problem"] for row in rows}
        done += len(batch)
        progress("Extracting features", done, len(passes))
    return problems


def _job(home: Home, one: _Pass, vectors: dict[str, dict[str, np.ndarray]]) -> Job[_Pass]:
    source, sets = one.source, {name: FEATURE_SETS[name] for name in one.keys}
    context = one.call.context(source.feature_set).only(
        {kind for each in sets.values() for kind in each.reads}
    )
    for name in vectors.keys() & sets.keys():
        own = {text: vectors[name][text] for text in sentences_of(context)}
        context.shared[repr(sets[name].sentence_encoder)] = own
    task = ExtractCall(home.store_url, source.sha256, source.track, context, one.keys)
    if not source.recording:
        return Job(one, task, 0.002 * sum(map(len, one.keys.values())))
    speeds = (each.speed or (30 if each.medium == "video" or each.models else 1000) for each in sets.values())
    return Job(one, task, 0.003 + sum(source.recording.duration / speed for speed in speeds))


def _rows(one: _Pass, result: dict[str, str] | Failed) -> list[dict[str, Any]]:
    owner = one.source.recording or one.call
    if isinstance(result, Failed):
        logger.warning("%s: %s", owner.name, result.reason)
    return [
        outcome_row(
            key,
            owner,
            name,
            FEATURE_SETS[name].version,
            result if isinstance(result, Failed) else result.get(key),
        )
        for name, keys in one.keys.items()
        for key in keys.values()
    ]


def outcome_row(
    key: str, owner: Recording | Call, name: str, version: int, problem: Failed | str | None
) -> dict[str, Any]:
    """A row of the table ``features``, which is deleted with its ``owner``."""
    return {
        "key": key,
        "recording_id": owner.id if isinstance(owner, Recording) else None,
        "call_id": owner.id if isinstance(owner, Call) else None,
        "feature_set": name,
        "version": version,
        "problem": problem.reason if isinstance(problem, Failed) else problem,
        "failed": isinstance(problem, Failed),
        "retry": isinstance(problem, Failed) and problem.retry,
    }


def record_outcomes(home: Home, rows: list[dict[str, Any]]) -> None:
    """Replaces earlier failures of the same recordings and sets, whose cause may have been mended."""
    with home.writing() as connection:
        for table, link in ((tables.recordings, features.c.recording_id), (tables.calls, features.c.call_id)):
            if not (own := [row for row in rows if row[link.name]]):
                continue
            # The lock keeps two runs from inserting one key, and finds what was removed in the meantime.
            touched = sa.select(table.c.id).where(table.c.id.in_({row[link.name] for row in own}))
            alive = set(connection.scalars(touched.order_by(table.c.id).with_for_update()))
            tried = sa.tuple_(link, features.c.feature_set).in_(
                {(row[link.name], row["feature_set"]) for row in own}
            )
            connection.execute(features.delete().where(link.in_(alive), features.c.failed, tried))
            for chunk in chunks(row for row in own if row[link.name] in alive):
                connection.execute(features.delete().where(features.c.key.in_([row["key"] for row in chunk])))
                connection.execute(features.insert(), chunk)


def discard_orphaned_call_features(home: Home, connection: sa.Connection) -> None:
    """Delete the files of features that came from turns or words, and whose rows went with their call."""
    kept = set(connection.scalars(sa.select(features.c.key).where(features.c.call_id.is_not(None))))
    names = home.store.names(CALL_FEATURES) if kept else []
    orphans = [f"{CALL_FEATURES}/{name}" for name in names if name.removesuffix(".npy") not in kept]
    list(home.store.each(home.store.delete, orphans if kept else [CALL_FEATURES]))


def forget_missing(home: Home, paths: Iterable[str]) -> int:
    """Drop the records of features that are no longer in the store, so that they are extracted again."""
    gone = [
        path.rpartition("/")[2].removesuffix(".npy") for path in set(paths) if not home.store.exists(path)
    ]
    with home.writing() as connection:
        for chunk in chunks(gone):
            connection.execute(features.delete().where(features.c.key.in_(chunk)))
    return len(gone)


def read_cached(home: Home, paths: Collection[str]) -> list[np.ndarray]:
    try:
        return list(home.store.each(home.store.read_array, paths))
    except FileNotFoundError:
        forget_missing(home, paths)
        raise Unavailable(f"Cached features are gone from the store {home.store_url}. Try again.") from None
