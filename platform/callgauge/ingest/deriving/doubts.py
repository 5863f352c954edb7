"""What a study's files disagree on, and what else their owner should know."""

import pandas as pd

from callgauge.ingest.contents import stacked
from callgauge.ingest.ledger.ledger import Ledger
from callgauge.ingest.report import CONFLICTS


class Doubts:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self.notes: list[str] = []
        self.conflicts = stacked([], CONFLICTS)

    def compare(self, rows: pd.DataFrame, key: list[str], same: str = "value") -> None:
        """Record where rows with one ``key`` differ in the column ``same``. The first of them stands.

        They have the columns ``what``, ``value``, and either ``place`` or the ``source`` in the ledger.
        """
        rows = rows.drop_duplicates([*key, same]) if len(rows) > 1 else rows[:0]
        rows = rows[rows.duplicated(key, keep=False)]
        if rows.empty:
            return
        places = rows["place"] if "place" in rows else self._ledger.place(rows)
        rows = rows.assign(overruled=rows["value"].astype("str"), overruled_in=places)
        first = rows.groupby(key, dropna=False, sort=False)[["overruled", "overruled_in"]].transform("first")
        rows = rows.assign(stands=first["overruled"], stands_in=first["overruled_in"])
        self.conflicts = stacked([self.conflicts, rows[rows.duplicated(key)]], CONFLICTS)
