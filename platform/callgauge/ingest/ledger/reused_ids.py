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
    """``new`` is the ledger of the folder at ``path``. An id that is no longer reused is put back."""
    (folder,) = new.settings
    if old.files["folder"].isin([folder, INHERITED]).all():
        return old, new, []
    before, ours = _versions(old), _versions(new)
    theirs = before[before["folder"] != folder]
    reused = _known_as_reused(theirs, ours)
    rivals = theirs[~theirs["id"].isin(reused)].merge(ours, on="id", suffixes=("", "_new"))
    for _, pairs in rivals[rivals["key"] != rivals["key_new"]].groupby("folder"):
        if _are_other_calls(old, new, pairs, path):
            reused |= set(pairs["id"])
    old, new = _renamed(old, before, reused), _renamed(new, ours, reused)
    notes = []
    if len(gaining := ours[ours["id"].isin(reused) & (ours["call"] == ours["id"])]):
        notes.append(f"Ids that are used with several versions go by theirs: {listed(gaining['name'], 4)}.")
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
    columns = ["source", "call", "system_version", "listed", "prefixed"]
    rows = ledger.with_folder(pd.concat([each[columns] for each in sources]).dropna(subset="system_version"))
    rows = rows[rows["folder"] != INHERITED].drop_duplicates(_KEY, ignore_index=True)
    pairs = zip(rows["call"].tolist(), rows["system_version"].tolist(), strict=True)
    ids = pd.Series([call.removeprefix(f"{version}/") for call, version in pairs], rows.index, "str")
    rows = rows.assign(
        id=ids, name=rows["system_version"] + "/" + ids, prefixed=rows["prefixed"].fillna(False)
    )
    # One link is one recording, whatever it is said to be of.
    return rows.assign(key=version_keys(rows["system_version"]))[~ids.str.contains("://", regex=False)]


def _known_as_reused(theirs: pd.DataFrame, ours: pd.DataFrame) -> set[str]:
    """The ids that other folders use for two versions, or that one folder itself names with their version."""
    apart = theirs[theirs["call"] != theirs["id"]].drop_duplicates(["id", "key"])
    both = pd.concat([theirs, ours], ignore_index=True)
    shared = both["id"].isin(both.drop_duplicates(["id", "folder"])["id"].loc[lambda ids: ids.duplicated()])
    by_itself = shared & (both["call"] != both["id"]) & ~both["prefixed"]
    return {*apart["id"][apart["id"].duplicated()], *both["id"][by_itself]}


def _are_other_calls(old: Ledger, new: Ledger, pairs: pd.DataFrame, path: Path) -> bool:
    """Or else one folder is a copy of the other that corrects the versions, or rates the other's calls."""
    if alike := list(_same_recordings(old, new, pairs, path)):
        return not all(alike)

    def differ(kinds: tuple[str, ...], *columns: str) -> bool | None:
        """None unless both folders have the first of the columns."""
        before, after = (
            pd.concat([each.with_folder(each.rows[kind]) for kind in kinds]).dropna(subset=columns[0])
            for each in (old, new)
        )
        sides = (
            before.merge(pairs[[*_KEY, "id"]].drop_duplicates()),
            after.merge(pairs[["call_new", "id"]].drop_duplicates(), left_on="call", right_on="call_new"),
        )
        fewer, more = sorted(map(comparable, sides) if "ratings" in kinds else sides, key=len)
        return bool(is_among(fewer, more, ["id", *columns]).mean() < _SHARE_OF_A_COPY) if len(fewer) else None

    if (by_turns := differ(("turns",), "speaker", "start", "transcript")) is not None:
        return by_turns
    if differ(("calls", "claims"), "caller"):
        return True
    # The version in a table of calls overrules a batch's.
    if (pairs["listed"] != pairs["listed_new"]).all():
        return False
    signs = {differ(("calls", "claims"), "started_at"), differ(("ratings",), "value", "rater", "rubric")}
    if signs != {None}:
        return True in signs
    # With no sign of a copy, one version's ratings must not pass for another's, unless the folder has moved.
    folder = pairs["folder"].iloc[0]
    return not Path(folder).is_absolute() or Path(folder).exists()


def _same_recordings(old: Ledger, new: Ledger, pairs: pd.DataFrame, path: Path) -> Iterator[bool]:
    stored = old.media[old.media["kind"] == "recording"].dropna(subset="duration")
    named = pd.concat([new.rows[kind][["call", "recording_name"]] for kind in ("calls", "claims")]).dropna()
    both = pairs.merge(stored[[*_KEY, "name", "sha256"]], on=_KEY, suffixes=("", "_stored"))
    both = both.merge(named.drop_duplicates("call").rename(columns={"call": "call_new"}), "left")
    for row in both.head(_FILES_COMPARED).itertuples():
        name = str(row.name_stored if pd.isna(row.recording_name) else row.recording_name)
        if not leaves_folder(name) and (found := hash_of(path / name)):
            yield found == row.sha256


def _renamed(ledger: Ledger, versions: pd.DataFrame, reused: set[str]) -> Ledger:
    is_reused = versions["id"].isin(reused)
    names = versions.assign(new=versions["name"].where(is_reused, versions["id"]), gains=is_reused)
    names = names[(names["new"] != names["call"]) & (is_reused | names["prefixed"])]
    if names.empty:
        return ledger

    def renamed(rows: pd.DataFrame, keys: pd.DataFrame) -> pd.DataFrame:
        found = keys[_KEY].merge(names[[*_KEY, "new", "gains"]], "left").set_axis(rows.index)
        if "prefixed" in rows:
            gains = found["gains"].astype("boolean")
            # An id that is a file's name goes on naming that file.
            is_file = gains.fillna(False) & rows["call"].map(names_a_recording).astype(bool)
            rows = rows.assign(
                recording_name=rows["recording_name"].fillna(rows["call"].where(is_file)),
                prefixed=gains.fillna(rows["prefixed"]),
            )
        return rows.assign(call=found["new"].fillna(rows["call"]))

    frames = {
        kind: renamed(rows, ledger.with_folder(rows)) for kind, rows in ledger.rows.items() if "call" in rows
    }
    return replace(ledger, rows=ledger.rows | frames, media=renamed(ledger.media, ledger.media))
