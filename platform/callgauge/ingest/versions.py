"""One id under several system versions: the same item or script, and so a call for each version."""

from collections.abc import Iterable

import pandas as pd

from callgauge.ingest.contents import Contents
from callgauge.ingest.locating import names_a_recording
from callgauge.ingest.sources.assignments import COUNTING
from callgauge.ingest.sources.ratings_table import Answers
from callgauge.ingest.tables.cells import MAX_ID_BYTES
from callgauge.ingest.tables.spelling import listed
from callgauge.ingest.tables.table import Table
from callgauge_workers.errors import CallgaugeError


class Versions:
    """Finds such ids, and renames the call ``d1`` of the version ``v2`` to ``v2/d1``.

    A single version that calls.csv gives an id overrules what batches say.
    """

    def __init__(self, listed_calls: pd.DataFrame, claims: Iterable[pd.DataFrame], notes: list[str]) -> None:
        own = _pairs(listed_calls)
        claimed = (rows[rows["status"].isin(COUNTING)] if "status" in rows else rows for rows in claims)
        pairs = pd.concat([own, *(each[~each["call"].isin(own["call"])] for each in map(_pairs, claimed))])
        pairs = pairs.sort_values(["call", "system_version"]).drop_duplicates(["call", "key"])
        pairs = pairs[pairs.duplicated("call", keep=False)]
        self._pairs = pairs.assign(name=pairs["system_version"] + "/" + pairs["call"])
        for name in self._pairs["name"]:
            if len(name.encode()) > MAX_ID_BYTES:
                raise CallgaugeError(f"{name[:80]!r} is too long for an id. Shorten the version's name.")
        if len(pairs):
            notes.append(
                f"{pairs['call'].nunique():,} ids come under several system versions, and are a call under "
                f"each: {listed(self._pairs['name'], 4)}."
            )

    def in_calls(self, calls: pd.DataFrame) -> pd.DataFrame:
        """A row that gives such an id no version describes its call under each."""
        shared = calls["call"].isin(self._pairs["call"]) & calls["system_version"].isna()
        copies = calls[shared].drop(columns="system_version").merge(self._pairs[["call", "system_version"]])
        return self._renamed(pd.concat([calls[~shared], copies], ignore_index=True))

    def in_turns(self, table: Table) -> Table:
        call, version = table.find("call_id"), table.find("system_version")
        if self._pairs.empty or not (call and version):
            return table
        rows = pd.DataFrame({"call": table.cells[call], "system_version": table.cells[version]})
        return Table(table.name, table.cells.assign(**{call: self._renamed(rows)["call"]}), table.separator)

    def in_answers(self, answers: Answers) -> Answers:
        if self._pairs.empty:
            return answers
        checks = answers.checks
        if len(checks):
            of_call = answers.claims[["assignment", "call", "system_version"]]
            checks = checks.merge(of_call.drop_duplicates(["assignment", "call"]), how="left")
        frames = {"ratings": answers.ratings, "comments": answers.comments, "claims": answers.claims}
        return answers._replace(
            checks=self._renamed(checks), **{name: self._renamed(rows) for name, rows in frames.items()}
        )

    def note_unversioned(self, contents: Contents, notes: list[str]) -> None:
        names = contents.call_names() if len(self._pairs) else pd.Index([])
        if len(bare := names[names.isin(self._pairs["call"])]):
            notes.append(
                f"Some rows do not say which version they mean, and make a call of their own: "
                f"{listed(bare)}. Give them a system_version, or an id such as "
                f"{self._pairs.loc[self._pairs['call'] == bare[0], 'name'].iloc[0]}."
            )

    def _renamed(self, rows: pd.DataFrame) -> pd.DataFrame:
        if self._pairs.empty or rows.empty or "system_version" not in rows:
            return rows
        keys = pd.MultiIndex.from_arrays([rows["call"], version_keys(rows["system_version"])])
        names = self._pairs.set_index(["call", "key"])["name"].reindex(keys).set_axis(rows.index)
        if "recording_name" in rows:
            self_named = names.notna() & rows["call"].map(names_a_recording) & rows["recording_name"].isna()
            # A link or a path stays what it was. A bare name is looked for under its version first.
            rows = rows.assign(
                recording_name=rows["recording_name"].mask(
                    self_named & rows["call"].str.contains("/"), rows["call"]
                )
            )
        return rows.assign(call=names.mask(names.isna(), rows["call"]))


def _pairs(rows: pd.DataFrame) -> pd.DataFrame:
    pairs = rows[["call", "system_version"]].dropna().drop_duplicates().astype("str")
    return pairs.assign(key=version_keys(pairs["system_version"]))


def version_keys(versions: pd.Series) -> pd.Series:
    """Another case or spacing is a slip, and not another version."""
    return versions.astype("str").str.lower().str.replace(r"\s+", "", regex=True)
