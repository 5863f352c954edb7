"""Finds the files that a user names, and works through them with no study and no database."""

import logging
import time
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from callgauge.cluster.connecting import ALL_CORES, choose_cluster
from callgauge.cluster.pool import Job, Pool
from callgauge.conversations.file_names import transcript_beside
from callgauge.progress import Progress
from callgauge_workers.errors import CallgaugeError
from callgauge_workers.extractors.contract import CallContext
from callgauge_workers.media.suffixes import MEDIA_SUFFIXES
from callgauge_workers.tasks import Task

if TYPE_CHECKING:
    from distributed import Client

logger = logging.getLogger("callgauge")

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


def words_beside(recording: Path, unknown_at: int = logging.WARNING) -> tuple[CallContext, bool]:
    """What a transcript beside a recording says, and whether it has turns that name no speakers.

    Any other JSON beside it is logged at ``unknown_at``.
    """
    transcript, plain = transcript_beside(recording), recording.with_suffix(".txt")
    if not transcript and not plain.is_file():
        return CallContext(), False
    # The readers take a tenth of a second to import.
    from callgauge.conversations.reading import UnknownFormat, read_one_call
    from callgauge.conversations.speakers import with_parties
    from callgauge.text_files import read_text

    try:
        if transcript and (labelled := read_one_call(transcript)).turns:
            turns = with_parties(labelled, {}, None)[0].turns
            names_nobody = not any(turn.speaker for turn in labelled.turns)
            return CallContext(turns), names_nobody and all(turn.speaker == "caller" for turn in turns)
    except UnknownFormat as error:
        logger.log(unknown_at, "%s It is not used.", error)
    words = read_text(plain, plain.name, 10).strip() if plain.is_file() else None
    return CallContext((), words or None), False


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
