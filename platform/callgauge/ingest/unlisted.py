"""A new call that calls.csv does not list is often a listed one, misspelt."""

import pandas as pd

from callgauge.ingest.ledger.ledger import Ledger
from callgauge.ingest.tables.spelling import listed
from callgauge_workers.errors import CallgaugeError


def check_unlisted(old: Ledger, new: Ledger, folder: str) -> list[str]:
    """Refuse a call whose id a spreadsheet has stripped of its zeros. Returns a note about the others."""
    names, described = pd.Index(new.mentions["call"].unique()), new.with_folder(new.rows["calls"])
    strays = names[~names.isin(old.mentions["call"]) & ~names.isin(described["call"])]
    known = names.difference(strays)
    if not (len(strays) and len(known)):
        return []
    as_numbers = pd.Series(known, known.str.replace(r"^0+(\d+)$", r"\1", regex=True))
    numbers = strays.str.replace(r"^0*(\d+)([.,]0)?$", r"\1", regex=True)
    if (damaged := numbers.isin(as_numbers.index)).any():
        raise CallgaugeError(
            f"The call {strays[damaged][0]} looks like {as_numbers[[numbers[damaged][0]]].iloc[0]}, "
            "after a spreadsheet read its id as a number. Restore the ids, or list both calls in calls.csv."
        )
    if (described["folder"] == folder).any():
        return [f"Added, though calls.csv does not list them ({len(strays):,}): {listed(strays)}."]
    return []
