"""Calls that are named after their files. Two folders' `c1.wav` are two calls, unless one is a copy."""

import hashlib
from dataclasses import replace
from pathlib import Path

import pandas as pd

from callgauge.ingest.frames import is_among
from callgauge.ingest.ledger.ledger import UPLOAD, Ledger
from callgauge.ingest.recording_files import short_names

_FOLDERS = r"^.*/"


def file_calls(ledger: Ledger) -> pd.DataFrame:
    """The rows of calls that no table or log describes, with their ``folder`` and ``file``."""
    rows = ledger.with_folder(ledger.rows["calls"][["source", "call", "recording_name", "named_after_file"]])
    own = rows["named_after_file"].fillna(False)
    rows = rows[own & ~rows["call"].isin(rows["call"][~own])]
    return rows.assign(file=ledger.files["file"].array.take(rows["source"].to_numpy()))


def same_content(old: Ledger, new: Ledger, pairs: pd.DataFrame, folder: Path) -> pd.Series:
    """Whether each pair's ``source`` and ``source_new`` have one recording or else mostly the same words.

    Blank where that cannot be told. ``folder`` holds the new files.
    """
    before, after = (
        file_calls(ledger).drop_duplicates("source").set_index("source") for ledger in (old, new)
    )
    known = old.media.dropna(subset="duration")
    hashes = dict(zip(zip(known["folder"], known["name"], strict=True), known["sha256"], strict=True))
    comparable = pairs[pairs["source"].isin(before.index) & pairs["source_new"].isin(after.index)]
    said, says = _words(old, comparable["source"]), _words(new, comparable["source_new"])
    same = pd.Series(None, pairs.index, dtype="boolean")
    for at, source, source_new in comparable[["source", "source_new"]].itertuples():
        had = hashes.get((before.at[source, "folder"], before.at[source, "recording_name"]))
        name = after.at[source_new, "recording_name"]
        if had and isinstance(name, str) and (has := hash_of(folder / name)):
            same[at] = had == has
        elif source in said and source_new in says:
            same[at] = 2 * len(said[source] & says[source_new]) > len(said[source])
    return same


def _words(ledger: Ledger, sources: pd.Series) -> dict[int, set[str]]:
    turns = ledger.rows["turns"]
    turns = turns[turns["source"].isin(sources) & turns["transcript"].notna()]
    return turns["transcript"].astype(object).groupby(turns["source"]).agg(set).to_dict()


def hash_of(path: Path) -> str | None:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return None


def relocated(old: Ledger, new: Ledger, left: pd.Index, first_seen: pd.Index, folder: Path) -> pd.DataFrame:
    """The ``source`` and ``source_new`` of each file that has ``left`` one subfolder for another, or that is
    now read from the folder above or below."""
    before, after = (
        rows.drop_duplicates("source").assign(
            name=lambda rows: rows["file"].str.replace(_FOLDERS, "", regex=True),
            path=lambda rows: rows["folder"] + "/" + rows["file"],
        )[["source", "name", "path"]]
        for rows in (file_calls(old), file_calls(new))
    )
    after = after[after["source"].isin(first_seen)]
    moved = before[before["source"].isin(left)].merge(after, on="name", suffixes=("", "_new"))
    moved = moved[same_content(old, new, moved, folder).fillna(False)]
    return pd.concat([moved, before.merge(after, on="path", suffixes=("", "_new"))], join="inner")


def with_namesakes_apart(ledger: Ledger) -> Ledger:
    """Files that were never read together take their folders into their ids, like those that were."""
    rows = file_calls(ledger)
    rows = rows[~rows["folder"].str.startswith(UPLOAD)]
    if rows.empty:
        return ledger
    last = rows["call"].str.replace(_FOLDERS, "", regex=True)
    within = rows["recording_name"].fillna(rows["file"]).str.replace(r"[^/]*$", "", regex=True) + last
    # Of a call's transcripts, one may lie beside another, or in a folder of its own.
    unheard = rows["recording_name"].isna()
    within = within.mask(unheard, within.groupby([rows["folder"], rows["call"]]).transform("first"))
    rows = rows.assign(last=last, unheard=unheard, path=rows["folder"].str.replace("\\", "/") + "/" + within)
    holds_folder = [
        not f"/{path}".endswith(f"/{call}") for path, call in zip(within, rows["call"], strict=True)
    ]
    unsettled = (
        (rows.groupby(["last", "unheard"])["folder"].transform("nunique") > 1)
        | (rows.groupby(["call", "unheard"])["path"].transform("nunique") > 1)
        | pd.Series(holds_folder, rows.index)
    )
    rows = rows[is_among(rows, rows[unsettled], ["last", "unheard"])]
    names = {
        path: name
        for _, paths in rows.groupby(["last", "unheard"])["path"]
        for path, name in short_names(paths).items()
    }
    rows = rows.assign(new=rows["path"].map(names).astype("str"))
    return _renamed(ledger, rows) if (rows["new"] != rows["call"]).any() else ledger


def _renamed(ledger: Ledger, names: pd.DataFrame) -> Ledger:
    """A folder's tables mean its own file, if it has only one of that name."""
    sole = names.drop_duplicates(["folder", "call", "new"]).drop_duplicates(["folder", "call"], keep=False)

    def calls_of(rows: pd.DataFrame, key: list[str], own: pd.DataFrame) -> pd.Series:
        by_file, by_folder = (
            rows[on].merge(known[[*on, "new"]].drop_duplicates(on), "left", on)["new"].set_axis(rows.index)
            for on, known in ((key, own), (["folder", "call"], sole))
        )
        return by_file.fillna(by_folder).fillna(rows["call"])

    frames = {
        kind: rows.assign(call=calls_of(ledger.with_folder(rows), ["source", "call"], names))
        for kind, rows in ledger.rows.items()
        if "call" in rows
    }
    files = names.rename(columns={"recording_name": "name"})
    media = ledger.media.assign(call=calls_of(ledger.media, ["folder", "call", "name"], files))
    return replace(ledger, rows=ledger.rows | frames, media=media)
