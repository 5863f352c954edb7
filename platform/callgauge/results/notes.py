"""What a reader must know about a run's results: typed values, made sentences where they are shown."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from enum import StrEnum, auto
from typing import Any

import pandas as pd

from callgauge.results.frozen import StoredTarget, TargetName
from callgauge.results.verdicts import Baseline


class NoteKind(StrEnum):
    SYNTHETIC = auto()
    UNFINISHED = auto()
    STALE = auto()
    NEWER_RATINGS = auto()
    RUN_FILTERED = auto()
    SCORES_FILTERED = auto()
    NOT_GROUPED = auto()
    NO_CALLERS = auto()
    GROUPED_BY_CALL = auto()
    CALLS_WITHOUT_CALLER = auto()
    SHARED_RECORDINGS = auto()
    FEW_FOLDS = auto()
    OWN_FOLDS = auto()
    TEST_SET = auto()
    CALLERS_SPLIT = auto()
    CALLS_WITHOUT_FOLD = auto()
    TIES = auto()
    CALLS_WITHOUT_SPANS = auto()
    DROPPED = auto()
    DURATION_ALONE = auto()
    RARE_CLASSES = auto()
    TASK_AND_VERSION_SUFFICE = auto()


LEAVING_OUT = (
    NoteKind.NEWER_RATINGS,
    NoteKind.RUN_FILTERED,
    NoteKind.CALLS_WITHOUT_FOLD,
    NoteKind.TIES,
    NoteKind.CALLS_WITHOUT_SPANS,
    NoteKind.DROPPED,
)
"""The notes that tell of rated spans which no cell was given."""

_LEAK = "one caller can be in both training and test, so scores may flatter."
_SENTENCES = {
    NoteKind.SYNTHETIC: "This study is synthetic: its scores say nothing about real calls.",
    NoteKind.UNFINISHED: "This run is {status}, so cells may be missing. {error}",
    NoteKind.STALE: "This run is stale ({reason}). Run it again for current results.",
    NoteKind.NEWER_RATINGS: "Calls rated since this run, which it lacks: {calls:,}. Run it again for them.",
    NoteKind.RUN_FILTERED: "This run learned from, and was tested on, only the calls with {filters}.",
    NoteKind.SCORES_FILTERED: "Only the calls with {filters} are scored here.",
    NoteKind.NOT_GROUPED: f"Folds are not grouped: {_LEAK}",
    NoteKind.NO_CALLERS: f"The study names no callers, so folds are grouped by call: {_LEAK}",
    NoteKind.GROUPED_BY_CALL: f"Folds are grouped by call: {_LEAK}",
    NoteKind.CALLS_WITHOUT_CALLER: "Calls that name no caller, and so are grouped by call: {calls}.",
    NoteKind.SHARED_RECORDINGS: "Recordings shared by several callers, which may flatter: {recordings}.",
    NoteKind.FEW_FOLDS: "Too few {units} for {asked} folds, so there are {folds}.",
    NoteKind.OWN_FOLDS: "The folds are those of the column {column}.",
    NoteKind.TEST_SET: "Only the calls with {choice} are scored, by a model that learned from the others.",
    NoteKind.CALLERS_SPLIT: "The column {column} splits {callers:,} of the callers: " + _LEAK,
    NoteKind.CALLS_WITHOUT_FOLD: "Rated calls left out because their {column} is blank: {calls:,}.",
    NoteKind.TIES: "Left out because the raters tied: {spans}.",
    NoteKind.CALLS_WITHOUT_SPANS: "Rated calls left out because they have no {level}: {calls}.",
    NoteKind.DROPPED: "{labels} was dropped ({n} spans).",
    NoteKind.DURATION_ALONE: (
        "Duration alone tells {labels} from the rest with accuracy {accuracy:.1%} (baseline {baseline:.1%}) "
        "and harmonic mean {harmonic_mean:.1%}."
    ),
    NoteKind.RARE_CLASSES: "Rare classes are kept and scored: {labels}, from only one or two callers.",
    NoteKind.TASK_AND_VERSION_SUFFICE: (
        "No model clearly beats a guess from task and version alone, so its lead over the baseline may come "
        "only from telling those apart."
    ),
}


@dataclass(frozen=True)
class Note:
    kind: NoteKind
    facts: dict[str, Any] = field(default_factory=dict)
    targets: tuple[TargetName, ...] = ()
    """Those that it is about; none when it is about the whole run."""

    def is_about(self, target: TargetName) -> bool:
        return not self.targets or target in self.targets

    def sentence(self, name_of: Callable[[TargetName], str] = str) -> str:
        facts = {key: ", ".join(fact) if isinstance(fact, list) else fact for key, fact in self.facts.items()}
        said = _SENTENCES[self.kind].format(**facts).strip()
        return f"{'; '.join(map(name_of, self.targets))}: {said}" if self.targets else said

    def __str__(self) -> str:
        return self.sentence()


def notes_on_targets(
    targets: list[StoredTarget], spec: dict[str, Any], results: pd.DataFrame, newer: dict[TargetName, int]
) -> list[Note]:
    """Each note once, with the targets that it holds for. ``newer`` counts the calls rated since the run."""
    overall = dict(list(results[results["task"].isna()].groupby(list(TargetName._fields))))
    merged: dict[str, Note] = {}
    for target in targets:
        for note in (
            *(
                [Note(NoteKind.NEWER_RATINGS, {"calls": newer[target.name]})]
                if newer.get(target.name)
                else []
            ),
            *_on_folds(target, spec),
            *_on_labels(target),
            *(_on_scores(overall[target.name]) if target.name in overall else ()),
        ):
            known = merged.get(repr(note), note)
            merged[repr(note)] = replace(known, targets=(*known.targets, target.name))
    return [
        replace(note, targets=()) if len(note.targets) == len(targets) else note for note in merged.values()
    ]


def _on_folds(target: StoredTarget, spec: dict[str, Any]) -> Iterator[Note]:
    found = target.labelling
    if column := found.get("fold_column"):
        if spec["test_set"]:
            yield Note(NoteKind.TEST_SET, {"choice": spec["test_set"]})
        else:
            yield Note(NoteKind.OWN_FOLDS, {"column": column})
        if found["callers_split"]:
            yield Note(NoteKind.CALLERS_SPLIT, {"column": column, "callers": found["callers_split"]})
        if found["calls_without_fold"]:
            yield Note(NoteKind.CALLS_WITHOUT_FOLD, {"column": column, "calls": found["calls_without_fold"]})
        if target.group_by == "call" and spec["group_by"] == "caller":
            yield Note(NoteKind.NO_CALLERS)
        return
    if target.group_by == "none":
        yield Note(NoteKind.NOT_GROUPED)
    elif target.group_by == "call":
        yield Note(NoteKind.NO_CALLERS if spec["group_by"] == "caller" else NoteKind.GROUPED_BY_CALL)
    elif found["calls_without_caller"]:
        yield Note(NoteKind.CALLS_WITHOUT_CALLER, {"calls": found["calls_without_caller"]})
    # Only in runs made before folds kept a recording's calls together.
    if found.get("shared_recordings") and target.group_by != "none":
        yield Note(NoteKind.SHARED_RECORDINGS, {"recordings": found["shared_recordings"]})
    if 1 < target.folds < spec["folds"]:
        units = "callers" if target.group_by == "caller" else "calls"
        yield Note(NoteKind.FEW_FOLDS, {"units": units, "asked": spec["folds"], "folds": target.folds})


def _on_labels(target: StoredTarget) -> Iterator[Note]:
    found = target.labelling
    if found["ties"]:
        yield Note(NoteKind.TIES, {"spans": found["ties"]})
    if found["calls_without_spans"]:
        yield Note(
            NoteKind.CALLS_WITHOUT_SPANS, {"level": target.level, "calls": found["calls_without_spans"]}
        )
    if dropped := found.get("dropped"):
        yield Note(NoteKind.DROPPED, {"labels": dropped["labels"], "n": dropped["n"]})
        if alone := dropped["duration_alone"]:
            yield Note(NoteKind.DURATION_ALONE, alone | {"labels": dropped["labels"]})


def _on_scores(cells: pd.DataFrame) -> Iterator[Note]:
    if rare := list(dict.fromkeys(name for names in cells["rare_classes"] for name in names)):
        yield Note(NoteKind.RARE_CLASSES, {"labels": list(map(repr, rare))})
    if not cells["beats_baseline"].any() and (cells["failed_baseline"] == Baseline.INFORMED).any():
        yield Note(NoteKind.TASK_AND_VERSION_SUFFICE)
