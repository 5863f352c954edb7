"""Two folders that use one id for calls of two system versions. Each keeps its own, as `v1/c1` and `v2/c1`.

Within one folder, ``ingest.versions`` does the same.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import pandas as pd

from callgauge.ingest.frames import is_among
from callgauge.ingest.ledger.claims import void_assignments
from callgauge.ingest.ledger.ledger import INHERITED, Ledger
from callgauge.ingest.ledger.namesakes import hash_of
from callgauge.ingest.ledger.versions import comparable
from callgauge.ingest.locating import leaves_folder, names_a_recording
from callgauge.ingest.tables.spelling import listed
from callgauge.ingest.versions import version_keys

_SHARE_OF_A_COPY = 0.9
_FILES_COMPARED = 5
_KEY = ["folder", "call"]


def with_reused_ids_apart(old: Ledger, new: Ledger, path: Path) -> tuple[Ledger, Ledger, list[str]]:
    """``new`` is the ledger of the folder at ``path``. A copy that only corrects versions stays a copy."""
    (folder,) = new.settings
    if old.files["folder"].isin([folder, INHERITED]).all():
        return old, new, []
    theirs, ours = _versions(old), _versions(new)
    theirs = theirs[~theirs["folder"].isin([folder, INHERITED])]
    # The version in a table of calls overrules a batch's, so only like sources can be rivals.
    rivals = theirs.merge(ours, on=["id", "listed"], suffixes=("", "_new"))
    reused = {
        each
        for _, pairs in rivals[rivals["key"] != rivals["key_new"]].groupby("folder")
        if _are_other_calls(old, new, pairs, path)
        for each in pairs["id"]
    }
    if not reused:
        return old, new, []
    theirs, ours = (rows[rows["id"].isin(reused)] for rows in (theirs, ours))
    old, new = _renamed(old, theirs), _renamed(new, ours)
    names = pd.concat([theirs, ours]).sort_values("id", kind="stable")["name"].unique()
    notes = [f"Other folders use {len(reused):,} of these ids for other versions: {listed(names, 4)}."]
    mentioned = pd.concat([old.mentions[old.mentions["folder"] != folder], new.mentions])
    if len(bare := mentioned[mentioned["call"].isin(reused)]):
        notes.append(
            f"Rows in {listed(bare['folder'].unique())} do not say which version they mean, and make calls "
            f"of their own: {listed(bare['call'].unique())}. Give them a system_version."
        )
    return old, new, notes


def _versions(ledger: Ledger) -> pd.DataFrame:
    """Each folder's calls that have a version, with their ``id`` without it and their ``name`` with it."""
    calls, claims = ledger.rows["calls"], ledger.rows["claims"]
    sources = (
        calls[~calls["named_after_file"].fillna(False)].assign(listed=True),
        claims[~claims["assignment"].isin(void_assignments(ledger).index)].assign(listed=False),
    )
    rows = pd.concat([each[["source", "call", "system_version", "listed"]] for each in sources])
    rows = ledger.with_folder(rows.dropna()).drop_duplicates(_KEY, ignore_index=True)
    pairs = zip(rows["call"].tolist(), rows["system_version"].tolist(), strict=True)
    ids = pd.Series([call.removeprefix(f"{version}/") for call, version in pairs], rows.index, "str")
    rows = rows.assign(
        id=ids, key=version_keys(rows["system_version"]), name=rows["system_version"] + "/" + ids
    )
    # One link is one recording, whatever it is said to be of.
    return rows[~ids.str.contains("://", regex=False)]


def _are_other_calls(old: Ledger, new: Ledger, pairs: pd.DataFrame, path: Path) -> bool:
    """By their recordings, or else their turns, or else their callers and ratings."""
    if alike := list(_same_recordings(old, new, pairs, path)):
        return not all(alike)

    def differ(kind: str, *columns: str) -> bool | None:
        before, after = old.with_folder(old.rows[kind]).merge(pairs[[*_KEY, "id"]]), new.rows[kind]
        after = after.merge(pairs[["call_new", "id"]].drop_duplicates(), left_on="call", right_on="call_new")
        sides = (each.dropna(subset=columns[0]) for each in (before, after))
        fewer, more = sorted(map(comparable, sides) if kind == "ratings" else sides, key=len)
        return is_among(fewer, more, ["id", *columns]).mean() < _SHARE_OF_A_COPY if len(fewer) else None

    if (by_turns := differ("turns", "speaker", "start", "transcript")) is not None:
        return by_turns
    return bool(differ("calls", "caller") or differ("ratings", "value", "rater", "rubric"))


def _same_recordings(old: Ledger, new: Ledger, pairs: pd.DataFrame, path: Path) -> Iterator[bool]:
    stored = old.media[old.media["kind"] == "recording"].dropna(subset="duration")
    named = pd.concat([new.rows[kind][["call", "recording_name"]] for kind in ("calls", "claims")]).dropna()
    both = pairs.merge(stored[[*_KEY, "name", "sha256"]], on=_KEY, suffixes=("", "_stored"))
    both = both.merge(named.drop_duplicates("call").rename(columns={"call": "call_new"}), "left")
    for row in both.head(_FILES_COMPARED).itertuples():
        name = str(row.name_stored if pd.isna(row.recording_name) else row.recording_name)
        if not leaves_folder(name) and (found := hash_of(path / name)):
            yield found == row.sha256


def _renamed(ledger: Ledger, versions: pd.DataFrame) -> Ledger:
    def renamed(rows: pd.DataFrame, keys: pd.DataFrame) -> pd.DataFrame:
        names = keys[_KEY].merge(versions[[*_KEY, "name"]], "left")["name"].set_axis(rows.index)
        if "recording_name" in rows:
            # An id that is a file's name goes on naming that file.
            is_file = (names.fillna(rows["call"]) != rows["call"]) & rows["call"].map(
                names_a_recording
            ).astype(bool)
            rows = rows.assign(recording_name=rows["recording_name"].fillna(rows["call"].where(is_file)))
        return rows.assign(call=names.fillna(rows["call"]))

    frames = {
        kind: renamed(rows, ledger.with_folder(rows)) for kind, rows in ledger.rows.items() if "call" in rows
    }
    return replace(ledger, rows=ledger.rows | frames, media=renamed(ledger.media, ledger.media))
