"""Scores recordings that are in no study. It needs no database."""

import logging
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from callgauge.features.loose_files import find_recordings, run_on_files
from callgauge.models.estimate_tables import COLUMNS, as_row, as_table, warn_of_bands, warn_of_missing
from callgauge.progress import Progress, no_progress
from callgauge_workers.errors import CallgaugeError
from callgauge_workers.extractors.contract import Unusable
from callgauge_workers.learning.streams import Stream
from callgauge_workers.live.estimator import require_live
from callgauge_workers.live.recordings import DescribeCall, LooseCall, ReplayCall
from callgauge_workers.models.inputs import NO_ATTRIBUTES
from callgauge_workers.models.model import Estimate, Model
from callgauge_workers.models.model_file import load_model
from callgauge_workers.spans import Span
from callgauge_workers.tasks import Failed, Task

if TYPE_CHECKING:
    from distributed import Client

logger = logging.getLogger("callgauge")

SHORTEST_INTERVAL = 0.1


def predict_files(
    model: Model | str | Path,
    paths: Iterable[str | Path] | str | Path,
    *,
    channel: int | None = None,
    every: float | None = None,
    workers: int | None = None,
    client: "Client | None" = None,
    progress: Progress = no_progress,
) -> pd.DataFrame:
    """A row for each usable file; a warning names each other one. ``channel`` is the caller's, from 0.

    With ``every``, a row for each such number of seconds, with what a live estimator says at that ``time``.
    """
    model = model if isinstance(model, Model) else load_model(model)
    attributes = Stream(("attributes",))
    if attributes in model.inputs.streams and model.inputs.obstacle(
        {attributes: NO_ATTRIBUTES}, model.card.learner
    ):
        raise CallgaugeError(
            "This model needs attributes, which files do not have. "
            "Ingest them, and run `callgauge predict MODEL` with no paths."
        )
    if every is not None:
        if not SHORTEST_INTERVAL <= every <= 86_400:
            raise CallgaugeError(f"--every takes from {SHORTEST_INTERVAL} to 86,400 seconds, not {every:g}.")
        require_live(model.inputs, model.card.learner)
    files = find_recordings(paths)
    if not files:
        raise CallgaugeError("Name at least one recording, or a folder of them.")
    model.inputs.fetch_pretrained()
    usual = model.card.caller_channel
    if channel is None and usual is not None:
        logger.info(
            "The caller is taken to be on channel %d, as in training. --channel chooses another.", usual
        )

    calls = {path: LooseCall(str(path.absolute()), channel, usual) for path in files}
    tasks: dict[Path, Task] = {
        path: DescribeCall(call, model.inputs) if every is None else ReplayCall(call, model, every)
        for path, call in calls.items()
    }
    done, rates = {}, []
    for path, result in run_on_files(tasks, workers, client, progress, "Scoring recordings").items():
        if isinstance(result, Failed):
            _warn(path, result.reason)
        else:
            rate, done[path] = result
            rates.append(rate)
    warn_of_bands(model.card, rates, "Files")
    table = _whole_calls(model, done) if every is None else _timelines(done)
    if table.empty:
        raise CallgaugeError("No file could be scored.")
    return table


def _warn(path: Path, reason: str) -> None:
    cause, advice, _ = reason.partition("Set caller_channel")
    logger.warning("%s: %s%s", path, cause, "Give the caller's with --channel (0 is left)." if advice else "")


def _whole_calls(model: Model, described: dict[Path, Any]) -> pd.DataFrame:
    # All at once, since most learners take as long over one row as over a thousand.
    found = iter(model.estimate([row for rows in described.values() for row in rows.values()]))
    scored, rows = [], []
    for path, spans in described.items():
        of_spans = dict(zip(spans, islice(found, len(spans)), strict=True))
        call = model.pool(list(of_spans.values()))
        if isinstance(call, Unusable):
            _warn(path, call.reason)
            continue
        scored.append(call)
        parts = [
            span._asdict() | as_row(each) for span, each in of_spans.items() if isinstance(each, Estimate)
        ]
        rows.append(
            {"file": str(path), **as_row(call), "spans": None if model.card.level == "call" else parts}
        )
    warn_of_missing(scored, "Files")
    whole = sum(list(spans) == [Span()] for spans in described.values())
    if whole and model.card.level != "call":
        logger.warning("Files in which no %s was found, each scored as one: %d.", model.card.level, whole)
    return as_table(rows, ["file", *COLUMNS, "spans"])


def _timelines(replayed: dict[Path, dict[float, Estimate | None]]) -> pd.DataFrame:
    scored, rows = [], []
    for path, timeline in replayed.items():
        if (last := list(timeline.values())[-1]) is None:
            _warn(path, "it is too short, or lacks the sound or the pictures that the model needs")
            continue
        scored.append(last)
        rows += [{"file": str(path), "time": time, **as_row(each)} for time, each in timeline.items()]
    warn_of_missing(scored, "Files")
    return as_table(rows, ["file", "time", *COLUMNS])
