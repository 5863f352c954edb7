"""What an ingest did, or would do."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import pandas as pd

from callgauge.ingest.advice import advice
from callgauge.ingest.contents import stacked
from callgauge.ingest.tables.spelling import listed

CORRECTION_COLUMNS = ["call", "what", "rater", "old", "new"]

CONFLICTS = dict.fromkeys(
    ["call", "what", "rater", "stands", "stands_in", "overruled", "overruled_in"], "str"
)

_CORRECTIONS_SHOWN = 10


def amounts(counts: dict[str, int]) -> str:
    """Such as ``1 call, 12 ratings``."""
    named = (f"{n:,} {kind.removesuffix('s') if n == 1 else kind}" for kind, n in counts.items() if n)
    return ", ".join(named).replace("_", " ")


@dataclass
class IngestReport:
    """What an ingest added, changed, withdrew and excluded."""

    study: str
    dry_run: bool
    added: dict[str, int] = field(default_factory=dict)
    """How many rubrics, calls, recordings, turns, assignments, ratings and checks are new."""
    changed: dict[str, int] = field(default_factory=dict)
    """How many of each were stored before, and are now otherwise."""
    corrections: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=CORRECTION_COLUMNS))
    """Each rating and status that was replaced. A rating that was withdrawn has no ``new``."""
    excluded: dict[str, int] = field(default_factory=dict)
    """How many of the study's ratings do not count, by reason."""
    stale_runs: list[int] = field(default_factory=list)
    failed_recordings: list[dict[str, str]] = field(default_factory=list)
    """The ``call``, ``recording`` and ``reason`` of each that is missing or cannot be used."""
    calls_without_recordings: list[str] = field(default_factory=list)
    recordings_without_calls: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    withdrawn: dict[str, int] = field(default_factory=dict)
    """How many of each kind leave the study, since no file gives them any more."""
    effects: list[str] = field(default_factory=list)
    """Sentences on what is replaced or withdrawn: roles, scales, recordings, details of calls."""
    conflicts: pd.DataFrame = field(default_factory=lambda: stacked([], CONFLICTS))
    """Where files disagree: the value that ``stands``, the one ``overruled``, and where each is."""
    ingest: int | None = None
    """Its number in ``list_ingests``. None for a dry run, and for an ingest that made no difference."""
    undone: bool = False
    """Whether this tells what `undo` did to take that ingest back."""

    @property
    def changes_anything(self) -> bool:
        return any(self.added.values()) or any(self.changed.values()) or any(self.withdrawn.values())

    def count(self, kind: str, *, added: int = 0, changed: int = 0, withdrawn: int = 0) -> None:
        self.added[kind] = self.added.get(kind, 0) + int(added)
        self.changed[kind] = self.changed.get(kind, 0) + int(changed)
        self.withdrawn[kind] = self.withdrawn.get(kind, 0) + int(withdrawn)

    def correct(self, rows: pd.DataFrame) -> None:
        self.corrections = pd.concat(
            [self.corrections, rows.reindex(columns=CORRECTION_COLUMNS)], ignore_index=True
        )

    def mark_stale(self, runs: list[int]) -> None:
        self.stale_runs = sorted({*self.stale_runs, *runs})

    def summary(self) -> Iterator[str]:
        """Plain sentences, which hold users' text."""
        heading = f"Study {self.study}" + (f": undoing ingest {self.ingest}" if self.undone else "")
        yield heading + (" (dry run: nothing was written)" if self.dry_run else "")
        if not self.changes_anything:
            yield "Nothing changed" + (
                "." if self.undone or len(self.conflicts) else ": all of it was already stored."
            )
        for verb, would, counts in (
            ("Added", "Would add", self.added),
            ("Changed", "Would change", self.changed),
            ("Withdrew", "Would withdraw", self.withdrawn),
        ):
            if any(counts.values()):
                yield f"{would if self.dry_run else verb}: {amounts(counts)}."
        yield from self.effects
        for row in self.corrections.head(_CORRECTIONS_SHOWN).fillna({"new": "(withdrawn)"}).itertuples():
            of_call = f" of {row.call}" if pd.notna(row.call) else ""
            yield f"  {row.what}{of_call}, by {row.rater}: {row.old} -> {row.new}"
        if len(self.corrections) > _CORRECTIONS_SHOWN:
            yield f"  and {len(self.corrections) - _CORRECTIONS_SHOWN:,} more corrections"
        if self.ingest and not self.undone and (any(self.changed.values()) or any(self.withdrawn.values())):
            undo = advice("`callgauge undo`", page="“Undo ingest”, below,")
            yield f"If that is not what you meant, {undo} takes this ingest back."
        if self.excluded:
            yield f"Excluded ratings: {', '.join(f'{n:,} {reason}' for reason, n in self.excluded.items())}."
        if self.stale_runs:
            yield f"Stale runs, to be run again: {listed(self.stale_runs, 20)}."
        for heading, names in (
            ("Calls without recordings", self.calls_without_recordings),
            ("Recordings without calls", self.recordings_without_calls),
        ):
            if names:
                yield f"{heading} ({len(names):,}): {listed(names, 3)}."

    def warnings(self, limit: int = 50) -> Iterator[str]:
        yield from self.notes
        for row in self.conflicts.head(_CORRECTIONS_SHOWN).itertuples():
            about = row.what + "".join(
                f" {word} {name}" for word, name in (("of", row.call), ("by", row.rater)) if pd.notna(name)
            )
            yield (
                f"Sources disagree on {about}: {row.stands} ({row.stands_in}) stands, "
                f"and not {row.overruled} ({row.overruled_in})."
            )
        in_full = advice("; --json lists them", page="")
        if len(self.conflicts) > _CORRECTIONS_SHOWN:
            yield f"{len(self.conflicts) - _CORRECTIONS_SHOWN:,} more disagreements{in_full}."
        for failure in self.failed_recordings[:limit]:
            yield f"{failure['recording']} (call {failure['call']}): {failure['reason'].rstrip('.')}."
        if len(self.failed_recordings) > limit:
            yield f"{len(self.failed_recordings) - limit:,} more recordings failed{in_full}."
