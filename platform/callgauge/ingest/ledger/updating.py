"""Enters what a folder says now, in place of what its files said before."""

import os
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

import pandas as pd

from callgauge.ingest.frames import without
from callgauge.ingest.ledger.inheriting import without_restated
from callgauge.ingest.ledger.ledger import INHERITED, UPLOAD, Ledger, is_table, joined
from callgauge.ingest.ledger.namesakes import relocated, same_content, with_namesakes_apart
from callgauge.ingest.ledger.reused_ids import with_reused_ids_apart
from callgauge.ingest.ledger.versions import earlier_versions, later_downloads
from callgauge.ingest.tables.spelling import listed, name_key


class Update(NamedTuple):
    ledger: Ledger
    has_new_files: bool
    notes: list[str]


def updated(
    old: Ledger, new: Ledger, in_folder: Collection[str], broken: Collection[str], path: Path, *, again: bool
) -> Update:
    """``new`` is the ledger of the folder at ``path``. The rows of files that are ``broken`` or no longer
    ``in_folder`` stay, though any file that is there overrules one that has left. ``again`` says that the
    folder has been ingested before."""
    (folder,) = new.settings
    old, new, notes = with_reused_ids_apart(old, new, path)
    own = old.files[old.files["folder"] == folder]
    replaced = own.index[own["file"].isin([*set(in_folder) - set(broken), *new.files["file"]])]
    first_seen = new.files[~new.files["file"].isin(own["file"])]
    pairs = _with_stem(old.files.drop(replaced)).merge(
        _with_stem(first_seen), on="stem", suffixes=("", "_new")
    )
    # In one folder, it is the same table saved in another format.
    resaved = pairs["folder"] == folder
    elsewhere = pairs[~resaved & (pairs["folder"] != INHERITED)].drop_duplicates("source")
    # A folder whose recordings or chats are others is no copy, however alike the names in it.
    alike = same_content(old, new, elsewhere, path).groupby(elsewhere["folder"]).transform("mean")
    elsewhere = elsewhere[alike.fillna(1) >= 0.5]
    # An upload that took the place of this folder's file is the later of the two.
    elsewhere = elsewhere[~(elsewhere["folder"].str.startswith(UPLOAD) & again)]
    moved = elsewhere[earlier_versions(old, new, elsewhere) & ~later_downloads(old, new, elsewhere)]
    shifted = relocated(old, new, own.index.difference(replaced), first_seen.index, path)
    left = old.files["left"].copy()
    left.loc[own.index] = ~own["file"].isin(in_folder)
    # A folder that has moved here will not be read again under its old path.
    behind = old.files[
        old.files["folder"].isin(moved["folder"]) & ~old.files["folder"].str.startswith(UPLOAD)
    ]
    left.loc[behind.index[~(behind["folder"] + "/" + behind["file"]).map(os.path.exists).astype(bool)]] = True
    old = replace(old, files=old.files.assign(left=left))
    kept = without_restated(old, new).without_sources(
        [*replaced, *pairs["source"][resaved], *moved["source"], *shifted["source"]]
    )

    handed_over = old.media[old.media["folder"].isin(moved["folder"])].assign(folder=folder)
    kept = replace(
        kept,
        settings=_remaining_settings(old, kept, new, {INHERITED, *moved["folder"]}),
        media=pd.concat([kept.media, handed_over], ignore_index=True),
    )
    settings = new.settings[folder]
    # The files that have left the folder may answer rubrics that its study.toml has dropped.
    if retired := _undeclared(old.settings.get(folder, {}), settings, _rubrics_used(kept, folder)):
        settings = settings | {"rubrics": settings.get("rubrics", {}) | retired}
    notes += [
        f"Taken as later versions of the files in {other}: {listed(files)}. If they are of other calls, "
        "undo this, and give those ids of their own."
        for other, files in moved.groupby("folder")["file"]
    ]
    continued = pd.concat([pairs[resaved | (pairs["folder"] == INHERITED)], moved])["source_new"]
    has_new_files = not first_seen.index.isin(continued).all()
    answered = without(new.rows["ratings"], new.rows["ratings"]["value"].isna())
    new = replace(new, settings={folder: settings}, rows=new.rows | {"ratings": answered})
    return Update(with_namesakes_apart(joined([kept, new])), has_new_files, notes)


def _with_stem(files: pd.DataFrame) -> pd.DataFrame:
    stems = [str(PurePosixPath(file).with_suffix("")) if is_table(file) else file for file in files["file"]]
    return files.assign(stem=pd.array(stems, "str"), source=files.index)


def _remaining_settings(
    old: Ledger, kept: Ledger, new: Ledger, succeeded: set[str]
) -> dict[str, dict[str, Any]]:
    """The settings of a folder whose files have moved to the new one give way to the new one's."""
    (stated,) = new.settings.values()
    remaining = dict(old.settings)
    for folder in succeeded & old.settings.keys():
        keys = remaining.pop(folder)
        if folder == INHERITED or (kept.files["folder"] == folder).any():
            dropped = _rubrics_used(old, folder) - _rubrics_used(kept, folder)
            rubrics = _undeclared(keys, stated, keys.get("rubrics", {}).keys() - dropped)
            remaining[folder] = {key: keys[key] for key in keys if key not in stated} | {"rubrics": rubrics}
    return remaining


def _rubrics_used(ledger: Ledger, folder: str) -> set[str]:
    ratings = ledger.rows["ratings"]
    sources = ledger.files.index[ledger.files["folder"] == folder]
    return set(ratings.loc[ratings["source"].isin(sources), "rubric"].unique())


def _undeclared(old: dict[str, Any], new: dict[str, Any], wanted: Collection[str]) -> dict[str, Any]:
    """The definitions of those ``wanted`` rubrics that only the old settings have."""
    keys = set(map(name_key, wanted)) - set(map(name_key, new.get("rubrics", {})))
    return {name: rubric for name, rubric in old.get("rubrics", {}).items() if name_key(name) in keys}
