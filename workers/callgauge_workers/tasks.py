"""What workers are asked to do. Tasks carry references to the store, never media or matrices.

Each imports its own heavy libraries, so that a worker that only extracts never loads scikit-learn.
"""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple, Protocol

import numpy as np

from callgauge_workers.describing import FileRows, describe_file
from callgauge_workers.errors import CallgaugeError, MediaError, Unavailable
from callgauge_workers.extractors.contract import CallContext, SentenceEncoder, Unusable
from callgauge_workers.features import FEATURE_SETS
from callgauge_workers.learning.contract import Learner, Problem
from callgauge_workers.learning.splits import Split
from callgauge_workers.learning.streams import Stream
from callgauge_workers.spans import Span, Turn
from callgauge_workers.store import Store, feature_path
from callgauge_workers.stretches import Track

if TYPE_CHECKING:
    from callgauge_workers.learning.held_out import HeldOut


class Task(Protocol):
    def run(self) -> Any: ...


class Failed(NamedTuple):
    """Stands for the result of a task that failed by itself, while the others go on."""

    reason: str
    retry: bool = True
    """False when the input is at fault, so that another try would end the same way."""
    fault: type[MediaError] | None = None
    """The kind of error, if a recording is at fault."""


def run_batch(tasks: Sequence[Task]) -> list[Any]:
    return [_run_alone(task.run) for task in tasks]


def _run_alone(run: Callable[[], Any]) -> Any:
    try:
        return run()
    except MediaError as error:
        return Failed(str(error), retry=False, fault=type(error))
    except Unavailable:
        raise
    except Exception as error:
        return Failed(f"{type(error).__name__}: {error}")


def open_file(path: str) -> BinaryIO:
    try:
        return Path(path).open("rb")
    except OSError as error:
        raise MediaError(f"it cannot be opened: {error.strerror}") from None


@dataclass(frozen=True)
class ExtractCall:
    """Stores the features of a call's spans, and returns why any of them has none, by key."""

    store_url: str
    sha256: str | None
    """Of the recording to decode, if any."""
    track: Track
    context: CallContext
    keys: dict[str, dict[Span, str]]
    """For each feature set, all of one medium and side: the spans wanted, and the key to store each under."""

    def run(self) -> dict[str, str]:
        from callgauge_workers.extraction import extract

        store = Store(self.store_url)
        wanted = {name: list(keys) for name, keys in self.keys.items()}
        with store.open_recording(self.sha256) if self.sha256 else nullcontext() as source:
            outcomes = extract(source, wanted, self.context, **self.track._asdict(), refuse_two_parties=True)
        problems = {}
        for name, keys in self.keys.items():
            for key, outcome in zip(keys.values(), outcomes[name], strict=True):
                if isinstance(outcome, Unusable):
                    problems[key] = outcome.reason
                else:
                    store.write_array(feature_path(self.sha256, key), outcome)
        return problems


@dataclass(frozen=True)
class EncodeSentences:
    encoder: SentenceEncoder
    texts: list[str]

    def run(self) -> np.ndarray:
        return self.encoder(self.texts)


@dataclass(frozen=True)
class MeasureCalls:
    """Returns a row of ``columns`` for each call, or for each of their turns. What is undefined is NaN."""

    calls: list[tuple[list[tuple[Any, ...]], float | None, bool]]
    """Each one's turns (plain tuples travel fastest), its recording's duration, and if overlaps are known."""
    by_turn: bool
    columns: tuple[str, ...]

    def run(self) -> np.ndarray:
        from callgauge_workers.text.measures import measure_call, measure_turns

        rows = []
        for plain, duration, known in self.calls:
            turns = [Turn(*turn) for turn in plain]
            for facts in (
                measure_turns(turns, overlaps_known=known)
                if self.by_turn
                else [measure_call(turns, duration, overlaps_known=known)]
            ):
                rows.append(list(map(facts.get, self.columns)))
        return np.array(rows, float).reshape(len(rows), len(self.columns))


@dataclass(frozen=True)
class DescribeFile:
    """Returns the features of a file in no store: whole, by windows of ``every`` seconds, or by frames."""

    path: str
    feature_set: str
    channel: int | None
    every: float | None = None
    frames: bool = False
    context: CallContext = CallContext()  # noqa: RUF009

    def run(self) -> FileRows | Unusable:
        feature_set = FEATURE_SETS[self.feature_set]
        with open_file(self.path) as source:
            chosen = (self.frames and feature_set.by_frame) or feature_set
            # What the sets share must not outlive the run, since the task does.
            context = replace(self.context, shared={})
            return describe_file(source, chosen, self.channel, self.every, context)


@dataclass(frozen=True)
class BuildBlocks:
    """Stores one stream's columns. One with a codebook or a vocabulary has a block for each split."""

    store_url: str
    stream: Stream
    manifest: str
    rows: str
    targets: dict[str, Split]
    """By the path to store each block at."""

    def run(self) -> None:
        from callgauge_workers.learning.blocks import build_block

        store = Store(self.store_url)
        paths, rows = store.read_array(self.manifest).astype(str), store.read_array(self.rows)
        read = cache(store.read_array) if len(self.targets) > 1 else store.read_array
        for target, split in self.targets.items():
            if not store.exists(target):
                block, _ = build_block(self.stream, read, paths, split.training(rows), split.seed)
                store.write_array(target, block)


@dataclass(frozen=True)
class FitFold:
    store_url: str
    learner: str
    problem: Problem
    rows: str
    blocks: dict[Stream, str]
    split: Split
    given: Learner | None = None
    """The learner itself, if it is a user's estimator, which no worker could look up by name."""

    def run(self) -> "HeldOut | Failed":
        from callgauge_workers.learners import LEARNERS
        from callgauge_workers.learning.held_out import predict_held_out

        store = Store(self.store_url)
        try:
            rows = store.read_array(self.rows)
            blocks = {stream: store.read_array(path) for stream, path in self.blocks.items()}
        except FileNotFoundError:
            raise Unavailable(f"A run's working files are gone from the store {store.url}.") from None
        training, held_out = self.split.training(rows), self.split.held_out(rows)
        learner = self.given or LEARNERS[self.learner]
        try:
            return predict_held_out(learner, self.problem, blocks, rows, training, held_out)
        except CallgaugeError as refusal:
            return Failed(str(refusal), retry=False)
