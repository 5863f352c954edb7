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
from callgauge.ingest.ledger.recognising import Heard, call_contents, nameless_calls, shifted_calls
from callgauge.ingest.settings import RubricSettings
from callgauge.ingest.tables.cells import each_distinct
from callgauge.study.forgotten import Content, Forgotten, Theirs, forget_contents, forget_theirs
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
    contents: dict[str, Content]
    """Of each of their calls."""


def find_theirs(
    ledger: Ledger,
    forgotten: Forgotten,
    *,
    before: Ledger | None = None,
    heard: Heard | None = None,
    erased: Collection[str] = (),
    by_name_alone: bool = True,
) -> Theirs:
    """A call with a forgotten call's name is theirs, unless it has another caller, recording or words.

    ``before`` is the stored ledger. The calls ``erased`` just now are theirs whatever they held earlier.
    """
    suspects = forgotten.calls(ledger.mentions["call"])
    contents = call_contents(ledger, suspects | nameless_calls(ledger), forgotten, heard)
    shifted = shifted_calls(contents, before, forgotten)

    def outdated(rows: pd.DataFrame) -> pd.Series:
        in_table = ~rows["named_after_file"].fillna(False) if "named_after_file" in rows else True
        return rows["call"].isin(shifted) & in_table & _by_them(rows, forgotten, set())

    current = {
        kind: without(rows, outdated(rows))
        for kind, rows in ledger.rows.items()
        if shifted and "call" in rows
    }
    people = people_of(replace(ledger, rows=ledger.rows | current))
    claimed = set(people.claims["call"].tolist())

    def is_known(name: str, content: Content) -> bool:
        if name not in claimed and (forgotten.has_words(content) or forgotten.has_length(name, content)):
            return True
        if name in erased and not content.nameless:
            return True
        same = name in suspects and forgotten.is_same(name, content)
        return by_name_alone and name not in claimed if same is None else same

    files = named_media(ledger)[["call", "name"]].rename(columns={"name": "file"})
    names = ledger.mentions[["call"]].merge(files, "left")
    return forgotten.theirs(
        people,
        names.set_index("call", drop=False).rename(columns={"call": "name"}),
        (name for name, content in contents.items() if is_known(name, content)),
    )


def without_forgotten(
    ledger: Ledger,
    forgotten: Forgotten,
    *,
    before: Ledger | None = None,
    heard: Heard | None = None,
    erased: Collection[str] = (),
) -> Cleaned:
    """Without their calls, ratings, comments and assignments, and with their ids struck from other text."""
    if not forgotten:
        return Cleaned(ledger, Theirs(set(), set()), set(), {})
    media = named_media(ledger)
    theirs = find_theirs(ledger, forgotten, before=before, heard=heard, erased=erased)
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
    their_media = media.loc[media["call"].isin(theirs.calls) & media["duration"].notna(), "sha256"]
    return Cleaned(kept, theirs, set(their_media), _telling_contents(ledger, theirs.calls, forgotten))


def _telling_contents(ledger: Ledger, names: set[str], forgotten: Forgotten) -> dict[str, Content]:
    """Words that another chat has too, such as a mere hello, tell a call only under its own name."""
    contents = call_contents(ledger, names, forgotten)
    others = nameless_calls(ledger) - names if any(each.nameless for each in contents.values()) else set()
    common = set[str]().union(*(each.words for each in call_contents(ledger, others, forgotten).values()))
    return {
        name: each._replace(nameless=False) if each.words & common else each
        for name, each in contents.items()
    }


def without_calls(ledger: Ledger, names: Collection[str]) -> Ledger:
    kept = {
        kind: without(each, each["call"].isin(names)) for kind, each in ledger.rows.items() if "call" in each
    }
    return replace(ledger, rows=ledger.rows | kept)


def remember_theirs(connection: sa.Connection, study_id: int, cleaned: Cleaned, forgotten: Forgotten) -> None:
    """Keep what an ingest learned of forgotten people. A call that was known already teaches nothing."""
    known = forgotten.calls(cleaned.contents)
    new = {
        name: each
        for name, each in cleaned.contents.items()
        if not (name in known or forgotten.has_words(each))
    }
    forget_theirs(connection, study_id, cleaned.theirs.ids, new, cleaned.recordings)
    forget_contents(
        connection, study_id, new, forgotten.calls(cleaned.ledger.mentions["call"]) if forgotten else ()
    )


def without_calls_of(ledger: Ledger, refused: Collection[Path], folder: str, path: Path) -> Ledger:
    """Without the calls that are a ``refused`` recording of the ``folder`` at ``path``, under a new id.

    A call that is known to be someone else's stays.
    """
    if not refused:
        return ledger
    rows = file_calls(ledger).dropna(subset="recording_name")
    rows = rows[(rows["folder"] == folder) & ~rows["call"].isin(people_of(ledger).claims["call"])]
    return without_calls(
        ledger, set(rows.loc[[path / name in refused for name in rows["recording_name"]], "call"])
    )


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


def purge_history(connection: sa.Connection, study: str, erased: Collection[str]) -> None:
    """Take the forgotten out of all that a study's ingests have kept, and remember what was theirs.

    ``erased`` are the names of the calls that have just been deleted as theirs.
    """
    study_id, settings = connection.execute(
        sa.select(*studies.c["id", "settings"]).filter_by(name=study)
    ).one()
    live_calls = set(connection.scalars(sa.select(calls.c.name).filter_by(study_id=study_id)))
    heard = sa.or_(calls.c.recording_id == recordings.c.id, calls.c.video_id == recordings.c.id)
    live_recordings = set(connection.scalars(sa.select(recordings.c.sha256).where(sa.exists().where(heard))))
    forgotten = Forgotten(connection, study)
    for ingest in kept_ledgers(connection, study_id):
        ledger, theirs, hashes, contents = without_forgotten(
            read_ledger(connection, ingest), forgotten, erased=erased
        )
        write_ledger(connection, ingest, tidied(ledger))
        # What the study now says is another's was only ever theirs by mistake.
        forget_theirs(connection, study_id, (), theirs.calls - live_calls, hashes - live_recordings)
        forget_contents(connection, study_id, {name: contents[name] for name in theirs.calls - live_calls})
        # An earlier ledger may have the same chat on another line.
        forgotten = Forgotten(connection, study)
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
    for chunk in chunks({*forgotten.unshared_calls(names), *erased}):
        connection.execute(withdrawn_ratings.delete().where(logged, withdrawn_ratings.c.call.in_(chunk)))
