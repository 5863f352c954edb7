"""What a ledger's files say of each call and assignment, in the order in which they are believed."""

import pandas as pd

from callgauge.ingest.ledger.ledger import Ledger
from callgauge.ingest.sources.assignments import COUNTING, latest_last
from callgauge.study.people import People, identify, ids_in_columns


def standing_assignments(ledger: Ledger) -> pd.DataFrame:
    """One row for each assignment, with its latest status and the first batch that holds it."""
    rows = ledger.rows["assignments"].sort_values("source", kind="stable")
    if not rows["assignment"].duplicated().any():
        return ledger.rows["assignments"]
    left = pd.Series(ledger.has_left(rows), rows.index)
    standing = latest_last(rows, left).drop_duplicates("assignment", keep="last").set_index("assignment")
    first = rows.assign(left=left).sort_values("left", kind="stable").drop_duplicates("assignment")
    return standing.loc[first["assignment"]].reset_index().assign(batch=first["batch"].array)


def void_assignments(ledger: Ledger) -> pd.Series:
    """The status of each assignment whose ratings do not count, by its name."""
    statuses = standing_assignments(ledger).set_index("assignment")["status"]
    return statuses[~statuses.isin(COUNTING)]


def descriptions(ledger: Ledger) -> pd.DataFrame:
    """The rows that describe calls, the most credible first.

    Those are the tables of calls and the logs. Then come the assignments: callers' before others', work that
    counts before work that does not, files that are there before those that left, and the earliest first.
    """
    claims = ledger.rows["claims"]
    claims = claims.assign(
        left=ledger.has_left(claims),
        other=claims["caller"].isna(),
        void=claims["assignment"].isin(void_assignments(ledger).index),
    )
    return pd.concat(
        [
            ledger.rows["calls"].sort_values("source", ascending=False, kind="stable"),
            claims.sort_values(["other", "void", "left", "started_at", "source"], kind="stable")[
                list(ledger.rows["claims"])
            ],
        ],
        ignore_index=True,
    )


def merged_extra(rows: pd.DataFrame) -> pd.Series:
    """Each call's further columns, by call, from rows in which the first to give a column stands."""
    merged: dict[str, dict] = {}
    given = rows.dropna(subset="extra")
    for call, extra in zip(given["call"].tolist(), given["extra"], strict=True):
        merged[call] = extra | merged[call] if call in merged else extra
    return pd.Series(list(merged.values()), pd.Index(list(merged), dtype="str"), object)


def people_of(ledger: Ledger) -> People:
    """The ledger's callers, with calls by their names."""
    listed = ledger.rows["calls"].sort_values("source", ascending=False, kind="stable")
    listed = pd.concat([listed, ledger.inherited])
    named = listed.dropna(subset="caller").drop_duplicates("call").rename(columns={"caller": "id"})
    claims, ratings = ledger.rows["claims"].dropna(subset="caller"), ledger.rows["ratings"]
    own = ratings.loc[ratings["role"] == "caller", ["call", "rater", "assignment"]].drop_duplicates()
    rated = pd.concat(
        [
            claims.assign(left=ledger.has_left(claims))
            .sort_values(["left", "started_at", "source"], kind="stable")
            .rename(columns={"caller": "id"}),
            own.sort_values("rater", kind="stable").rename(columns={"rater": "id"}),
        ],
        join="inner",
    )
    return identify(
        pd.concat([named[["call", "id"]], ids_in_columns(merged_extra(listed))]),
        rated[["call", "id"]].assign(counts=~rated["assignment"].isin(void_assignments(ledger).index)),
        exact=has_exact_ids(ledger),
    )


def has_exact_ids(ledger: Ledger) -> bool:
    return any(settings.get("exact_ids") for settings in ledger.settings.values())
