"""A study's ledger, and the order in which its files overrule each other."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any

import numpy as np
import pandas as pd

from callgauge.ingest import contents as shapes
from callgauge.ingest.contents import Contents, stacked
from callgauge.ingest.files import batch_name
from callgauge.ingest.frames import looked_up, without
from callgauge.ingest.tables.records import TABLES
from callgauge.study.ordering import natural_order
from callgauge_workers.media.suffixes import MEDIA_SUFFIXES

INHERITED = ""
"""The folder of rows that were stored before there were ledgers."""
UPLOAD = "upload "
"""With its number, the folder of an upload."""

ROWS = {
    kind: {name: dtype for name, dtype in types.items() if name != "file"} | {"source": "int64"}
    for kind, types in {
        # A call is `prefixed` if its id gained its version because of another folder.
        "calls": shapes.CALLS | {"prefixed": "boolean"},
        "claims": shapes.CALLS | {"prefixed": "boolean", "assignment": "str"},
        "turns": shapes.TURNS,
        "assignments": shapes.ASSIGNMENTS,
        "ratings": shapes.RATINGS,
        # An expected label is known by its word, since its position may change.
        "checks": shapes.CHECKS | {"label": "str"},
        "attention_checks": shapes.ATTENTION_CHECKS,
        "comments": shapes.COMMENTS,
    }.items()
}
FILES = {
    **dict.fromkeys(["folder", "file"], "str"),
    # Whether the file was gone when its folder was last read.
    "left": "boolean",
}
MEDIA = {
    **dict.fromkeys(["folder", "call", "kind", "name", "sha256"], "str"),
    # Whether a file gave the name. Otherwise the recording was matched to the call's id.
    "stated": "boolean",
    # Blank for a recording that cannot be opened.
    "duration": "float64",
    **dict.fromkeys(["channels", "sample_rate"], "Int64"),
}


@dataclass(frozen=True)
class Ledger:
    settings: dict[str, dict[str, Any]]
    """The keys of each folder's study.toml."""
    files: pd.DataFrame
    """The ``folder`` and ``file`` of each source, numbered from 0. A later one overrules an earlier one."""
    rows: dict[str, pd.DataFrame]
    """The frames of ``Contents``, in which each row has the number of its ``source``."""
    media: pd.DataFrame
    """The recordings that were found for each folder's calls."""
    inherited: pd.DataFrame
    """Details of calls that were stored before there were ledgers, and that no file has given since."""

    @cached_property
    def mentions(self) -> pd.DataFrame:
        """Each ``folder`` with each ``call`` that it brings to the study."""
        kinds = ("calls", "claims", "turns", "ratings", "comments")
        named = pd.concat(self.rows[kind][["source", "call"]].drop_duplicates() for kind in kinds)
        return self.with_folder(named)[["folder", "call"]].drop_duplicates(ignore_index=True)

    def with_folder(self, rows: pd.DataFrame) -> pd.DataFrame:
        return rows.assign(folder=self.files["folder"].array.take(rows["source"].to_numpy()))

    def has_left(self, rows: pd.DataFrame) -> np.ndarray:
        """Whether each row's file has left its folder."""
        return self.files["left"].to_numpy(bool, na_value=False)[rows["source"].to_numpy()]

    def place(self, rows: pd.DataFrame) -> pd.Series:
        """Where each row stands, for a message: its file, with the folder if another has such a file too."""
        names = self.files["file"]
        shown = names.mask(names.duplicated(keep=False), self.files["folder"] + "/" + names)
        shown = shown.mask(self.files["folder"] == INHERITED, "an earlier ingest")
        places = looked_up(rows["source"], shown)
        return (places + ", row " + rows["row"].astype("str")).fillna(places) if "row" in rows else places

    def without_sources(self, sources: Iterable[int]) -> "Ledger":
        return joined([self], dropping=list(sources))


def empty_ledger() -> Ledger:
    rows = {kind: stacked([], types) for kind, types in ROWS.items()}
    return Ledger({}, stacked([], FILES), rows, stacked([], MEDIA), rows["calls"])


def ledger_of(contents: Contents, folder: str) -> Ledger:
    """What one folder says now, with its blank answers and no recordings yet."""
    names = pd.Index(contents.files, dtype="str").unique()
    frames = {kind: getattr(contents, kind) for kind in ROWS}
    rubrics = contents.settings.rubrics.items()
    labels = {name: dict(enumerate(rubric.labels)) for name, rubric in rubrics if not rubric.scale}
    frames["checks"] = contents.checks.assign(label=expected_labels(contents.checks, labels))
    numbers = pd.Series(np.arange(len(names)), names)
    return replace(
        empty_ledger(),
        settings={folder: contents.settings.model_dump(mode="json", exclude_unset=True)},
        files=stacked([pd.DataFrame({"folder": folder, "file": names})], FILES),
        rows={
            kind: stacked([rows.assign(source=looked_up(rows["file"], numbers))], ROWS[kind])
            for kind, rows in frames.items()
        },
    )


def expected_labels(checks: pd.DataFrame, labels: dict[str, dict[int, str]]) -> pd.Series:
    """The word that each check expects. ``labels`` has those of each unordered rubric, by position."""
    pairs = zip(checks["rubric"].tolist(), checks["expected"].tolist(), strict=True)
    return pd.Series([labels.get(rubric, {}).get(at) for rubric, at in pairs], checks.index, dtype="str")


def joined(ledgers: list[Ledger], dropping: Iterable[int] = ()) -> Ledger:
    """The ledgers as one, with their sources in order. ``dropping`` are sources of the first."""
    files = pd.concat([each.files for each in ledgers], ignore_index=True)
    kept = files.drop(list(dropping))
    left = kept["left"].fillna(False)
    ranks = dict(zip(kept.index, map(_rank, kept["folder"], kept["file"], left), strict=True))
    order = sorted(ranks, key=ranks.__getitem__)
    numbers = np.full(len(files), -1)
    numbers[order] = np.arange(len(order))
    offsets = np.cumsum([0, *(len(each.files) for each in ledgers)])

    def renumbered(rows: pd.DataFrame, offset: int) -> pd.DataFrame:
        sources = pd.Series(numbers[rows["source"].to_numpy() + offset], rows.index)
        return without(rows.assign(source=sources), sources < 0)

    def together(kind: str) -> pd.DataFrame:
        pieces = (renumbered(each.rows[kind], at) for each, at in zip(ledgers, offsets, strict=False))
        return stacked(filter(len, pieces), ROWS[kind])

    settings = {folder: keys for each in ledgers for folder, keys in each.settings.items()}
    return Ledger(
        {folder: settings[folder] for folder in sorted(settings, key=folder_rank)},
        files.loc[order].reset_index(drop=True),
        {kind: together(kind) for kind in ROWS},
        stacked([each.media for each in ledgers], MEDIA),
        ledgers[0].inherited,
    )


def folder_rank(folder: str) -> tuple[Any, ...]:
    """By path, and then the uploads in their order, so that it does not matter which was ingested first."""
    return folder.startswith(UPLOAD), natural_order(folder), folder


def is_table(file: str) -> bool:
    return file.lower().endswith((*TABLES, ".txt"))


def _rank(folder: str, file: str, left: bool) -> tuple[Any, ...]:
    # A table overrules a log, a log a transcript, and all of them a recording's mere name.
    name = file.lower()
    kind = (is_table(name), name.endswith((".json", ".jsonl")), not name.endswith(MEDIA_SUFFIXES))
    download = (natural_order(batch_name(file)), natural_order(PurePosixPath(file).stem), file)
    return folder != INHERITED, not left, kind, folder_rank(folder), download
