"""Scores recordings, transcripts and logs that are in no study. It needs no database."""

import logging
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from callgauge.features.detector_models import DetectorMissing, prepare_recogniser
from callgauge.features.loose_files import run_on_files
from callgauge.models.estimate_tables import COLUMNS, EstimateTable, as_row, warn_of
from callgauge.models.loose_calls import LooseFile, find_calls
from callgauge.progress import Progress, no_progress
from callgauge_workers.errors import CallgaugeError, TwoParties
from callgauge_workers.extractors.contract import Unusable
from callgauge_workers.features import FEATURE_SETS
from callgauge_workers.live.recordings import DescribeCalls, Described
from callgauge_workers.live.replaying import ReplayCall, Timeline
from callgauge_workers.models.model import Model, marked, obstacle
from callgauge_workers.models.model_file import load_model
from callgauge_workers.spans import Span
from callgauge_workers.tasks import Failed, Task

if TYPE_CHECKING:
    import pandas as pd
    from distributed import Client

logger = logging.getLogger("callgauge")

SHORTEST_INTERVAL = 0.1
_WHICH_CHANNEL = "it has a different party on each channel. Give the caller's with --channel (0 is left)."


def predict_files(
    model: Model | str | Path,
    paths: Iterable[str | Path] | str | Path,
    *,
    channel: int | None = None,
    every: float | None = None,
    workers: int | None = None,
    client: "Client | None" = None,
    progress: Progress = no_progress,
) -> "pd.DataFrame":
    """Score recordings, transcripts or call logs with a trained model. It needs no home.

    Args:
        model: A model's file, or what ``load_model`` returned.
        paths: Files and folders. A warning names each file that cannot be read.
        channel: The caller's channel, from 0.
        every: Give a row after each so many seconds, with what a live estimate would say at that ``time``.
        workers, client, progress: See ``help(callgauge)``.

    Returns:
        A row for each call, with its ``value``. A call that cannot be judged has a ``reason`` instead.

    Example:
        >>> len(predict_files("experience.model", "call.vtt"))
        1
    """
    model = model if isinstance(model, Model) else load_model(model)
    return score_files(model, paths, channel, every, workers, client, progress).frame()


def score_files(
    model: Model,
    paths: Iterable[str | Path] | str | Path,
    channel: int | None,
    every: float | None,
    workers: int | None,
    client: "Client | None",
    progress: Progress,
) -> EstimateTable:
    _check(model, every)
    files, usual = find_calls(paths, model, channel), model.card.caller_channel
    recorded = [call for file in files.values() for call in file.calls if call.path]
    bare = any(not call.context.turns for call in recorded)
    model.inputs.fetch_pretrained(to_find_turns=bare and model.inputs.needs_turns)
    if (how := model.inputs.recognition) and not all(call.context.has("words") for call in recorded):
        try:
            prepare_recogniser(how.size)
        except DetectorMissing as error:
            logger.warning("Recordings without a transcript are scored without their words. %s", error)
    if recorded and channel is None and usual is not None:
        logger.info(
            "The caller is taken to be on channel %d, as in training. --channel chooses another.", usual
        )

    tasks: dict[Path, Task] = {
        path: DescribeCalls(file.calls, model.inputs)
        if every is None
        else ReplayCall(file.calls[0], model, every)
        for path, file in files.items()
    }
    done = {}
    for path, result in (
        run_on_files(tasks, workers, client, progress, "Scoring files") if tasks else {}
    ).items():
        if isinstance(result, Failed):
            logger.warning("%s: %s", path, _WHICH_CHANNEL if result.fault is TwoParties else result.reason)
        else:
            done[path] = result
    if not done:
        raise CallgaugeError("No file could be scored.")
    return _whole_calls(model, files, done) if every is None else _timelines(done)


def _check(model: Model, every: float | None) -> None:
    model.require_current()
    streams = (each for each in model.inputs.streams if FEATURE_SETS[each.sets[0]].needs == ("attributes",))
    if obstacle(dict.fromkeys(streams, Unusable("")), model.fitted):
        raise CallgaugeError(
            "This model needs attributes, which files do not have. "
            "Ingest them, and run `callgauge predict MODEL` with no paths."
        )
    if every is not None and not SHORTEST_INTERVAL <= every <= 86_400:
        raise CallgaugeError(f"--every takes from {SHORTEST_INTERVAL} to 86,400 seconds, not {every:g}.")


def _whole_calls(
    model: Model, files: dict[Path, LooseFile], done: dict[Path, list[Described]]
) -> EstimateTable:
    calls = [(path, *each) for path in done for each in zip(files[path].names, done[path], strict=True)]
    # All at once, since most learners take as long over one row as over a thousand.
    found = iter(model.estimate([row for *_, described in calls for row in described.rows.values()]))
    pooled, rows = {}, []
    for path, name, (sample_rate, mixed, spans, swapped, others) in calls:
        cautions = [*model.card.cautions_on_sound(sample_rate, mixed=mixed, swapped=swapped), *others]
        of_spans = [marked(each, cautions) for each in islice(found, len(spans))]
        call = pooled[f"{path}, {name}" if name else str(path)] = model.pool(of_spans)
        parts = (
            None
            if model.card.level == "call"
            else [_where(span) | as_row(each) for span, each in zip(spans, of_spans, strict=True)]
        )
        rows.append({"file": _as_text(path), "call_id": name, **as_row(call), "spans": parts})
    warn_of(pooled, "calls" if len(calls) > len(done) else "files")
    whole = sum(list(described.rows) == [Span()] for *_, described in calls)
    if whole and model.card.level != "call":
        logger.warning("Files in which no %s was found, each taken as one: %d.", model.card.level, whole)
    named = ["call_id"] if any(name for _, name, _ in calls) else []
    return EstimateTable(["file", *named, *COLUMNS, "spans"], rows)


def _as_text(path: Path) -> str:
    """A name from another system may not be UTF-8, which no table can hold."""
    return str(path).encode(errors="replace").decode()


def _where(span: Span) -> dict[str, Any]:
    return span._asdict() | ({"start": None} if span.turn else {})


def _timelines(replayed: dict[Path, Timeline]) -> EstimateTable:
    warn_of({str(path): list(timeline.values())[-1] for path, timeline in replayed.items()}, "files")
    rows: list[dict[str, Any]] = [
        {"file": _as_text(path), "time": time, **as_row(each)}
        for path, timeline in replayed.items()
        for time, each in timeline.items()
    ]
    return EstimateTable(["file", "time", *COLUMNS], rows)
