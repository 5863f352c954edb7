"""Stand-ins for worker ids: the same in every export of one home, and of no use without its key."""

import re
from collections.abc import Iterable
from typing import Any

import pandas as pd
import sqlalchemy as sa

from callgauge.db.tables.ratings import assignments, rater_exclusions, ratings
from callgauge.db.tables.studies import calls
from callgauge.home import Home
from callgauge.study.keys import ensure_key, keyed_hash, stored_key
from callgauge.study.mentions import Mentions, is_distinctive

_SHORTEST_OWN_ID = 3


class Pseudonyms:
    def __init__(self, key: bytes, people: Iterable[str]) -> None:
        self._key = key
        searched = {person.lower(): self.of(person) for person in sorted(people) if is_distinctive(person)}
        self._mentions = Mentions(map(len, searched), searched.get)

    def of(self, name: str, kind: str = "person") -> str:
        return f"{kind}-{keyed_hash(self._key, 'pseudonym', kind, name)[:16]}"

    def in_text(self, value: Any) -> Any:
        """Text, or a list or dictionary of it, with pseudonyms for the ids of the home's people."""
        return self._mentions.replace(value)

    def in_name(self, name: str, caller: str | None) -> str:
        """A call's or its file's name, in which even a short id is recognised if it is the caller's own."""
        if caller is None or len(caller) < _SHORTEST_OWN_ID:
            return self.in_text(name)
        pieces = re.split(re.escape(caller), name, flags=re.IGNORECASE)
        return self.of(caller).join(map(self.in_text, pieces))

    def in_frame(
        self, frame: pd.DataFrame, *, people: Iterable[str] = (), text: Iterable[str] = ()
    ) -> pd.DataFrame:
        """A copy in which the ``people`` columns hold pseudonyms, and the ``text`` columns mention no id."""
        changed = frame.copy()
        for names, change in ((people, self.of), (text, self.in_text)):
            for name in names:
                changed[name] = frame[name].map(
                    {value: change(value) for value in frame[name].dropna().unique()}
                )
        return changed


def load_pseudonyms(home: Home) -> Pseudonyms:
    """Covers the people of every study, since one study's files may mention another's workers."""
    columns = (calls.c.caller, ratings.c.rater, assignments.c.rater, rater_exclusions.c.rater)
    with home.reading() as connection:
        key = stored_key(connection)
        people = {person for column in columns for person in connection.scalars(sa.select(column).distinct())}
    if key is None:
        with home.writing() as connection:
            key = ensure_key(connection)
    return Pseudonyms(key, filter(None, people))
