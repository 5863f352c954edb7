"""What a reader must know about a run's results."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pandas as pd

from callgauge.results.frozen import StoredTarget, TargetName
from callgauge.results.verdicts import Baseline
from callgauge_workers.notes import Note, NoteKind

LEAVING_OUT = (
    NoteKind.NEWER_RATINGS,
    NoteKind.RUN_FILTERED,
    NoteKind.CALLS_WITHOUT_FOLD,
    NoteKind.TIES,
    NoteKind.CALLS_WITHOUT_SPANS,
    NoteKind.DROPPED,
)
"""The notes that tell of rated spans which no cell was given."""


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
    if (
        not cells[["beats_baseline", "tells_high_from_low"]].any(axis=None)
        and (cells["failed_baseline"] == Baseline.INFORMED).any()
    ):
        yield Note(NoteKind.TASK_AND_VERSION_SUFFICE)
