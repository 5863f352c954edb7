"""Rows that were stored before there were ledgers. Each stays until a file gives it again."""

from dataclasses import replace

import pandas as pd
import sqlalchemy as sa

from callgauge.db.tables.ratings import assignments, checks, ratings
from callgauge.db.tables.studies import batches, calls, recordings, rubrics, turns
from callgauge.ingest.contents import stacked
from callgauge.ingest.frames import is_among, without
from callgauge.ingest.ledger.ledger import FILES, INHERITED, MEDIA, ROWS, Ledger, expected_labels, joined
from callgauge.ingest.ledger.media import KINDS, stated_names
from callgauge.ingest.ledger.versions import SAME_QUESTION, comparable, renamed
from callgauge.ingest.saving.rows import read_typed
from callgauge.ingest.tables.spelling import name_key
from callgauge.study.studies import Study


def inherited_ledger(connection: sa.Connection, study: Study) -> Ledger:
    """The ledger from which the study's ingested rows would be derived as they stand."""
    call, rubric = calls.c.name.label("call"), rubrics.c.name.label("rubric")
    assignment, batch = assignments.c.name.label("assignment"), batches.c.name.label("batch")
    ours = (calls.c.study_id == study.id, calls.c.ingested)

    def read(kind: str, query: sa.Select, table: sa.Table) -> pd.DataFrame:
        types = {name: dtype for name, dtype in ROWS[kind].items() if name != "source"}
        return read_typed(
            connection, query.order_by(table.c.id), types | {"batch": "str", "listed": "boolean"}
        )

    details = read("calls", sa.select(calls, call, batch).outerjoin_from(calls, batches).where(*ours), calls)
    given = sa.select(assignments, assignment, batch).join_from(assignments, batches)
    rated = sa.select(ratings, call, rubric, assignment, batch).select_from(
        ratings.join(calls).join(rubrics, ratings.c.rubric_id == rubrics.c.id)
    )
    rated = rated.outerjoin(assignments, ratings.c.assignment_id == assignments.c.id)
    rated = rated.outerjoin(batches, assignments.c.batch_id == batches.c.id)
    checked = sa.select(checks, call, rubric, assignment, batch).select_from(checks.join(calls))
    checked = checked.join(rubrics, checks.c.rubric_id == rubrics.c.id)
    checked = checked.join(assignments, checks.c.assignment_id == assignments.c.id)
    checked = checked.join(batches, assignments.c.batch_id == batches.c.id)
    cut = sa.select(turns, call).join_from(turns, calls).where(*ours)
    rows = {
        "turns": read("turns", cut, turns),
        "assignments": read(
            "assignments", given.where(batches.c.study_id == study.id, assignments.c.ingested), assignments
        ),
        "ratings": read("ratings", rated.where(*ours, ratings.c.ingested), ratings),
        "checks": read("checks", checked.where(*ours, assignments.c.ingested), checks),
    }
    labels = {each.name: each.classes for each in study.rubrics if not each.ordered}
    rows["checks"]["label"] = expected_labels(rows["checks"], labels)
    claims = rows["ratings"][["call", "assignment", "batch"]].dropna().drop_duplicates()
    brought = details.loc[~is_among(details, claims, ["call", "batch"]), ["call", "batch"]].dropna()
    rows["claims"] = pd.concat([claims, brought])
    unexplained = details["batch"].isna() & ~details["call"].isin(rows["ratings"]["call"].unique())
    rows["calls"] = details.loc[details["listed"] | unexplained, ["call"]].assign(batch=None)
    files = {kind: frame["batch"].astype("str").fillna(kind) + ".csv" for kind, frame in rows.items()}
    names = pd.Index(pd.concat(files.values()).unique())
    ledger = Ledger(
        {INHERITED: inherited_settings(study)},
        stacked([pd.DataFrame({"folder": INHERITED, "file": names})], FILES),
        {
            kind: stacked(
                [rows[kind].assign(source=names.get_indexer(files[kind]))] if kind in rows else [], types
            )
            for kind, types in ROWS.items()
        },
        stacked([_media(connection, kind, ours) for kind in KINDS], MEDIA),
        stacked([details.assign(source=0, recording_name=None, video_name=None)], ROWS["calls"]),
    )
    return joined([ledger])


def inherited_settings(study: Study) -> dict[str, object]:
    """The keys of study.toml that a study's own rows show."""
    defined = {
        each.name: ({"scale": [each.low, each.high]} if each.ordered else {})
        | ({"labels": list(each.labels)} if each.labels else {})
        | ({"question": each.question} if each.question else {})
        for each in study.rubrics
    }
    keys = {"attributes": list(study.attributes), "synthetic": study.synthetic, "rubrics": defined}
    return {key: value for key, value in keys.items() if value}


