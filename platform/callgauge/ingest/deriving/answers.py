"""A study's assignments, ratings and checks. Where files give one thing twice, the later stands."""

import pandas as pd

from callgauge.ingest.advice import advice
from callgauge.ingest.coding import OFF_THE_SCALE, codes, point_of
from callgauge.ingest.deriving.doubts import Doubts
from callgauge.ingest.frames import looked_up, row_codes, without
from callgauge.ingest.ledger.claims import standing_assignments, void_assignments
from callgauge.ingest.ledger.ledger import Ledger
from callgauge.ingest.settings import RubricSettings
from callgauge.ingest.tables.cells import each_distinct
from callgauge.ingest.tables.spelling import answer_key, listed
from callgauge.study.studies import JUDGE
from callgauge_workers.errors import CallgaugeError

SPAN = ["speaker", "start", "end"]

_IDENTITY = ["assignment", "call", "rater", "role", "rubric", "turn", "repeat", *SPAN]


def derive_assignments(ledger: Ledger) -> pd.DataFrame:
    owners = ledger.rows["assignments"].drop_duplicates(["assignment", "rater"])
    for name in owners.loc[owners.duplicated("assignment"), "assignment"].head(1):
        where = listed(ledger.place(owners[owners["assignment"] == name]).unique())
        raise CallgaugeError(
            f"The assignment {name!r} has several raters, in {where}. Give each its own id"
            + advice(
                ", or take the wrong file out of the study with `callgauge remove --batch FILE`.", page="."
            )
        )
    return standing_assignments(ledger)


def derive_ratings(
    ledger: Ledger,
    rubrics: dict[str, RubricSettings],
    calls: pd.DataFrame,
    turns: pd.DataFrame,
    doubts: Doubts,
    reading: str | None,
) -> pd.DataFrame:
    """With each one's ``code`` or ``score``, the span of its turn, and why it is ``excluded``."""
    rows = _placed(ledger, _one_of_each(ledger.rows["ratings"], doubts), calls, turns, doubts, reading)
    code, score = pd.Series(None, rows.index, dtype="Int64"), pd.Series(None, rows.index, dtype=float)
    for (name, judged), values in rows["value"].groupby([rows["rubric"], rows["role"] == JUDGE], sort=False):
        if judged:
            score.loc[values.index] = _scores(values, rubrics[str(name)])
        else:
            code.loc[values.index] = codes(values, rubrics[str(name)])
    stray = code.isna() & score.isna()
    for rubric, strays in rows[stray].groupby("rubric", sort=False):
        examples = strays.drop_duplicates("value").head(3)
        places = listed(examples["value"].str[:60].map(repr) + " (" + ledger.place(examples) + ")")
        doubts.notes.append(f"Excluded as off the scale of {rubric} ({len(strays):,}), such as {places}.")
    excluded = looked_up(rows["assignment"], void_assignments(ledger))
    return rows.assign(code=code, score=score, excluded=excluded.mask(stray & excluded.isna(), OFF_THE_SCALE))


def _scores(values: pd.Series, rubric: RubricSettings) -> pd.Series:
    """An automatic judge's number may lie between the points of a scale, and up to half a point beyond."""
    scores = codes(values, rubric).astype(float)
    if not rubric.scale:
        return scores
    numbers = each_distinct(values, point_of, "float64")
    return scores.fillna(numbers.where(numbers.between(rubric.scale[0] - 0.5, rubric.scale[1] + 0.5)))


def _one_of_each(rows: pd.DataFrame, doubts: Doubts) -> pd.DataFrame:
    identity = pd.Series(row_codes(_IDENTITY, rows)[0], rows.index)
    twice = rows.assign(identity=identity)[identity.duplicated(keep=False)]
    latest_first = twice.sort_values("source", kind="stable")[::-1]
    answers = each_distinct(latest_first["value"], lambda value: str(answer_key(value)), "str")
    doubts.compare(latest_first.assign(what=latest_first["rubric"], answer=answers), ["identity"], "answer")
    return without(rows, latest_first.duplicated("identity").reindex(rows.index, fill_value=False))


def _placed(
    ledger: Ledger,
    rows: pd.DataFrame,
    calls: pd.DataFrame,
    turns: pd.DataFrame,
    doubts: Doubts,
    reading: str | None,
) -> pd.DataFrame:
    """Gives each rating of a turn the span that its number means. A recorded call with none is one turn."""
    of_turns = rows[rows["turn"].notna() & rows["speaker"].isna()]
    if of_turns.empty:
        return rows
    uncut = calls[(calls["duration"] > 0) & ~calls["call"].isin(turns["call"].unique())]
    whole = pd.DataFrame(
        {"call": uncut["call"], "number": 1, "speaker": "caller", "start": 0.0, "end": uncut["duration"]}
    )
    spans = pd.concat([turns[["call", "number", *SPAN]], whole], ignore_index=True)
    # A rating names its turn by number in a call where any turn lacks a start.
    spans.loc[~spans["start"].notna().groupby(spans["call"]).transform("all"), ["start", "end"]] = None
    found = of_turns[["call", "turn"]].merge(
        spans, "left", left_on=["call", "turn"], right_on=["call", "number"]
    )
    found = found.set_axis(of_turns.index)
    lost = ledger.with_folder(of_turns[found["speaker"].isna()])
    lost = lost.assign(place=ledger.place(lost))
    for row in lost[lost["folder"] == reading].head(1).itertuples():
        raise CallgaugeError(
            f"{row.place}: the call {row.call} has no turn {row.turn}. "
            "Turns count from 1, in order. Correct the number, or add the turn to turns.csv."
        )
    if len(lost):
        doubts.notes.append(
            f"Left out until their turns exist: {len(lost):,} ratings ({listed(lost['place'], 3)})."
        )
    placed = rows.assign(**{name: rows[name].fillna(found[name]).astype(rows[name].dtype) for name in SPAN})
    return without(placed, pd.Series(rows.index.isin(lost.index), rows.index))


def derive_checks(
    ledger: Ledger, rubrics: dict[str, RubricSettings], calls: pd.DataFrame, doubts: Doubts
) -> pd.DataFrame:
    rows = ledger.rows["checks"]
    if len(unrated := rows.loc[~rows["call"].isin(calls["call"]), "call"]):
        doubts.notes.append(
            f"{len(unrated):,} checks name a call that nobody rated, such as {unrated.iloc[0]}."
        )
    rows = rows[rows["call"].isin(calls["call"]) & rows["rubric"].isin(list(rubrics))]
    rows = rows[rows["assignment"].isin(ledger.rows["assignments"]["assignment"])]
    for name, labels in rows.dropna(subset="label").groupby("rubric")["label"]:
        rows.loc[labels.index, "expected"] = codes(labels, rubrics[str(name)]).astype(float)
    rows = rows.dropna(subset="expected").sort_values("source", kind="stable")
    return rows.drop_duplicates(["assignment", "call", "rubric"], keep="last")


def of_latest_file(rows: pd.DataFrame, *key: str) -> pd.DataFrame:
    """For each ``key``, the different rows that the latest file to have it gives."""
    latest = rows["source"] == rows["source"].groupby(row_codes(key, rows)[0]).transform("max")
    return rows[latest].drop_duplicates(rows.columns.difference(["row"]))
