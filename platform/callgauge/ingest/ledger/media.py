"""Which recordings a ledger's calls name, and which files were found for them."""

from dataclasses import replace

import pandas as pd

from callgauge.ingest import locating
from callgauge.ingest.contents import stacked
from callgauge.ingest.frames import is_among
from callgauge.ingest.ledger.claims import descriptions
from callgauge.ingest.ledger.ledger import INHERITED, MEDIA, Ledger

KINDS = ("recording", "video")
SLOT = ["folder", "call", "kind"]


def stated_names(ledger: Ledger) -> pd.DataFrame:
    """Each ``name`` that a ``folder`` gives to a ``call``'s ``kind`` of file, the most credible first."""
    rows = ledger.with_folder(descriptions(ledger)[["source", "call", *(f"{kind}_name" for kind in KINDS)]])
    named = [rows.assign(kind=kind, name=rows[f"{kind}_name"]).dropna(subset="name") for kind in KINDS]
    # A link or a file's name that serves as a call's id also names its recording.
    calls = ledger.mentions[ledger.mentions["folder"] != INHERITED]
    calls = calls[calls["call"].map(locating.names_a_recording).astype(bool)]
    calls = calls[~is_among(calls, named[0], ["folder", "call"])]
    own = calls.assign(kind="recording", name=calls["call"])
    return stacked([*named, own], dict.fromkeys([*SLOT, "name"], "str")).drop_duplicates()


def named_media(ledger: Ledger) -> pd.DataFrame:
    """The stated names, with the files found for them so far, and then the files matched to calls' ids."""
    found, stated = ledger.media, stated_names(ledger)
    files = found.drop(columns="stated").drop_duplicates([*SLOT, "name"])
    in_use = is_among(found, ledger.mentions, ["folder", "call"])
    in_use |= (found["folder"] == INHERITED) & found["call"].isin(ledger.mentions["call"])
    matched = found[in_use & ~found["stated"] & ~is_among(found, stated, SLOT)].drop_duplicates(SLOT)
    return stacked([stated.merge(files, "left", [*SLOT, "name"]).assign(stated=True), matched], MEDIA)


def tidied(ledger: Ledger) -> Ledger:
    """Without the recordings, inherited details and inherited files that no row refers to any more."""
    media = named_media(ledger)
    used = pd.concat(rows["source"].drop_duplicates() for rows in ledger.rows.values())
    spent = ledger.files.index[(ledger.files["folder"] == INHERITED) & ~ledger.files.index.isin(used)]
    tidy = replace(
        ledger,
        media=media[media["sha256"].notna() | ~media["stated"]].reset_index(drop=True),
        inherited=ledger.inherited[ledger.inherited["call"].isin(ledger.mentions["call"])],
    )
    return tidy.without_sources(spent) if len(spent) else tidy
