"""What an ingest did, or would do."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import pandas as pd

from callgauge.ingest.tables.spelling import listed

CORRECTION_COLUMNS = ["call", "what", "rater", "old", "new"]

_CORRECTIONS_SHOWN = 10


@dataclass
class IngestReport:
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

    @property
    def changes_anything(self) -> bool:
        return any(self.added.values()) or any(self.changed.values())

    def count(self, kind: str, *, added: int = 0, changed: int = 0) -> None:
        self.added[kind] = self.added.get(kind, 0) + int(added)
        self.changed[kind] = self.changed.get(kind, 0) + int(changed)

    def correct(self, rows: pd.DataFrame) -> None:
        self.corrections = pd.concat(
            [self.corrections, rows.reindex(columns=CORRECTION_COLUMNS)], ignore_index=True
        )

    def mark_stale(self, runs: list[int]) -> None:
        self.stale_runs = sorted({*self.stale_runs, *runs})

    def summary(self) -> Iterator[str]:
        """Plain sentences, which hold users' text."""
        yield f"Study {self.study}" + (" (dry run: nothing was written)" if self.dry_run else "")
        if not self.changes_anything:
            yield "Nothing changed: all of it was already stored."
        for verb, would, counts in (
            ("Added", "Would add", self.added),
            ("Changed", "Would change", self.changed),
        ):
            if any(counts.values()):
                amounts = (
                    f"{n:,} {kind.removesuffix('s') if n == 1 else kind}" for kind, n in counts.items() if n
                )
                yield f"{would if self.dry_run else verb}: {', '.join(amounts)}."
        for row in self.corrections.head(_CORRECTIONS_SHOWN).fillna({"new": "(blank)"}).itertuples():
            of_call = f" of {row.call}" if pd.notna(row.call) else ""
            yield f"  {row.what}{of_call}, by {row.rater}: {row.old} -> {row.new}"
        if len(self.corrections) > _CORRECTIONS_SHOWN:
            yield f"  and {len(self.corrections) - _CORRECTIONS_SHOWN:,} more corrections"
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
        for failure in self.failed_recordings[:limit]:
            yield f"{failure['recording']} (call {failure['call']}): {failure['reason'].rstrip('.')}."
        if len(self.failed_recordings) > limit:
            yield f"{len(self.failed_recordings) - limit:,} more recordings failed; --json lists them."
