"""What is kept of forgotten people: keyed hashes, by which an ingest knows to leave them out."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any, Literal, NamedTuple

import pandas as pd
import sqlalchemy as sa

from callgauge.db.frames import chunks
from callgauge.db.tables.privacy import forgotten
from callgauge.db.tables.studies import studies
from callgauge.study.keys import ensure_key, keyed_hash, stored_key
from callgauge.study.mentions import Mentions, is_distinctive
from callgauge.study.people import People, id_key, phone_key

Side = Literal["caller", "rater", "person"]
"""An id may be forgotten as a caller's, as an expert's or crowd worker's, or as anyone's."""

EVERY_STUDY = ""
_LENGTH_STEP = 0.2
"""In seconds. An encoder's padding adds less than this to a recording."""


def this_study(study_id: int) -> str:
    """The scope of what is forgotten in one study, and not in a later one of the same name."""
    return f"\n{study_id}"


class Theirs(NamedTuple):
    """What a study holds of forgotten callers."""

    ids: set[str]
    calls: set


class Shape(NamedTuple):
    """What a recording's header says, which is nothing of who speaks or what is said."""

    seconds: float
    encoding: str
    """Its file's ending, sample rate and channels."""

    @property
    def steps(self) -> int:
        return round(self.seconds / _LENGTH_STEP)

    @property
    def may_be_of_fixed_length(self) -> bool:
        """As when a recorder stops after 10 s, so that other people's recordings are just as long."""
        return round(self.seconds * 1000) % 100 == 0


class Content(NamedTuple):
    """What a call is known by, besides its name."""

    recordings: dict[str, Shape]
    """By SHA-256."""
    words: set[str]
    """All that was said, once for each file that tells it."""
    nameless: bool
    """Whether it has neither an id nor a recording."""


class Forgotten:
    """Whom and what the study of that name must not hold. It is false while nobody is forgotten."""

    def __init__(self, connection: sa.Connection, study: str | None) -> None:
        rows = connection.execute(forgotten.select()).all()
        study_id = connection.scalar(sa.select(studies.c.id).where(studies.c.name == study))
        self._name, self._own = study or EVERY_STUDY, this_study(study_id or 0)
        self._key = stored_key(connection) or b""
        self._digests = {row.digest for row in rows}
        lengths = (row.length for row in rows if row.length)
        self._mentions = Mentions(lengths, lru_cache(maxsize=1 << 16)(self._placeholder))

    def __len__(self) -> int:
        """Grows whenever someone is forgotten, so an ingest can tell that it happened meanwhile."""
        return len(self._digests)

    def people(self, ids: Iterable[object], side: Side) -> set[str]:
        """Those of these callers' or raters' ids that are forgotten."""
        return {
            person
            for person in self._texts(ids)
            if any(
                self._digest_of(kind, spelling)
                for kind in {side, "person"}
                for spelling in _spellings(person)
            )
            and not self._has("spared", self._own, person)
        }

    def calls(self, names: Iterable[object]) -> set[str]:
        """Those of these names that a forgotten person's call had."""
        return {name for name in self._texts(names) if self._has("call", self._own, name)}

    def unshared_calls(self, names: Iterable[object]) -> set[str]:
        """Those of them under which no stranger's call has been loaded since."""
        return {name for name in self.calls(names) if not self._has("spared call", self._own, name)}

    def is_same(self, name: str, content: Content) -> bool | None:
        """Whether this is what the forgotten call of that name held. None where that cannot be told."""
        if content.recordings:
            if any(map(self.has_recording, content.recordings)):
                return True
            if self._has("heard", self._own, name):
                return False
        if content.words and self._has("told", self._own, name):
            return any(self._has("words", self._own, name, words) for words in content.words)
        return None

    def has_length(self, name: str, content: Content) -> bool:
        """Whether it is as long as the forgotten call of that name, as a copy in another encoding is."""
        return any(
            self._has("length", self._own, name, str(shape.steps + off))
            for shape in content.recordings.values()
            if not self._has("fixed length", self._own, name, shape.encoding)
            for off in (-1, 0, 1)
        )

    def has_words(self, content: Content) -> bool:
        """Whether a nameless call says just what a forgotten one did, under whatever name."""
        return content.nameless and any(self._has("chat", self._own, words) for words in content.words)

    def theirs(self, people: People, names: pd.DataFrame, known: Iterable[str]) -> Theirs:
        """The ids and calls of the callers who have a forgotten id.

        ``names`` has rows by call, with its ``name`` and any other columns that name it or its files.
        The ``known`` names are those of forgotten calls.
        """
        ids, claims = people.ids, people.claims
        persons = ids.loc[ids["id"].isin(self.people(ids["id"], "caller")), "person"]
        calls = {*claims.loc[claims["person"].isin(persons), "call"].tolist()}
        calls.update(names.index[names["name"].isin(list(known))].tolist())
        # Where a study names no caller, a call or file that is named after someone is theirs.
        unclaimed = names[~names.index.isin(claims["call"])]
        telling = {text for text in self._texts(unclaimed.to_numpy().ravel()) if self.redact(text) != text}
        # Schema 0001 knew a forgotten call by its study's name, which a later study may have too.
        earlier = {name for name in self._texts(unclaimed["name"]) if self._has("call", self._name, name)}
        calls.update(
            unclaimed.index[unclaimed.isin(telling).any(axis=1) | unclaimed["name"].isin(earlier)].tolist()
        )
        return Theirs(set(ids.loc[ids["person"].isin(persons), "id"]), calls)

    def has_recording(self, sha256: str) -> bool:
        return self._has("recording", sha256)

    def redact(self, value: Any) -> Any:
        """Text, or a list or dictionary of it, with a stable placeholder for each forgotten id in it."""
        return self._mentions.replace(value)

    def _has(self, *parts: str) -> bool:
        return keyed_hash(self._key, *parts) in self._digests

    def _texts(self, values: Iterable[object]) -> set[str]:
        return {value for value in set(values) if isinstance(value, str)} if self else set()

    def _digest_of(self, kind: str, spelling: str) -> str | None:
        digests = (
            keyed_hash(self._key, kind, scope, spelling) for scope in (self._name, EVERY_STUDY, self._own)
        )
        return next((digest for digest in digests if digest in self._digests), None)

    def _placeholder(self, candidate: str) -> str | None:
        digest = is_distinctive(candidate) and self._digest_of("person", candidate)
        return f"forgotten-{digest[:10]}" if digest else None


