"""Tells a later version of a file, in a folder that was moved, copied or uploaded, from its namesake.

Two folders may each hold a ratings.csv of their own. So the rows decide, and in doubt both files are kept.
"""

import pandas as pd

from callgauge.ingest.frames import is_among
from callgauge.ingest.ledger.ledger import Ledger
from callgauge.ingest.sources.assignments import finality
from callgauge.ingest.tables.cells import each_distinct
from callgauge.ingest.tables.spelling import answer_key, name_key
from callgauge.study.people import loose_key

SAME_QUESTION = ["call", "rater", "rubric", "turn"]

# Two rubrics may well get alike answers, but not nearly all of this many.
_FEWEST_TO_TELL_A_RENAMING, _SHARE_OF_A_RENAMING = 10, 0.98


def comparable(ratings: pd.DataFrame) -> pd.DataFrame:
    """With raters, rubrics and values as a spreadsheet would leave them."""
    return ratings.assign(
        rater=each_distinct(ratings["rater"], loose_key, "str"),
        rubric=each_distinct(ratings["rubric"], name_key, "str"),
        value=each_distinct(ratings["value"], lambda value: str(answer_key(value)), "str"),
    )


def renamed(old: pd.DataFrame, new: pd.DataFrame, by: str, *also: str) -> pd.Series:
    """Whether each ``comparable`` rating's whole group is among the new ones, under whatever rubric."""
    found = is_among(old, new, ["call", "rater", "turn", "value", *also]).groupby(old[by])
    enough = found.transform("size") >= _FEWEST_TO_TELL_A_RENAMING
    return enough & (found.transform("mean") >= _SHARE_OF_A_RENAMING)


def earlier_versions(old: Ledger, new: Ledger, pairs: pd.DataFrame) -> pd.Series:
    """Whether each pair's ``source`` is an earlier version of its ``source_new``."""
    if pairs.empty:
        return pd.Series(False, pairs.index)
    partner = pairs.set_index("source")["source_new"]

    def rows(kind: str) -> tuple[pd.DataFrame, pd.DataFrame]:
        before, after = old.rows[kind], new.rows[kind]
        before = before[before["source"].isin(partner.index)]
        return before.assign(pair=before["source"].map(partner)), after.assign(pair=after["source"])

    def mostly(before: pd.DataFrame, after: pd.DataFrame, columns: list[str]) -> pd.Series:
        """Whether all of the old file is in the new, or else most of each is in the other."""
        found = is_among(before, after, ["pair", *columns]).groupby(before["source"])
        shared, size = (pairs["source"].map(counts) for counts in (found.sum(), found.size()))
        size_new = pairs["source_new"].map(after["pair"].value_counts())
        return (shared == size) | ((2 * shared > size) & (2 * shared > size_new))

    before, after = map(comparable, rows("ratings"))
    has_ratings = pairs["source"].isin(before["source"])
    rated_alike = mostly(before, after, SAME_QUESTION)
    rated_alike |= pairs["source"].isin(before.loc[renamed(before, after, "source", "pair"), "source"])
    calls, turns = rows("calls"), rows("turns")
    alike = mostly(*calls, ["call", "caller", "task", "system_version", "recording_name"])
    alike |= mostly(*turns, ["call", "number", "speaker", "start"])
    # Where the ratings show that the folder is a copy, it is enough that the calls are the same.
    copied = pairs["folder"].isin(pairs.loc[rated_alike, "folder"])
    alike |= copied & (mostly(*calls, ["call"]) | mostly(*turns, ["call"]))
    return rated_alike.where(has_ratings, alike)


def later_downloads(old: Ledger, new: Ledger, pairs: pd.DataFrame) -> pd.Series:
    """Whether each pair's ``source`` is a batch that has decided on work which ``source_new`` has not."""
    if pairs.empty:
        return pd.Series(False, pairs.index)
    before, after = (each.rows["assignments"][["source", "assignment", "status"]] for each in (old, new))
    both = (
        pairs[["source", "source_new"]]
        .merge(before)
        .merge(after.rename(columns={"source": "source_new", "status": "status_new"}))
    )
    return pairs["source"].isin(both.loc[finality(both["status"]) > finality(both["status_new"]), "source"])
