"""Tells the report what saving a study changed: in counts, in rows and in words."""

from collections.abc import Iterator, Mapping

import pandas as pd

from callgauge.db.tables.ratings import assignments, attention_checks, checks, comments, ratings
from callgauge.db.tables.studies import calls, rubrics, turns
from callgauge.ingest.deriving.settings import meaning_of
from callgauge.ingest.frames import differs
from callgauge.ingest.ledger.media import KINDS
from callgauge.ingest.report import IngestReport
from callgauge.ingest.saving.changes import Changes, definition_of
from callgauge.ingest.saving.rows import Difference
from callgauge.ingest.tables.cells import each_distinct
from callgauge.ingest.tables.spelling import answer_key, listed, name_key

_COUNTED = (rubrics, assignments, calls, turns, ratings, checks, attention_checks, comments)
_CALL_DETAILS = {
    **{name: name.replace("_", " ") for name in ("caller", "task", "system_version", "language", "voices")},
    "caller_channel": "caller's channel",
    "started_at": "start time",
}
_SETTINGS = ("attributes", "synthetic", "exact_ids", "collections")


def describe(
    changes: Changes, report: IngestReport, restored: Mapping[str, pd.DataFrame] | None = None
) -> None:
    """``restored`` are the rows, by table, that `undo` put back beforehand. They count as added."""
    for table in _COUNTED if restored else ():
        change, back = changes.of[table], (restored or {})[table.name]
        changes.of[table] = change._replace(
            added=pd.concat([change.added, back[~back["id"].isin(change.removed["id"])]]),
            removed=change.removed[~change.removed["id"].isin(back["id"])],
        )
    rated, called = changes.of[ratings], changes.of[calls]
    revalued = _revalued(rated)
    # A rating is not changed by its assignment's status, its rubric's scale, or 4 becoming 4.0.
    restated = revalued | differs(
        rated.before, rated.after, ["rater", "role", "turn", "speaker", "start", "end"]
    )
    for table in _COUNTED:
        change = changes.of[table]
        changed = restated.sum() if table is ratings else len(change.after)
        if table is calls:
            changed = len({*called.after["name"], *changes.renamed.values()})
        report.count(table.name, added=len(change.added), changed=changed, withdrawn=len(change.removed))
        if table is calls:
            _count_recordings(called, report)
    before, after = changes.settings
    keys = [
        key
        for key in _SETTINGS
        if before is not None and (before.get(key) or None) != (after.get(key) or None)
    ]
    report.count("study", changed=bool(keys))

    work = changes.of[assignments]
    decided = work.after.assign(what="status", old=work.before["status"], new=work.after["status"])
    replaced = replaced_ratings(changes)
    report.correct(decided[decided["old"] != decided["new"]])
    report.correct(
        replaced.assign(what=replaced["rubric"], old=replaced["value"], new=replaced["replaced_by"])
    )
    report.effects += [*(f"The setting {key} changes." for key in keys), *_of_rubrics(changes)]
    report.effects += [*_of_ratings(rated, changes), *_of_calls(called)]
    if moves := [f"{old} becomes {new}" for old, new in changes.renamed.items()]:
        report.effects.append(f"The id of {_many(len(moves), 'call')} changes: {listed(moves, 3)}.")
    report.mark_stale(changes.stale_runs)
    report.notes += changes.doubts.notes
    report.conflicts = changes.doubts.conflicts


def replaced_ratings(changes: Changes) -> pd.DataFrame:
    """The ratings as they were, with the value that each is ``replaced_by`` unless it was withdrawn."""
    rated = changes.of[ratings]
    corrected = rated.before.assign(replaced_by=rated.after["value"])[_revalued(rated)]
    return changes.named(pd.concat([corrected, rated.removed], ignore_index=True))


def _revalued(rated: Difference) -> pd.Series:
    old, new = (each_distinct(rows["value"], answer_key) for rows in (rated.before, rated.after))
    same_code = (rated.before["code"] == rated.after["code"]).fillna(False)
    return ((old != new) & ~same_code).astype(bool)


def _count_recordings(called: Difference, report: IngestReport) -> None:
    for link in (f"{kind}_id" for kind in KINDS):
        had, has = called.before[link].notna(), called.after[link].notna()
        report.count(
            "recordings",
            added=called.added[link].count() + (has & ~had).sum(),
            changed=(had & has & differs(called.before, called.after, [link])).sum(),
            withdrawn=called.removed[link].count() + (had & ~has).sum(),
        )


def _of_rubrics(changes: Changes) -> Iterator[str]:
    defined = changes.of[rubrics]
    for (_, before), (_, after) in zip(defined.before.iterrows(), defined.after.iterrows(), strict=True):
        old, new = (meaning_of(definition_of(row)) for row in (before, after))
        if old != new:
            yield f"The rubric {after['name']} goes from {old} to {new}, and its ratings are coded afresh."
    had, has = ((settings or {}).get("rubrics", {}) for settings in changes.settings)
    dropped = [name for name in had if name_key(name) not in map(name_key, has)]
    if gone := list(dict.fromkeys([*dropped, *defined.removed["name"]])):
        new = f" New are: {listed(defined.added['name'])}." if len(defined.added) else ""
        yield f"Rubrics withdrawn: {listed(gone)}.{new}"


def _of_ratings(rated: Difference, changes: Changes) -> Iterator[str]:
    for column, what in (("role", "role"), ("rater", "rater's id")):
        moved = pd.DataFrame({"old": rated.before[column], "new": rated.after[column]})
        counts = moved[moved["old"] != moved["new"]].value_counts()
        if len(counts):
            moves = (f"from {old} to {new} in {_many(n, 'rating')}" for (old, new), n in counts.items())
            yield f"The {what} changes {listed(moves)}."
    if count := differs(rated.before, rated.after, ["speaker", "start", "end"]).sum():
        yield f"The turn that is meant has other times in {_many(count, 'rating')}."
    if len(gone := changes.named(rated.removed)):
        yield (
            f"Withdrawn, since no file gives them any more: {_many(len(gone), 'rating')} of "
            f"{listed(gone['rubric'].unique())}, by {listed(gone['rater'].unique())}."
        )


def _of_calls(called: Difference) -> Iterator[str]:
    def replaced(column: str) -> pd.Series:
        return called.before[column].notna() & differs(called.before, called.after, [column])

    for column, what in _CALL_DETAILS.items():
        if (which := replaced(column)).any():
            old, new = (rows[which].iloc[0].fillna("none") for rows in (called.before, called.after))
            yield (
                f"The {what} of {_many(which.sum(), 'call')} is replaced: "
                f"{old['name']} goes from {old[column]} to {new[column]}."
            )
    for column, what in (("recording_id", "recording"), ("video_id", "video"), ("transcript", "transcript")):
        has = called.after[column].notna()
        for which, verb in ((replaced(column) & has, "replaced"), (replaced(column) & ~has, "withdrawn")):
            if which.any():
                names = called.before["name"][which]
                yield f"The {what} of {_many(len(names), 'call')} is {verb}: {listed(names)}."
    if len(called.removed):
        yield f"Calls withdrawn, since no file names them any more: {listed(called.removed['name'])}."


def _many(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'' if count == 1 else 's'}"
