"""Writes calls: what calls.csv says comes first, then what batches say, then what is stored."""

import pandas as pd
import sqlalchemy as sa

from callgauge.db.frames import insert_frame
from callgauge.db.tables.ratings import checks, ratings
from callgauge.db.tables.studies import batches, calls, recordings, turns
from callgauge.ingest.contents import CALLS, Contents
from callgauge.ingest.recordings import KINDS
from callgauge.ingest.report import IngestReport
from callgauge.ingest.saving.rows import delete_rows, differs, ids_by_name, looked_up, read_typed, update_rows
from callgauge.ingest.tables.spelling import listed
from callgauge.study.staleness import mark_calls_changed
from callgauge_workers.errors import CallgaugeError

_FIELDS = {
    **{name: kind for name, kind in CALLS.items() if name in calls.c},
    **dict.fromkeys(["batch_id", "recording_id", "video_id"], "Int64"),
    "listed": "boolean",
}
# What a run's labels, folds, breakdown or features rest on.
_USED_BY_RUNS = ["caller", "task", "recording_id", "video_id", "caller_channel", "transcript"]


def stored_calls(connection: sa.Connection, study: sa.ColumnElement[int] | int) -> pd.DataFrame:
    """By name, with whether each one's recording and video are there and sound."""
    sound = sa.select(recordings.c.id).where(recordings.c.problem.is_(None))
    usable = {f"{kind}_usable": calls.c[f"{kind}_id"].in_(sound) for kind in KINDS}
    query = sa.select(calls, *(test.label(name) for name, test in usable.items())).where(
        calls.c.study_id == study
    )
    types = {"id": "Int64", "name": "str", **_FIELDS, **dict.fromkeys(usable, "boolean")}
    return read_typed(connection, query.order_by(calls.c.id), types).set_index("name")


def save_batches(connection: sa.Connection, study_id: int, names: pd.Series) -> pd.Series:
    """Return the ids of all the study's batches, by name."""
    new = names[~names.isin(ids_by_name(connection, batches, study_id).index)].unique()
    insert_frame(connection, batches, pd.DataFrame({"name": new, "study_id": study_id}))
    return ids_by_name(connection, batches, study_id)


def save_calls(
    connection: sa.Connection, study_id: int, contents: Contents, media: pd.DataFrame, report: IngestReport
) -> pd.Series:
    """``media`` has each call's file names, and the ids of the files found now. Return all ids by name."""
    stored = stored_calls(connection, study_id)
    names = contents.call_names().union(stored.index, sort=False)
    old, media = stored.reindex(names), media.reindex(names)
    new = _merged(contents, old, ids_by_name(connection, batches, study_id))
    for kind in KINDS:
        name, file = f"{kind}_name", f"{kind}_id"
        new[name] = media[name].fillna(old[name])
        # A file that has left the folder since is still in the store.
        new[file] = media[file].fillna(old[file].where(new[name] == old[name]))
        report.count("recordings", added=(new[file].notna() & old[file].isna()).sum())
        report.count("recordings", changed=(old[file].notna() & differs(old, new, [file])).sum())
    new["caller_channel"] = _caller_channels(connection, contents, new, report)
    is_new = old["id"].isna()
    _check_unlisted(contents, new, is_new, report)
    changed = differs(old, new, _FIELDS) & ~is_new
    unsettled = differs(old, new, _USED_BY_RUNS)
    if attributes := contents.settings.attributes:
        before, after = (pd.DataFrame(rows.loc[changed, "extra"].dropna().to_dict()).T for rows in (old, new))
        pair = (each.reindex(index=names[changed], columns=attributes) for each in (before, after))
        unsettled |= differs(next(pair), next(pair), attributes).reindex(names, fill_value=False)
    reason = "a call's recording, caller or details changed"
    report.mark_stale(mark_calls_changed(connection, old.loc[unsettled & ~is_new, "id"], reason))
    update_rows(connection, calls, new[changed].assign(id=old.loc[changed, "id"]))
    insert_frame(connection, calls, new[is_new].rename_axis("name").reset_index().assign(study_id=study_id))
    report.count("calls", added=is_new.sum(), changed=changed.sum())
    return ids_by_name(connection, calls, study_id)


