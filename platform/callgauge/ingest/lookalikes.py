"""Names that differ only in case or spacing, and so split one person or group in two."""

from collections.abc import Iterator

import pandas as pd

from callgauge.ingest.contents import Contents
from callgauge.ingest.tables.spelling import listed


def lookalike_notes(contents: Contents) -> Iterator[str]:
    """They are not merged, since ids that differ in case may well be different people."""
    calls = (contents.calls, contents.claims)
    columns = {
        "people": [contents.ratings["rater"], *(table["caller"] for table in calls)],
        "tasks": [table["task"] for table in calls],
        "system versions": [table["system_version"] for table in calls],
    }
    for kind, pieces in columns.items():
        names = pd.concat([piece.drop_duplicates() for piece in pieces], ignore_index=True)
        names = names.dropna().drop_duplicates()
        keys = names.str.lower().str.replace(r"\s+", "", regex=True)
        alike = names[keys.duplicated(keep=False)].groupby(keys, sort=False)
        if groups := [" and ".join(map(repr, spellings)) for _, spellings in alike]:
            yield f"Taken as different {kind}: {listed(groups)}. If they are the same, spell them alike."
