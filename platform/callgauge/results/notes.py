"""What a reader must know about a run's results, in plain sentences."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import pandas as pd

from callgauge.results.frozen import StoredTarget

_LEAK = "one caller can be in both training and test, so scores may flatter."


def write_notes(
    run: Any, status: str, synthetic: bool, targets: list[StoredTarget], results: pd.DataFrame
) -> list[str]:
    notes = []
    if synthetic:
        notes.append("This study is synthetic: its scores say nothing about real calls.")
    if status != "finished":
        notes.append(f"This run is {status}, so cells may be missing.{f' {run.error}' if run.error else ''}")
    if run.stale:
        notes.append(f"This run is stale ({run.stale}). Run it again for current results.")
    about: dict[str, list[str]] = defaultdict(list)
    overall = results[results["task"].isna()]
    for target in targets:
        scored = overall[
            (overall["rubric"] == target.rubric)
            & (overall["role"] == target.role)
            & (overall["level"] == target.level)
        ]
        for note in _about_target(target, run.spec, scored):
            about[note].append(target.title)
    for note, titles in about.items():
        notes.append(note if len(titles) == len(targets) else f"{', '.join(titles)}: {note}")
    return notes


def _about_target(target: StoredTarget, spec: dict[str, Any], scored: pd.DataFrame) -> Iterator[str]:
    found = target.labelling
    if target.group_by == "none":
        yield f"Folds are not grouped: {_LEAK}"
    elif target.group_by == "call":
        cause = "The study names no callers, so folds" if spec["group_by"] == "caller" else "Folds"
        yield f"{cause} are grouped by call: {_LEAK}"
    elif found["calls_without_caller"]:
        yield f"Calls that name no caller, and so are grouped by call: {found['calls_without_caller']}."
    if found["shared_recordings"] and target.group_by != "none":
        yield f"Recordings shared by several callers, which may flatter: {found['shared_recordings']}."
    if 1 < target.folds < spec["folds"]:
        units = "callers" if target.group_by == "caller" else "calls"
        yield f"Too few {units} for {spec['folds']} folds, so there are {target.folds}."
    if found["ties"]:
        yield f"Left out because the raters tied: {found['ties']}."
    if found["calls_without_spans"]:
        yield f"Rated calls left out because they have no {target.level}: {found['calls_without_spans']}."
    if dropped := found.get("dropped"):
        note = f"{', '.join(dropped['labels'])} was dropped ({dropped['n']} spans)."
        if alone := dropped["duration_alone"]:
            note += (
                f" Duration alone tells it from the rest with accuracy {alone['accuracy']:.1%} "
                f"(baseline {alone['baseline']:.1%}) and harmonic mean {alone['harmonic_mean']:.1%}."
            )
        yield note
    if rare := list(dict.fromkeys(name for names in scored["rare_classes"] for name in names)):
        yield f"Rare classes are kept and scored: {', '.join(map(repr, rare))}, from only one or two callers."
