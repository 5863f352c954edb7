"""Features of whole files, with no study and no database."""

import logging
import time
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from callgauge.cluster.connecting import ALL_CORES, choose_cluster
from callgauge.cluster.pool import Job, Pool
from callgauge.progress import Progress, no_progress
from callgauge.spreadsheet import as_text
from callgauge_workers.errors import CallgaugeError
from callgauge_workers.extraction import require_installed
from callgauge_workers.extractors.contract import FeatureSet
from callgauge_workers.features import FEATURE_SETS
from callgauge_workers.media.suffixes import MEDIA_SUFFIXES
from callgauge_workers.speech.turns import DETECTOR_MODELS
from callgauge_workers.tasks import DescribeFile, Task

if TYPE_CHECKING:
    import pandas as pd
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


def _describes_files(feature_set: FeatureSet) -> bool:
    return feature_set.is_vector and feature_set.medium is not None


def describe_files(
    paths: Iterable[str | Path] | str | Path,
    feature_set: str,
    channel: int | None,
    workers: int | None,
    client: "Client | None",
    progress: Progress,
) -> tuple[dict[Path, np.ndarray], int]:
    """The vectors of the files that have one, and how many have none; a warning names each of those."""
    if feature_set not in FEATURE_SETS:
        usable = ", ".join(name for name in FEATURE_SETS.names() if _describes_files(FEATURE_SETS[name]))
        raise CallgaugeError(f"There is no feature set called {feature_set!r}. Choose from: {usable}.")
    chosen = FEATURE_SETS[feature_set]
    if chosen.bag:
        raise CallgaugeError(
            f"{feature_set} gives frames for a bag, whose codebook is fitted on a study. "
            "Use it with `callgauge run` or `callgauge train`."
        )
    if not _describes_files(chosen):
        raise CallgaugeError(
            f"{feature_set} reads a call's {' and '.join(chosen.needs)}, which a recording lacks. "
            "Ingest the calls, and use `callgauge measures` or `callgauge run`."
        )
    if chosen.side == "system" and channel is None:
        raise CallgaugeError(
            f"{feature_set} hears the other channel than the caller's. Give that with --channel."
        )
    require_installed(feature_set)
    if models := (*chosen.models, *(DETECTOR_MODELS if "turns" in chosen.needs else ())):
        from callgauge_workers.pretrained import locate

        for model in models:
            locate(model)
    files = find_recordings(paths)
    tasks: dict[Path, Task] = {
        path: DescribeFile(str(path.absolute()), feature_set, channel) for path in files
    }
    vectors = {}
    for path, outcome in run_on_files(tasks, workers, client, progress, "Extracting features").items():
        if isinstance(outcome, np.ndarray):
            vectors[path] = outcome
        else:
            logger.warning("%s: %s", path, outcome.reason)
    if not vectors:
        raise CallgaugeError("No file gave features.")
    return vectors, len(files) - len(vectors)


def file_features(
    paths: Iterable[str | Path] | str | Path,
    feature_set: str = "emobase2010",
    *,
    channel: int | None = None,
    workers: int | None = None,
    client: "Client | None" = None,
    progress: Progress = no_progress,
) -> "pd.DataFrame":
    """A row for each usable file: ``file``, then the set's columns. Without ``channel``, all are mixed."""
    import pandas as pd

    vectors, _ = describe_files(paths, feature_set, channel, workers, client, progress)
    frame = pd.DataFrame(np.array(list(vectors.values())), columns=list(FEATURE_SETS[feature_set].columns))
    frame.insert(0, "file", list(map(str, vectors)))
    return frame


def write_vectors(vectors: dict[Path, np.ndarray], feature_set: str, out: Path) -> None:
    """As Parquet or CSV, by Arrow: pandas takes longer to import and print them than they take to compute."""
    import pyarrow as pa

    as_csv = out.suffix.lower() == ".csv"
    names = [str(as_text(str(path))) if as_csv else str(path) for path in vectors]
    columns = np.ascontiguousarray(np.array(list(vectors.values()), dtype=np.float32).T)
    arrays = [
        pa.Array.from_buffers(pa.float32(), len(names), [None, pa.py_buffer(column)]) for column in columns
    ]
    # From buffers, since pa.array() imports pandas.
    encoded = [name.encode(errors="replace") for name in names]
    ends = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    files = pa.StringArray.from_buffers(len(names), pa.py_buffer(ends), pa.py_buffer(b"".join(encoded)))
    table = pa.Table.from_arrays([files, *arrays], ["file", *FEATURE_SETS[feature_set].columns])
    if as_csv:
        from pyarrow import csv

        csv.write_csv(table, out)
    else:
        from pyarrow import parquet

        parquet.write_table(table, out, use_dictionary=False)
