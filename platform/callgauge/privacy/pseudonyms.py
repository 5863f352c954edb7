"""Stand-ins for worker ids: the same in every export of one home, and of no use without its key."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd
import sqlalchemy as sa

from callgauge.db.tables.studies import studies
from callgauge.home import Home
from callgauge.privacy.traces import rater_ids
from callgauge.study.keys import ensure_key, keyed_hash, stored_key
from callgauge.study.mentions import Mentions, is_distinctive
from callgauge.study.people import id_key, load_people
from callgauge.study.studies import find_study

_SHORTEST_OWN_ID = 3


class Pseudonyms:
    def __init__(self, key: bytes, people: Iterable[str], own: Mapping[str, str] | None = None) -> None:
        """``own`` has the person whom each id of the exported study means."""
        self._key, self._persons = key, dict(own or {})
        self._ids: dict[str, list[str]] = defaultdict(list)
        for spelling, person in self._persons.items():
            self._ids[person].append(spelling)
        everyone = [*sorted(people), *sorted(self._persons)]
        searched = {person.lower(): self.of(person) for person in everyone if is_distinctive(person)}
        self._mentions = Mentions(map(len, searched), searched.get)

    def of(self, name: str, kind: str = "person") -> str:
        """All ids of one person have the same."""
        name = self._persons.get(name, name) if kind == "person" else name
        return f"{kind}-{keyed_hash(self._key, 'pseudonym', kind, name)[:16]}"

    def in_text(self, value: Any) -> Any:
        """Text, or a list or dictionary of it, with pseudonyms for the ids of the home's people."""
        return self._mentions.replace(value)

    def in_name(self, name: str, caller: str | None) -> str:
        """A call's or its file's name, in which even a short id is recognised if it is the caller's own."""
        ids = self._ids.get(self._persons.get(caller or "", ""), [caller or ""])
        own = [
            re.escape(each) for each in sorted(ids, key=len, reverse=True) if len(each) >= _SHORTEST_OWN_ID
        ]
        if caller is None or not own:
            return self.in_text(name)
        return self.of(caller).join(map(self.in_text, re.split("|".join(own), name, flags=re.IGNORECASE)))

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


def load_pseudonyms(home: Home, study: str | None = None) -> Pseudonyms:
    """Covers the people of every study, since one study's files may mention another's workers.

    The ids that ``study`` knows to be one person's get one pseudonym.
    """
    with home.reading() as connection:
        key, study_id = stored_key(connection), find_study(connection, study).id if study else 0
        known = {
            each: _persons(connection, each) for each in connection.scalars(sa.select(studies.c.id)).all()
        }
    if key is None:
        with home.writing() as connection:
            key = ensure_key(connection)
    return Pseudonyms(
        key, {spelling for persons in known.values() for spelling in persons}, known.get(study_id)
    )


def _persons(connection: sa.Connection, study_id: int) -> dict[str, str]:
    """The person whom each of a study's ids means."""
    people = load_people(connection, study_id)
    ids = sorted({*people.ids["id"], *rater_ids(connection, study_id)})
    # A study that has not been ingested since schema 0001 may still spell a rater in several ways.
    usual = {id_key(each, exact=people.exact): each for each in reversed(ids)}
    return {each: people.person(each) or usual[id_key(each, exact=people.exact)] for each in ids}
