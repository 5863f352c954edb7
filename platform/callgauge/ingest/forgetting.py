"""Keeps an ingest from bringing back a person who was forgotten."""

from dataclasses import replace

import pandas as pd

from callgauge.ingest.coding import codes_by_rubric
from callgauge.ingest.contents import Contents
from callgauge.ingest.tables.cells import each_distinct
from callgauge.study.forgotten import Forgotten

# Other people's ids and callgauge's own words, which `forget` leaves as they are too.
_NEVER_REDACTED = ["rater", "caller", "rubric", "role", "status", "speaker"]


def without_forgotten(contents: Contents, forgotten: Forgotten) -> Contents:
    """Without their calls, ratings and assignments, and with their ids struck from all other text."""
    if not forgotten:
        return contents
    callers = pd.concat([contents.calls, contents.claims]).dropna(subset="caller").drop_duplicates("call")
    ids = pd.concat([callers["caller"], contents.ratings["rater"], contents.assignments["rater"]])
    people = forgotten.people(ids.unique())
    calls = forgotten.calls(contents.call_names()) | set(callers.loc[callers["caller"].isin(people), "call"])
    claims, assignments = contents.claims, contents.assignments
    others_claims = claims[~claims["call"].isin(calls)]
    emptied = set(claims.dropna(subset="caller")["assignment"]) - set(others_claims["assignment"])
    gone = {*assignments.loc[assignments["rater"].isin(people), "assignment"], *emptied}
    left_out = {"call": calls, "rater": people, "assignment": gone}

    def cleaned(frame: pd.DataFrame) -> pd.DataFrame:
        for column in left_out.keys() & set(frame):
            frame = frame[~frame[column].isin(left_out[column])]
        texts = frame.select_dtypes("str").drop(columns=_NEVER_REDACTED, errors="ignore")
        redacted = {name: each_distinct(text, forgotten.redact, "str") for name, text in texts.items()}
        if "value" in frame:
            on_scale = codes_by_rubric(frame, contents.settings).notna()
            redacted["value"] = redacted["value"].mask(on_scale, frame["value"])
        if "extra" in frame:
            redacted["extra"] = frame["extra"].map(forgotten.redact).astype(object)
        return frame.assign(**redacted)

    kept = replace(
        contents,
        calls=cleaned(contents.calls),
        claims=cleaned(claims),
        turns=cleaned(contents.turns),
        assignments=cleaned(assignments),
        ratings=cleaned(contents.ratings),
        checks=cleaned(contents.checks),
    )
    if count := contents.ratings["value"].count() - kept.ratings["value"].count():
        kept.notes.append(f"Left out, as from or about people who were forgotten: {count:,} ratings.")
    return kept