def _media(connection: sa.Connection, kind: str, ours: tuple[sa.ColumnElement[bool], ...]) -> pd.DataFrame:
    name = calls.c[f"{kind}_name"]
    query = sa.select(
        calls.c.name.label("call"),
        name.label("name"),
        *recordings.c["sha256", "duration", "channels", "sample_rate"],
    )
    query = query.outerjoin_from(calls, recordings, recordings.c.id == calls.c[f"{kind}_id"])
    found = read_typed(connection, query.where(*ours, name.is_not(None)), MEDIA)
    return found.assign(folder=INHERITED, kind=kind, stated=False)


def without_restated(old: Ledger, new: Ledger) -> Ledger:
    """Without the inherited rows and details that the ledger of a folder now gives itself."""
    if INHERITED not in old.settings:
        return old
    ((folder, settings),) = new.settings.items()
    sources = old.files.index[old.files["folder"] == INHERITED]
    before = {kind: rows[rows["source"].isin(sources)] for kind, rows in old.rows.items()}
    after = new.rows

    def restated(kind: str, *columns: str) -> pd.Series:
        return is_among(before[kind], after[kind].dropna(subset=list(columns)), columns)

    gone = {
        "calls": before["calls"]["call"].isin(pd.concat([after["calls"]["call"], after["turns"]["call"]])),
        "turns": restated("turns", "call"),
        "checks": restated("checks", "assignment"),
        "ratings": _restated_ratings(before["ratings"], after["ratings"], after["assignments"], settings),
    }
    had = before["ratings"]["assignment"]
    emptied = pd.Index(had[gone["ratings"]].dropna().unique()).difference(
        had[~gone["ratings"]].dropna().unique()
    )
    for kind in ("assignments", "claims", "checks"):
        gone[kind] = gone.get(kind, False) | before[kind]["assignment"].isin(emptied)
    gone["assignments"] |= restated("assignments", "assignment")
    gone["claims"] |= restated("claims", "call", "batch")
    rows = old.rows | {
        kind: without(old.rows[kind], unwanted.reindex(old.rows[kind].index, fill_value=False))
        for kind, unwanted in gone.items()
    }
    return replace(
        old, rows=rows, media=_handed_over(old.media, new, folder), inherited=_unsaid(old.inherited, new)
    )


def _restated_ratings(
    before: pd.DataFrame, after: pd.DataFrame, work: pd.DataFrame, settings: dict
) -> pd.Series:
    if before.empty:
        return pd.Series(False, before.index)
    # Two assignments of one worker may each rate a call. One without an id is renamed with its rater.
    other_work = before["assignment"].notna() & is_among(before, after, ["call", "rater"])
    before, after = (comparable(rows).assign(in_batch=rows["assignment"].notna()) for rows in (before, after))
    declared = list(map(name_key, settings.get("rubrics", {})))
    # An assignment that is given again is given whole, with its blank answers and its corrected calls.
    again = before["assignment"].isin(work["assignment"]) & is_among(before, after, ["rubric"])
    again |= ~other_work & is_among(before, after, [*SAME_QUESTION, "in_batch"])
    new_rubrics = after[~after["rubric"].isin(before["rubric"].unique())]
    return again | (~before["rubric"].isin(declared) & renamed(before, new_rubrics, "rubric"))


def _handed_over(media: pd.DataFrame, new: Ledger, folder: str) -> pd.DataFrame:
    """A recording that the folder names is the folder's from now on. A link has since lost its signature."""
    stated = stated_names(new).drop_duplicates(["call", "kind"])[["call", "kind", "name"]]
    named = (media["folder"] == INHERITED) & is_among(media, stated, ["call", "kind"])
    both = media[named].merge(stated, on=["call", "kind"], suffixes=("_before", ""))
    links = [
        both[name].str.replace(r"\?.*|(?<=://)[^/]*@", "", regex=True) for name in ("name", "name_before")
    ]
    same = both[links[0] == links[1]].assign(folder=folder, stated=True)
    return stacked([media[~named], same], MEDIA)


def _unsaid(details: pd.DataFrame, new: Ledger) -> pd.DataFrame:
    (settings,) = new.settings.values()
    listed, claims = new.rows["calls"], new.rows["claims"]
    blanked = {}
    for column in details.columns.difference(["call", "batch", "source"]):
        # A file that has the column says that its blank cells are blank.
        has_column = listed[column].notna().groupby(listed["source"]).transform("any")
        said = pd.concat([listed.loc[has_column, ["call"]], claims.loc[claims[column].notna(), ["call"]]])
        stating = new.mentions if column in settings else said
        blanked[column] = details[column].mask(details["call"].isin(stating["call"]))
    return details.assign(**blanked)
