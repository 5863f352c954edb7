"""Takes forgotten people out of ledgers, so that neither an ingest nor `undo` brings them back."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import sqlalchemy as sa

from callgauge.db.frames import chunks
from callgauge.db.tables.ingests import ingest_frames, ingests, withdrawn_ratings
from callgauge.db.tables.studies import calls, recordings, studies
from callgauge.ingest.coding import codes
from callgauge.ingest.contents import stacked
from callgauge.ingest.frames import without
from callgauge.ingest.ledger.claims import people_of
from callgauge.ingest.ledger.history import DELETED, kept_ledgers, read_ledger, write_ledger
from callgauge.ingest.ledger.ledger import ROWS, Ledger
from callgauge.ingest.ledger.media import named_media, tidied
from callgauge.ingest.ledger.namesakes import file_calls
from callgauge.ingest.settings import RubricSettings
from callgauge.ingest.tables.cells import each_distinct
from callgauge.study.forgotten import Forgotten, Theirs, forget_theirs
from callgauge.study.people import ids_in_columns

# Other people's ids and callgauge's own words, which `forget` leaves as they are too.
_NEVER_REDACTED = [
    "rater",
    "caller",
    "rubric",
    "role",
    "status",
    "speaker",
    "label",
    "kind",
    "sha256",
    "language",
    "voices",
]


class Cleaned(NamedTuple):
    ledger: Ledger
    theirs: Theirs
    recordings: set[str]
    """The hashes of their calls' recordings."""


def without_forgotten(ledger: Ledger, forgotten: Forgotten) -> Cleaned:
    """Without their calls, ratings, comments and assignments, and with their ids struck from other text."""
    if not forgotten:
        return Cleaned(ledger, Theirs(set(), set()), set())
    media = named_media(ledger)
    names = ledger.mentions[["call"]].merge(media[["call", "name"]].rename(columns={"name": "file"}), "left")
    theirs = forgotten.theirs(
        people_of(ledger), names.set_index("call", drop=False).rename(columns={"call": "name"})
    )
    by_them = {kind: _by_them(rows, forgotten, theirs.ids) for kind, rows in ledger.rows.items()}
    work = pd.concat(
        rows.loc[by_them[kind], "assignment"] for kind, rows in ledger.rows.items() if "assignment" in rows
    )
    work = work.dropna().unique()

    def cleaned(rows: pd.DataFrame, unwanted: pd.Series) -> pd.DataFrame:
        for column, values in (("call", theirs.calls), ("assignment", work)):
            unwanted = unwanted | rows[column].isin(values) if column in rows else unwanted
        return _redacted(without(rows, unwanted), ledger, forgotten)

    # Other people's calls stay, with what a batch said of them, even if nobody else rated them.
    claims, rated = ledger.rows["claims"], ledger.rows["ratings"][by_them["ratings"]]
    claims = claims.assign(
        assignment=claims["assignment"].mask(claims["assignment"].isin(work) & claims["caller"].isna())
    )
    only_rated = rated.loc[rated["assignment"].isna(), ["call", "source"]].drop_duplicates()
    frames = ledger.rows | {"claims": stacked([claims, only_rated], ROWS["claims"])}
    by_them["claims"] = by_them["claims"].reindex(frames["claims"].index, fill_value=False)
    hashes = ledger.media["sha256"].dropna().unique()
    inherited = ledger.inherited
    kept = Ledger(
        {
            forgotten.redact(folder): redacted_settings(keys, forgotten)
            for folder, keys in ledger.settings.items()
        },
        _redacted(ledger.files, ledger, forgotten),
        {kind: cleaned(rows, by_them[kind]) for kind, rows in frames.items()},
        cleaned(ledger.media, ledger.media["sha256"].isin(list(filter(forgotten.has_recording, hashes)))),
        cleaned(inherited, _by_them(inherited, forgotten, theirs.ids)),
    )
    # An unreadable file was never stored, and one empty file is like any other.
    return Cleaned(
        kept, theirs, set(media.loc[media["call"].isin(theirs.calls) & media["duration"].notna(), "sha256"])
    )


def without_calls_of(ledger: Ledger, refused: Collection[Path], folder: str, path: Path) -> Ledger:
    """Without the calls that are a ``refused`` recording of the ``folder`` at ``path``, under a new id.

    A call that is known to be someone else's stays.
    """
    if not refused:
        return ledger
    rows = file_calls(ledger).dropna(subset="recording_name")
    rows = rows[(rows["folder"] == folder) & ~rows["call"].isin(people_of(ledger).claims["call"])]
    theirs = rows.loc[[path / name in refused for name in rows["recording_name"]], "call"]
    kept = {
        kind: without(each, each["call"].isin(theirs)) for kind, each in ledger.rows.items() if "call" in each
    }
    return replace(ledger, rows=ledger.rows | kept)


