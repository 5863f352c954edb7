"""A study's calls and turns. For each detail, the most credible file that gives it stands."""

from typing import Any

import pandas as pd

from callgauge.ingest.deriving.doubts import Doubts
from callgauge.ingest.frames import is_among, looked_up, row_codes, without
from callgauge.ingest.ledger.claims import descriptions, merged_extra, people_of, void_assignments
from callgauge.ingest.ledger.ledger import INHERITED, Ledger
from callgauge.ingest.ledger.media import KINDS, SLOT, named_media
from callgauge.ingest.tables.spelling import listed

# study.toml gives these for the calls that have none of their own.
_DEFAULTED = ["caller_channel", "voices", "language"]
_DETAILS = ["task", "system_version", "started_at", "transcript", *_DEFAULTED]


def derive_calls(ledger: Ledger, settings: dict[str, Any], doubts: Doubts) -> pd.DataFrame:
    """With each kind of recording's ``_name`` and ``_hash``, and their ``duration`` and ``sample_rate``."""
    names = pd.Index(ledger.mentions["call"].unique(), name="call")
    rows = descriptions(ledger)
    rivals = rows[
        rows.duplicated("call", keep=False) & ~rows["assignment"].isin(void_assignments(ledger).index)
    ]
    for column in ("task", "system_version", "caller_channel"):
        what = f"the {column.replace('_', ' ')}"
        doubts.compare(
            rivals.dropna(subset=column).assign(what=what, value=rivals[column].dropna()), ["call"]
        )
    said = pd.concat([rows, ledger.inherited], ignore_index=True)
    calls = said.groupby("call", sort=False)[_DETAILS].first().reindex(names)
    calls["extra"] = merged_extra(said).reindex(names)
    calls["caller"] = _callers(ledger, names, doubts)
    calls["batch"] = _batches(ledger, rows).reindex(names)
    calls["listed"] = names.isin(ledger.rows["calls"]["call"]) | names.isin(
        ledger.rows["turns"]["call"].unique()
    )
    media = _chosen_media(ledger, doubts)
    found = {kind: media[media["kind"] == kind].set_index("call").reindex(names) for kind in KINDS}
    for kind in KINDS:
        calls[f"{kind}_name"], calls[f"{kind}_hash"] = found[kind]["name"], found[kind]["sha256"]
    for fact in ("duration", "sample_rate"):
        calls[fact] = found["recording"][fact].fillna(found["video"][fact])

    first_folder = ledger.mentions.drop_duplicates("call").set_index("call")["folder"]
    folders = found["recording"]["folder"].fillna(first_folder)
    channels = found["recording"]["channels"].fillna(0)
    for column in _DEFAULTED:
        by_folder = {folder: (settings | keys).get(column) for folder, keys in ledger.settings.items()}
        default = looked_up(folders, pd.Series(by_folder, dtype=calls[column].dtype))
        # The channel is for stereo calls: a mono recording has no other.
        calls[column] = calls[column].fillna(
            default.mask(channels == 1) if column == "caller_channel" else default
        )
    if (beyond := ((channels > 0) & (calls["caller_channel"] >= channels)).fillna(False)).any():
        doubts.notes.append(
            f"caller_channel counts from 0, and there is no such channel in: {listed(names[beyond])}."
        )
    return calls.reset_index()


def _callers(ledger: Ledger, names: pd.Index, doubts: Doubts) -> pd.Series:
    """The id that a table gives. Without one, whoever is known to have made the call."""
    given = ledger.rows["calls"].dropna(subset="caller").sort_values("source", ascending=False, kind="stable")
    doubts.compare(given.assign(what="the caller", value=given["caller"]), ["call"])
    given = pd.concat([given, ledger.inherited]).groupby("call")["caller"].first().reindex(names)
    people = people_of(ledger)
    if len(shared := people.claims.loc[people.claims.duplicated("call"), "call"].unique()):
        doubts.notes.append(f"Several workers say that they made the same call: {listed(shared)}.")
    return given.where(given.isin(people.ids["id"])).fillna(people.callers.reindex(names)).fillna(given)


def _batches(ledger: Ledger, rows: pd.DataFrame) -> pd.Series:
    """The batch of each call's most credible assignment, unless it was stored with another that rates it."""
    claims = rows.dropna(subset="batch")
    stored = ledger.inherited[is_among(ledger.inherited, claims, ["call", "batch"])]
    return pd.concat([stored, claims]).groupby("call")["batch"].first()


def _chosen_media(ledger: Ledger, doubts: Doubts) -> pd.DataFrame:
    """A row for each call and kind. Among folders, a file that can be opened beats one that cannot."""
    named = named_media(ledger)
    named = named.assign(what="the " + named["kind"], value=named["name"], place=named["folder"])
    doubts.compare(named, SLOT)
    ranks = pd.Series(range(len(ledger.settings)), list(ledger.settings))
    best = named.drop_duplicates(SLOT)
    best = best.assign(usable=best["duration"].notna(), rank=looked_up(best["folder"], ranks))
    best = best.sort_values(["usable", "rank"], ascending=False, kind="stable")
    doubts.compare(best[best["usable"] & (best["folder"] != INHERITED)], ["call", "kind"], "sha256")
    return best.drop_duplicates(["call", "kind"])


def derive_turns(ledger: Ledger, doubts: Doubts) -> pd.DataFrame:
    """All of a call's turns come from one file."""
    rows = ledger.rows["turns"]
    overruled = rows["source"] != rows.groupby("call")["source"].transform("max")
    if overruled.any():
        rivals = rows[rows["call"].isin(rows["call"][overruled].unique())]
        (content,) = row_codes(["number", "speaker", "start", "end", "transcript"], rivals)
        by_file = pd.Series(pd.util.hash_array(content), rivals.index).groupby(
            [rivals["source"], rivals["call"]]
        )
        files = by_file.agg(["sum", "size"]).reset_index()[::-1]
        doubts.compare(
            files.assign(what="the turns", value=files["size"].astype("str") + " turns"), ["call"], "sum"
        )
    return without(rows, overruled)
