"""Finds the files that a user names, and works through them with no study and no database."""

import time
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from callgauge.cluster.connecting import ALL_CORES, choose_cluster
from callgauge.cluster.pool import Job, Pool
from callgauge.progress import Progress
from callgauge_workers.errors import CallgaugeError
from callgauge_workers.media.suffixes import MEDIA_SUFFIXES
from callgauge_workers.tasks import Task

if TYPE_CHECKING:
    from distributed import Client

# A cluster takes a few seconds to start, which only a longer job wins back.
_WORTH_A_CLUSTER_SECONDS = 10


def find_recordings(
    paths: Iterable[str | Path] | str | Path, suffixes: Collection[str] = MEDIA_SUFFIXES
) -> list[Path]:
    """The files named, and those with one of the ``suffixes`` in and under the folders named."""
    found = []
    for path in map(Path, [paths] if isinstance(paths, str | Path) else paths):
        if not path.is_dir():
            found.append(path)
            continue
        inside = [
            file
            for file in path.rglob("*")
            if file.suffix.lower() in suffixes and not file.name.startswith(".") and not file.is_dir()
        ]
        if not inside:
            raise CallgaugeError(f"{path} holds no recordings ({' '.join(sorted(suffixes))}).")
        found += sorted(inside)
    if not found:
        raise CallgaugeError("Name at least one recording, or a folder of them.")
    return list(dict.fromkeys(found))


def run_on_files(
    tasks: dict[Path, Task], workers: int | None, client: "Client | None", progress: Progress, stage: str
) -> dict[Path, Any]:
    """Each file's result, in the order given. ``ALL_CORES`` starts workers only if the job proves long."""
    sizes = {path: path.stat().st_size if path.is_file() else 0 for path in tasks}
    waiting = dict(tasks)
    results: dict[Path, Any] = {}

    def work(pool: Pool, paths: Iterable[Path]) -> None:
        for batch in pool.map(Job(path, waiting.pop(path), 0.003 + sizes[path] / 3e7) for path in paths):
            results.update(batch)
            progress(stage, len(results), len(tasks))

    def until_it_proves_long() -> Iterator[Path]:
        first, *others = sorted(tasks, key=sizes.__getitem__)
        # The first file also pays for loading and compiling, which workers must not do all at once.
        work(Pool(), [first])
        started, done, left = time.monotonic(), 0, sum(sizes[path] for path in others)
        for path in others if client is None and workers in (None, ALL_CORES, 1) else ():
            elapsed = time.monotonic() - started
            if workers == ALL_CORES and elapsed > 0.5 and elapsed * left > _WORTH_A_CLUSTER_SECONDS * done:
                return
            yield path
            done, left = done + sizes[path], left - sizes[path]

    work(Pool(), until_it_proves_long())
    with Pool(choose_cluster(client, workers)) as pool:
        work(pool, list(waiting))
    return {path: results[path] for path in tasks}
