"""Clears the store of what nothing would read again. Features are a cache: a run extracts what it lacks."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from datetime import timedelta
from typing import NamedTuple

import sqlalchemy as sa

from callgauge.db.frames import chunks
from callgauge.db.schema import now
from callgauge.db.tables.runs import examples, features, runs
from callgauge.db.tables.studies import calls, recordings, studies
from callgauge.features.sources import FeatureSource, source_of
from callgauge.home import Home
from callgauge.results.stored_runs import is_held
from callgauge.runs.automatic import sets_of_text
from callgauge.study.calls import load_calls
from callgauge.upkeep.pairing import require_matching_store
from callgauge_workers.errors import CallgaugeError
from callgauge_workers.features import FEATURE_SETS
from callgauge_workers.levels import SPEAKER_OF_LEVEL
from callgauge_workers.spans import Span
from callgauge_workers.store import feature_path, recording_path

# An ingest or a worker writes a file before the database hears of it.
_STRAY_AFTER = timedelta(days=1)


class Cleaned(NamedTuple):
    """How much was deleted from the store."""

    features: int
    other_files: int
    """What interrupted runs and ingests left."""
    megabytes: float


def clean_store(home: Home, *, feature_sets: Iterable[str] = (), dry_run: bool = False) -> Cleaned:
    """Free space by deleting features of an older version, or of calls and turns that are gone.

    Args:
        feature_sets: Also delete all features of these sets.
        home, dry_run: See ``help(callgauge)``.

    Returns:
        How many files and megabytes were deleted.

    Example:
        >>> clean_store(home, feature_sets="dialog", dry_run=True).features > 0
        True
    """
    require_matching_store(home)
    named = {each for name in feature_sets for each in sets_of_text(name) or [name]}
    with home.reading() as connection:
        if busy := [run.id for run in connection.execute(runs.select()) if is_held(run)]:
            raise CallgaugeError(f"Run {busy[0]} is using the store. Clean when it has ended.")
        cached = connection.execute(sa.select(features, recordings.c.sha256).outerjoin(recordings)).all()
        hashes = set(connection.scalars(sa.select(recordings.c.sha256)))
        stored_sets = {row.feature_set for row in cached}
        for name in named - stored_sets:
            FEATURE_SETS[name]
        # Another machine may have a plug-in or a version that this one lacks.
        versions = {name: FEATURE_SETS[name].version for name in stored_sets if name in FEATURE_SETS}
        in_use = set(_keys_in_use(connection, versions))
    unused = {
        feature_path(row.sha256, row.key): row.key
        for row in cached
        if row.feature_set in named
        or (row.version <= versions.get(row.feature_set, -1) and row.key not in in_use)
    }

    store = home.store
    known = {*map(recording_path, hashes), *(feature_path(row.sha256, row.key) for row in cached)}
    sizes = store.files("features") | store.files("recordings") | store.files("scratch")
    ours = (
        path
        for path in sizes.keys() - known
        if home.has_own_store or path.startswith("scratch/") or path.partition("/")[2][:64] in hashes
    )
    strays = {path for path in ours if now() - store.modified(path) > _STRAY_AFTER}
    doomed = unused.keys() & sizes.keys()
    if not dry_run:
        with home.writing() as connection:
            for chunk in chunks(unused.values()):
                connection.execute(features.delete().where(features.c.key.in_(chunk)))
        list(store.each(store.delete, doomed | strays))
    return Cleaned(len(doomed), len(strays), sum(sizes[path] for path in doomed | strays) / 1e6)


def _keys_in_use(connection: sa.Connection, names: Collection[str]) -> Iterator[str]:
    """Of each call's spans at every level, and of the spans that runs froze."""
    for study_id in connection.scalars(sa.select(studies.c.id)).all():
        frozen: dict[int, set[Span]] = defaultdict(set)
        used = sa.select(*examples.c["call_id", "start", "end", "turn"]).distinct().join(calls)
        for call_id, *span in connection.execute(used.where(calls.c.study_id == study_id)):
            frozen[call_id].add(Span(*span))
        for call_id, call in load_calls(connection, study_id).items():
            spans = frozen[call_id].union(*map(call.timetable.spans, SPEAKER_OF_LEVEL))
            for name in names:
                if isinstance(source := source_of(call, name), FeatureSource):
                    yield from map(source.key, spans)
