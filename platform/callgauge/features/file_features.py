"""Features of loose files, with no study and no database."""

import logging
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from callgauge.features.loose_files import find_recordings, run_on_files
from callgauge.features.loose_words import WordReader
from callgauge.progress import Progress, no_progress
from callgauge.spreadsheet import as_text
from callgauge_workers.describing import FileRows
from callgauge_workers.errors import CallgaugeError
from callgauge_workers.extractors.contract import CallContext, FeatureSet
from callgauge_workers.features import FEATURE_SETS
from callgauge_workers.speech.turns import DETECTOR_MODELS
from callgauge_workers.tasks import DescribeFile, Task

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa
    from distributed import Client

logger = logging.getLogger("callgauge")

SHORTEST_WINDOW = 0.1


class Described(NamedTuple):
    columns: tuple[str, ...]
    files: dict[Path, FileRows]
    unusable: int
    """How many files have no features."""

    def as_arrow(self, *, for_spreadsheet: bool = False) -> "pa.Table":
        """Built from buffers, since ``pa.array`` imports pandas, which takes longer than the features do."""
        import pyarrow as pa

        def array(values: np.ndarray) -> pa.Array:
            data = pa.py_buffer(np.ascontiguousarray(values))
            return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, data])

        found = list(self.files.values())
        names = [
            str(as_text(str(path)) if for_spreadsheet else path).encode(errors="replace")
            for path in self.files
        ]
        ends = np.cumsum([0, *map(len, names)], dtype=np.int64)
        files = pa.LargeStringArray.from_buffers(
            len(names), pa.py_buffer(ends), pa.py_buffer(b"".join(names))
        )
        table = {
            "file": files.take(array(np.repeat(range(len(found)), [len(each.values) for each in found])))
        }
        if bounds := [each.bounds for each in found if each.bounds is not None]:
            table |= zip(("start", "end"), map(array, np.concatenate(bounds).T), strict=True)
        table |= zip(self.columns, map(array, np.concatenate([each.values for each in found]).T), strict=True)
        return pa.Table.from_arrays(list(table.values()), list(table))

    def write(self, out: Path) -> None:
        """As CSV or Parquet, by its suffix."""
        if out.suffix.lower() == ".csv":
            from pyarrow import csv

            csv.write_csv(self.as_arrow(for_spreadsheet=True), out)
        else:
            from pyarrow import parquet

            parquet.write_table(self.as_arrow(), out, use_dictionary=False)


def file_features(
    paths: Iterable[str | Path] | str | Path,
    feature_set: str = "emobase2010",
    *,
    channel: int | None = None,
    every: float | None = None,
    frames: bool = False,
    workers: int | None = None,
    client: "Client | None" = None,
    progress: Progress = no_progress,
) -> "pd.DataFrame":
    """Compute a feature set for recordings. It needs no home.

    Args:
        paths: Files and folders. ``intelligibility`` and ``proficiency`` read the transcript beside a file.
        feature_set: The set's name.
        channel: The channel to use, from 0. By default, all are mixed.
        every: Give a row for each window of so many seconds.
        frames: Give a row for every 10 ms, with the set's frame-level descriptors.
        workers, client, progress: See ``help(callgauge)``.

    Returns:
        A row for each usable file: ``file``, then the set's columns. A window or frame also has its ``start``
        and ``end``.

    Example:
        >>> file_features("tone.wav", "emobase2010").shape
        (1, 1583)
    """
    found = describe_files(paths, feature_set, channel, every, frames, workers, client, progress)
    return found.as_arrow().to_pandas()


def describe_files(
    paths: Iterable[str | Path] | str | Path,
    feature_set: str,
    channel: int | None,
    every: float | None,
    frames: bool,
    workers: int | None,
    client: "Client | None",
    progress: Progress,
) -> Described:
    """A warning names each file that has no features."""
    if every is not None and frames:
        raise CallgaugeError("Choose a row for each window (--every) or for each frame (--frames), not both.")
    if every is not None and not SHORTEST_WINDOW <= every <= 86_400:
        raise CallgaugeError(f"--every takes from {SHORTEST_WINDOW} to 86,400 seconds, not {every:g}.")
    chosen = _chosen(feature_set, frames)
    chosen.require_installed(feature_set)
    finds_turns = "turns" in chosen.needs or chosen.side == "system"
    if models := (*chosen.models, *(DETECTOR_MODELS if finds_turns else ())):
        from callgauge_workers.pretrained import locate

        for model in models:
            locate(model)
    if finds_turns and channel is None:
        logger.info("The system is taken to be whoever opens a call. --channel names the caller's channel.")
    scores_words = "words" in chosen.reads and "words" not in chosen.refined_by and not finds_turns
    recordings, words = find_recordings(paths), WordReader()
    tasks: dict[Path, Task] = {}
    for path in recordings:
        try:
            context = words.beside(path).context if scores_words else CallContext()
        except CallgaugeError as error:
            logger.warning("%s: %s", path, error)
        else:
            tasks[path] = DescribeFile(str(path.absolute()), feature_set, channel, every, frames, context)
    found = {}
    outcomes = run_on_files(tasks, workers, client, progress, "Extracting features") if tasks else {}
    for path, outcome in outcomes.items():
        if isinstance(outcome, FileRows):
            found[path] = outcome
        else:
            logger.warning("%s: %s", path, outcome.reason)
    if not found:
        raise CallgaugeError("No file gave features.")
    return Described(chosen.columns, found, len(recordings) - len(found))


def _chosen(name: str, frames: bool) -> FeatureSet:
    def serving(each: FeatureSet) -> FeatureSet | None:
        return each.by_frame if frames else each if each.is_vector and each.medium else None

    if name in FEATURE_SETS and (chosen := serving(FEATURE_SETS[name])):
        return chosen
    usable = ", ".join(each for each in FEATURE_SETS.names() if serving(FEATURE_SETS[each]))
    if name not in FEATURE_SETS:
        raise CallgaugeError(f"There is no feature set called {name!r}. Choose from: {usable}.")
    if frames:
        raise CallgaugeError(
            f"{name} has no descriptors for every 10 ms. With --frames, choose from: {usable}."
        )
    if FEATURE_SETS[name].bag:
        more = ", or ask for its --frames" if FEATURE_SETS[name].by_frame else ""
        raise CallgaugeError(
            f"{name} gives frames for a bag, whose codebook is fitted on a study. Use it with "
            f"`callgauge run` or `callgauge train`{more}."
        )
    raise CallgaugeError(
        f"{name} reads a call's {' and '.join(FEATURE_SETS[name].needs)}, which a recording lacks. "
        "Ingest the calls, and use `callgauge measures` or `callgauge run`."
    )
