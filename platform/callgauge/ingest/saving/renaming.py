"""Tells a call that has a new id from a new call, so that its ratings and predictions stay with it.

An id changes when `c1` becomes `v1/c1` beside a namesake, when a file is renamed, and when a chat without an
id moves to another line.
"""

from collections.abc import Collection

import pandas as pd
import sqlalchemy as sa

from callgauge.db.frames import records
from callgauge.db.tables.studies import calls, turns
from callgauge.ingest.frames import is_among, looked_up
from callgauge.ingest.saving.rows import read_typed


def rename_calls(
    connection: sa.Connection,
    study_id: int,
    stored: pd.DataFrame,
    wanted: pd.DataFrame,
    wanted_turns: pd.DataFrame,
    entered: Collection[int],
) -> dict[str, str]:
    """Give stored calls the names under which they are wanted, and return each new name by the old.

    ``entered`` are the ids of the calls that were rated in callgauge itself.
    """
    old, new = stored[stored["ingested"]], wanted
    if old.empty or new.empty:
        return {}
    if len(entered) or not old["name"].isin(new["name"]).all():
        said = sa.select(calls.c.name.label("call"), *turns.c["number", "transcript"]).join_from(turns, calls)
        stored_turns = read_typed(connection, said.where(calls.c.study_id == study_id))
        old, new = _with_words(old, stored_turns), _with_words(new, wanted_turns)
    pairs = _same_calls(old, new)
    # A call that is known by nothing but its id keeps that id, for the sake of its ratings.
    bare = stored[stored["id"].isin(entered) & ~stored["id"].isin(pairs["id"])]
    bare = bare[~bare["id"].isin(old.dropna(subset="words")["id"] if "words" in old else [])]
    pairs = pairs[~pairs["name_new"].isin(bare["name"])]
    displaced = stored[stored["name"].isin(pairs["name_new"]) & ~stored["id"].isin(pairs["id"])]
    # In two steps, since no two calls may share a name even for a moment.
    aside = pd.concat([displaced, pairs])
    for rows, names in (
        (aside, aside["name"] + " (withdrawn " + aside["id"].astype("str") + ")"),
        (pairs, pairs["name_new"]),
    ):
        if len(rows):
            connection.execute(
                calls.update().where(calls.c.id == sa.bindparam("row_id")),
                records(pd.DataFrame({"row_id": rows["id"].array, "name": names.array})),
            )
    return dict(zip(pairs["name"], pairs["name_new"], strict=True))


def _with_words(rows: pd.DataFrame, spoken: pd.DataFrame) -> pd.DataFrame:
    """With a number that stands for all the ``words`` of each call that has no recording."""
    unheard = rows.loc[rows["recording_id"].isna(), "name"]
    spoken = spoken.loc[spoken["call"].isin(unheard) & spoken["transcript"].notna()]
    hashes = pd.util.hash_pandas_object(spoken[["number", "transcript"]], index=False)
    return rows.assign(words=looked_up(rows["name"], hashes.groupby(spoken["call"]).sum().astype("str")))


def _same_calls(old: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
    """The ``id`` and ``name`` of each stored call whose sound, words or version now go by ``name_new``."""
    old = old.assign(last=old["name"].str.replace(r".*/", "", regex=True))
    new = new.assign(last=new["name"].str.replace(r".*/", "", regex=True))
    found = old[["id", "name"]].assign(name_new=old["name"]).iloc[:0]
    for key in (["last", "recording_id"], ["recording_id"], ["words"], ["last", "system_version"]):
        if key[0] not in old:
            continue
        before, after = (
            rows[~is_among(rows, others, ["name", *key]) & ~rows["name"].isin(taken)]
            .dropna(subset=key)
            .drop_duplicates(key, keep=False)
            for rows, others, taken in ((old, new, found["name"]), (new, old, found["name_new"]))
        )
        pairs = before.merge(after, on=key, suffixes=("", "_new"))
        if key == ["recording_id"]:
            # Between ids that stay, a recording that moves was given to the wrong call.
            pairs = pairs[~pairs["name"].isin(new["name"]) & ~pairs["name_new"].isin(old["name"])]
        elif "system_version" in key:
            names = zip(pairs["name"], pairs["name_new"], strict=True)
            pairs = pairs.loc[
                [one.endswith(f"/{other}") or other.endswith(f"/{one}") for one, other in names]
            ]
        found = pd.concat([found, pairs[list(found)]], ignore_index=True)
    return found