def _by_them(rows: pd.DataFrame, forgotten: Forgotten, callers: set[str]) -> pd.Series:
    """Whether a forgotten person gave each row, or is named in it as a caller, however doubtfully."""

    def as_caller(ids: pd.Series) -> pd.Series:
        return ids.isin(callers | forgotten.people(ids.unique(), "caller"))

    if "caller" in rows:
        further = ids_in_columns(rows["extra"])
        return as_caller(rows["caller"]) | rows.index.isin(further.loc[as_caller(further["id"]), "call"])
    if "rater" not in rows:
        return pd.Series(False, rows.index)
    raters = rows["rater"]
    if "role" not in rows:
        return raters.isin(forgotten.people(raters.unique(), "person"))
    return as_caller(raters).where(
        rows["role"] == "caller", raters.isin(forgotten.people(raters.unique(), "rater"))
    )


def _redacted(rows: pd.DataFrame, ledger: Ledger, forgotten: Forgotten) -> pd.DataFrame:
    texts = (name for name in rows if rows[name].dtype == "str" and name not in _NEVER_REDACTED)
    redacted = {name: each_distinct(rows[name], forgotten.redact, "str") for name in texts}
    if "value" in rows:
        # An answer that is one of its rubric's words mentions nobody.
        for name, values in rows["value"][redacted["value"] != rows["value"]].groupby(rows["rubric"]):
            for keys in (
                each["rubrics"][name] for each in ledger.settings.values() if name in each.get("rubrics", {})
            ):
                words = values[codes(values, RubricSettings.model_validate(keys)).notna()]
                redacted["value"].loc[words.index] = words
    if "extra" in rows:
        redacted["extra"] = rows["extra"].map(forgotten.redact).astype(object)
    return rows.assign(**redacted)


def redacted_settings(settings: dict[str, Any], forgotten: Forgotten) -> dict[str, Any]:
    """Files, raters' columns and gold items may be named after people."""
    return settings | {
        key: forgotten.redact(settings[key])
        for key in ("batches", "collections", "recordings")
        if key in settings
    }


def with_redacted_names(ledger: Ledger, forgotten: Forgotten) -> Ledger:
    """With its files named as they are in a stored ledger."""
    return replace(ledger, files=_redacted(ledger.files, ledger, forgotten)) if forgotten else ledger


def purge_history(connection: sa.Connection, study: str) -> None:
    """Take the forgotten out of all that a study's ingests have kept, and remember what was theirs."""
    study_id, settings = connection.execute(
        sa.select(*studies.c["id", "settings"]).filter_by(name=study)
    ).one()
    live_calls = set(connection.scalars(sa.select(calls.c.name).filter_by(study_id=study_id)))
    heard = sa.or_(calls.c.recording_id == recordings.c.id, calls.c.video_id == recordings.c.id)
    live_recordings = set(connection.scalars(sa.select(recordings.c.sha256).where(sa.exists().where(heard))))
    forgotten = Forgotten(connection, study)
    for ingest in kept_ledgers(connection, study_id):
        ledger, theirs, hashes = without_forgotten(read_ledger(connection, ingest), forgotten)
        write_ledger(connection, ingest, tidied(ledger))
        # What the study now says is another's was only ever theirs by mistake.
        forget_theirs(connection, study_id, (), theirs.calls - live_calls, hashes - live_recordings)
    if settings:
        connection.execute(
            studies.update().filter_by(id=study_id).values(settings=redacted_settings(settings, forgotten))
        )
    its_ingests = sa.select(ingests.c.id).filter_by(study_id=study_id)
    connection.execute(ingests.update().filter_by(study_id=study_id).values(fingerprint=None, findings=None))
    connection.execute(
        ingest_frames.delete().filter_by(part=DELETED).where(ingest_frames.c.ingest_id.in_(its_ingests))
    )
    logged = withdrawn_ratings.c.ingest_id.in_(its_ingests)
    names = connection.scalars(sa.select(withdrawn_ratings.c.call).distinct().where(logged)).all()
    for chunk in chunks(Forgotten(connection, study).calls(names)):
        connection.execute(withdrawn_ratings.delete().where(logged, withdrawn_ratings.c.call.in_(chunk)))
