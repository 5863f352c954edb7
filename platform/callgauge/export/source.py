"""What every exported table is read from."""

import re
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

import pandas as pd
import sqlalchemy as sa

from callgauge.db.frames import read_frame
from callgauge.db.tables.studies import calls
from callgauge.home import Home
from callgauge.privacy.pseudonyms import Pseudonyms, load_pseudonyms
from callgauge.study.filters import Filters
from callgauge.study.people import load_people
from callgauge.study.studies import find_study

Table = Callable[[], pd.DataFrame]
"""Reads the table when it is called, so that only one is in memory at a time."""

_URL = re.compile(r"(https?://)(?:[^/\s]*@)?([^?\s]*)(\?\S*)?")
_DTYPES = {sa.Integer: "Int64", sa.Float: "float64", sa.Boolean: "boolean", sa.String: "str"}


class Source:
    def __init__(self, home: Home, study: str | None, filters: Filters, workers: int | None = None) -> None:
        self.home, self.filters, self.workers = home, filters, workers
        with home.reading() as connection:
            self.study = find_study(connection, study)
            filters.check(connection, self.study.id)
        self.chosen = sa.and_(calls.c.study_id == self.study.id, *filters.conditions())
        """True of the rows of ``calls`` that are exported."""

    @cached_property
    def pseudonyms(self) -> Pseudonyms:
        return load_pseudonyms(self.home, self.study.name)

    @cached_property
    def callers(self) -> dict[int, str | None]:
        """Who made each chosen call, by its row."""
        with self.home.reading() as connection:
            named = dict(connection.execute(sa.select(calls.c.id, calls.c.caller).where(self.chosen)).all())
            known = load_people(connection, self.study.id).callers.to_dict()
        return {call_id: known.get(call_id, caller) for call_id, caller in named.items()}

    @cached_property
    def call_names(self) -> dict[int, str]:
        """Each call's exported id, by its row."""
        query = sa.select(calls.c.id, calls.c.name).where(self.chosen)
        with self.home.reading() as connection:
            rows = connection.execute(query).all()
        return {row.id: self.safe_name(row.name, self.callers.get(row.id)) for row in rows}

    def safe_name(self, name: str, caller: str | None) -> str:
        """Without ids, and if it is a link, without the password or query that may grant access."""
        if link := _URL.fullmatch(name):
            # A code stands for the query, which may be all that tells two calls apart.
            name = link[1] + link[2] + (f"?{self.pseudonyms.of(link[3], 'query')}" if link[3] else "")
        return self.pseudonyms.in_name(name, caller)

    def read(
        self, query: sa.Select[Any], *, people: Iterable[str] = (), text: Iterable[str] = ()
    ) -> pd.DataFrame:
        """The chosen calls' rows, with pseudonyms, and with each call's exported id as ``call_id``."""
        with self.home.reading() as connection:
            frame = read_frame(connection, query)
        if "call_id" in frame and self.filters.conditions():
            frame = frame[frame["call_id"].isin(self.call_names)].reset_index(drop=True)
        frame = self.pseudonyms.in_frame(frame, people=people, text=text)
        # By the columns' declared types, so that a gap does not turn 4 into 4.0.
        types = {
            name: dtype
            for name, column in query.selected_columns.items()
            for kind, dtype in _DTYPES.items()
            if isinstance(column.type, kind)
        }
        frame = frame.astype(types)
        if "call_id" in frame:
            frame["call_id"] = frame["call_id"].map(self.call_names).astype("str")
        return frame