def forget_id(connection: sa.Connection, person: str, side: Side, scope: str) -> None:
    """``scope`` is a study's name, ``EVERY_STUDY`` or ``this_study``."""
    searched = side == "person" and is_distinctive(person)
    _record(connection, {(side, scope, each): len(each) if searched else None for each in _spellings(person)})


def forget_theirs(
    connection: sa.Connection,
    study_id: int,
    ids: Iterable[str] = (),
    calls: Iterable[str] = (),
    recordings: Iterable[str] = (),
) -> None:
    """A forgotten caller's further ids in one study, their calls' names, and their recordings' SHA-256."""
    scope = this_study(study_id)
    for person in ids:
        # A caller's 3 is no expert's 3.
        forget_id(connection, person, "person" if is_distinctive(person) else "caller", scope)
    _record(
        connection,
        dict.fromkeys(
            [*(("call", scope, name) for name in calls), *(("recording", sha) for sha in recordings)]
        ),
    )


def forget_contents(
    connection: sa.Connection, study_id: int, contents: Mapping[str, Content], strangers: Iterable[str] = ()
) -> None:
    """What tells these forgotten calls from others, and the forgotten names that ``strangers`` now have.

    Words are hashed a whole call at a time, so that no single remark can be guessed.
    """
    scope = this_study(study_id)
    marks: list[tuple[str, ...]] = [("spared call", scope, name) for name in strangers]
    for name, content in contents.items():
        marks += [("heard", scope, name)] if content.recordings else []
        for shape in content.recordings.values():
            marks += [("length", scope, name, str(shape.steps))]
            marks += [("fixed length", scope, name, shape.encoding)] if shape.may_be_of_fixed_length else []
        for words in content.words:
            marks += [("told", scope, name), ("words", scope, name, words)]
            marks += [("chat", scope, words)] if content.nameless else []
    _record(connection, dict.fromkeys(marks))


def tell_apart(connection: sa.Connection, study_id: int, person: str, others: Iterable[str]) -> None:
    """In a study whose ids are exact, those who are spelled nearly like a forgotten person stay."""
    scope = this_study(study_id)
    _record(connection, dict.fromkeys(("spared", scope, other) for other in others))
    connection.execute(
        forgotten.delete().filter_by(digest=keyed_hash(ensure_key(connection), "spared", scope, person))
    )


def _record(connection: sa.Connection, hashed: dict[Any, int | None]) -> None:
    """Keep the hash of each tuple of texts, with the length by which it is looked for in other text."""
    if not hashed:
        return
    key = ensure_key(connection)
    lengths = {keyed_hash(key, *parts): length for parts, length in hashed.items()}
    for chunk in chunks(lengths):
        known = set(connection.scalars(sa.select(forgotten.c.digest).where(forgotten.c.digest.in_(chunk))))
        if new := [{"digest": each, "length": lengths[each]} for each in chunk if each not in known]:
            connection.execute(forgotten.insert(), new)


def _spellings(person: str) -> set[str]:
    return {person.strip().lower(), id_key(person), phone_key(person)}