def _merged(contents: Contents, old: pd.DataFrame, batch_ids: pd.Series) -> pd.DataFrame:
    given = contents.calls.set_index("call").reindex(old.index)
    claimed = contents.claims.groupby("call")[
        ["caller", "task", "system_version", "started_at", "batch"]
    ].first()
    claimed = claimed.reindex(old.index)
    in_table = old.index.isin(contents.calls["call"])
    new = old[list(_FIELDS)].copy()
    cleared = {"caller", "task", "system_version", "started_at"} & set(contents.call_columns)
    for column in [*cleared, "caller_channel", "extra"]:
        new[column] = new[column].mask(in_table)
    # Of several workers who claim one call, a later download may reject the one who was believed.
    pairs = pd.MultiIndex.from_frame(contents.claims[["call", "caller"]])
    contested = pd.MultiIndex.from_arrays([new.index, new["caller"]]).isin(pairs) & claimed["caller"].notna()
    new["caller"] = new["caller"].mask(contested)
    for column in ("task", "system_version"):
        new[column] = given[column].fillna(claimed[column]).fillna(new[column])
    for column in ("caller", "started_at"):
        new[column] = given[column].fillna(new[column]).fillna(claimed[column])
    for column in ("transcript", "caller_channel", "extra"):
        new[column] = given[column].where(given[column].notna(), new[column])
    new["batch_id"] = new["batch_id"].fillna(looked_up(claimed["batch"], batch_ids))
    new["listed"] = new["listed"].fillna(False) | in_table | old.index.isin(contents.turns["call"].unique())
    return new


def _caller_channels(
    connection: sa.Connection, contents: Contents, new: pd.DataFrame, report: IngestReport
) -> pd.Series:
    counts = read_typed(connection, recordings.select(), {"id": "Int64", "channels": "Int64"}).set_index("id")
    channels = looked_up(new["recording_id"], counts["channels"]).fillna(0)
    chosen = new["caller_channel"]
    if (default := contents.settings.caller_channel) is not None:
        own = contents.calls.set_index("call")["caller_channel"].reindex(new.index)
        # The study's setting is for its stereo calls: a mono recording has no other channel.
        chosen = own.fillna(pd.Series(default, new.index, dtype="Int64").mask(channels == 1))
        chosen = chosen.where(new.index.isin(contents.call_names()), new["caller_channel"])
    if (beyond := ((channels > 0) & (chosen >= channels)).fillna(False)).any():
        report.notes.append(
            f"caller_channel counts from 0, and there is no such channel in: {listed(new.index[beyond])}."
        )
    return chosen


def _check_unlisted(contents: Contents, new: pd.DataFrame, is_new: pd.Series, report: IngestReport) -> None:
    """A call that calls.csv does not list is often a listed one, misspelt."""
    strays = new.index[is_new & ~new.index.isin(contents.calls["call"])]
    known = new.index.difference(strays)
    if not (len(strays) and len(known)):
        return
    as_numbers = pd.Series(known, known.str.replace(r"^0+(\d+)$", r"\1", regex=True))
    numbers = strays.str.replace(r"^0*(\d+)([.,]0)?$", r"\1", regex=True)
    if (damaged := numbers.isin(as_numbers.index)).any():
        raise CallgaugeError(
            f"The call {strays[damaged][0]} looks like {as_numbers[[numbers[damaged][0]]].iloc[0]}, "
            "after a spreadsheet read its id as a number. Restore the ids, or list both calls in calls.csv."
        )
    if len(contents.calls):
        report.notes.append(
            f"Added, though calls.csv does not list them ({len(strays):,}): {listed(strays)}."
        )


def delete_abandoned(connection: sa.Connection, call_ids: list[int]) -> None:
    """Delete those of these calls that only a rating, since moved to another call, had brought."""
    in_use = (sa.exists().where(table.c.call_id == calls.c.id) for table in (ratings, checks, turns))
    bare = sa.select(calls.c.id).where(~calls.c.listed, calls.c.recording_id.is_(None), ~sa.or_(*in_use))
    if call_ids:
        delete_rows(connection, calls.c.id, set(call_ids) & set(connection.scalars(bare)))
