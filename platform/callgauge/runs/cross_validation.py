"""Fits cells fold by fold on the workers, and hands each over as soon as it is whole."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from callgauge.cluster.pool import Job, Pool
from callgauge.db.frames import chunks
from callgauge.features.cache import forget_missing
from callgauge.home import Home
from callgauge.progress import Progress
from callgauge.runs.cell_inputs import ReadyCell
from callgauge.runs.datasets import NamedArray, width_of
from callgauge_workers.errors import Unavailable
from callgauge_workers.learners import LEARNERS
from callgauge_workers.learning.splits import Split
from callgauge_workers.learning.streams import Stream
from callgauge_workers.tasks import BuildBlocks, Failed, FitFold

_SPLITS_A_READING = 5


class OutOfFold(NamedTuple):
    """For each of the dataset's ``tested`` spans."""

    predicted: np.ndarray
    expected: np.ndarray
    details: dict[str, Any]


def cross_validate(
    home: Home, scratch: str, cells: list[ReadyCell], pool: Pool, progress: Progress
) -> Iterator[tuple[ReadyCell, OutOfFold | Failed]]:
    """``scratch`` is a folder of the store. Files in it are named by content, so a resumed run finds them."""
    failures = _build_blocks(home, scratch, cells, pool, progress)
    fitting = []
    for cell in cells:
        paths = (
            _path(scratch, cell.dataset.block_name(stream, split))
            for stream in cell.streams
            for split in cell.splits
        )
        if failure := next((failures[path] for path in paths if path in failures), None):
            yield cell, failure
        else:
            fitting.append(cell)

    jobs = (_fit_job(home, scratch, cell, split) for cell in fitting for split in cell.splits)
    folds: dict[ReadyCell, dict[Split, Any]] = defaultdict(dict)
    done, total = 0, sum(len(cell.splits) for cell in fitting)
    progress("Fitting folds", 0, total)
    for batch in pool.map(jobs):
        for (cell, split), result in batch:
            folds[cell][split] = result
            if len(folds[cell]) == len(cell.splits):
                yield cell, _pool_folds(cell, folds.pop(cell))
        done += len(batch)
        progress("Fitting folds", done, total)


def _path(scratch: str, name: str) -> str:
    return f"{scratch}/{name}.npy"


def _build_blocks(
    home: Home, scratch: str, cells: list[ReadyCell], pool: Pool, progress: Progress
) -> dict[str, Failed]:
    """Build each block once, however many cells use it. Returns those that failed, by path."""
    shared: dict[str, str] = {}

    def share(inputs: NamedArray, name: str) -> str:
        if name not in shared:
            shared[name] = _path(scratch, name)
            home.store.write_array(shared[name], inputs.array)
        return shared[name]

    tasks: dict[tuple[Stream, str, str], tuple[NamedArray, dict[str, Split]]] = {}
    planned: set[str] = set()
    for cell in cells:
        rows = share(cell.dataset.rows, cell.dataset.rows.digest)
        for stream in cell.streams:
            inputs = cell.dataset.streams[stream]
            manifest = share(inputs, f"{inputs.digest}-paths")
            for split in cell.splits:
                if (target := _path(scratch, cell.dataset.block_name(stream, split))) not in planned:
                    planned.add(target)
                    tasks.setdefault((stream, manifest, rows), (inputs, {}))[1][target] = split
    jobs = [
        Job((dict(some), inputs), BuildBlocks(home.store_url, stream, manifest, rows, dict(some)), seconds=1)
        for (stream, manifest, rows), (inputs, targets) in tasks.items()
        # Terms are small enough to be read once for several splits, and frames are not.
        for some in chunks(targets.items(), 1 if stream.size else _SPLITS_A_READING)
    ]
    failures: dict[str, Failed] = {}
    done = 0
    for batch in pool.map(jobs):
        for (targets, inputs), result in batch:
            if isinstance(result, Failed):
                if forget_missing(home, filter(None, inputs.array.astype(str).ravel().tolist())):
                    raise Unavailable(f"Cached features are gone from the store {home.store_url}.")
                failures |= dict.fromkeys(targets, result)
        done += len(batch)
        progress("Gathering features", done, len(jobs))
    return failures


def _fit_job(home: Home, scratch: str, cell: ReadyCell, split: Split) -> Job[tuple[ReadyCell, Split]]:
    dataset = cell.dataset
    blocks = {stream: _path(scratch, dataset.block_name(stream, split)) for stream in cell.streams}
    rows, given = _path(scratch, dataset.rows.digest), LEARNERS.given.get(cell.learner)
    task = FitFold(home.store_url, cell.learner, cell.problem, rows, blocks, split, given)
    values = len(dataset.examples) * sum(width_of(stream) for stream in cell.streams)
    return Job((cell, split), task, seconds=0.04 + values / 3e6)


def _pool_folds(cell: ReadyCell, folds: dict[Split, Any]) -> OutOfFold | Failed:
    rows = cell.dataset.rows.array
    predicted, expected = np.zeros(len(rows), dtype=int), np.zeros(len(rows))
    for split in cell.splits:
        if isinstance(folds[split], Failed):
            return folds[split]
        held_out = split.held_out(rows)
        predicted[held_out], expected[held_out] = folds[split].predicted, folds[split].expected
    by_fold = [dict(folds[split].details) for split in cell.splits]
    details: dict[str, Any] = {
        "training_spans": np.mean([split.training(rows).sum() for split in cell.splits])
    }
    for key in ("importance", "stream_weights"):
        if found := [fold.pop(key) for fold in by_fold if key in fold]:
            details[key] = pd.DataFrame(found, dtype=float).fillna(0).mean().to_dict()
    tested = cell.dataset.tested
    return OutOfFold(
        predicted[tested], expected[tested], details | {"chosen": by_fold if any(by_fold) else None}
    )
