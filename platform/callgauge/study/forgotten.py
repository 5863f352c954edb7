"""What is kept of forgotten people: keyed hashes, by which an ingest knows to leave them out."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import sqlalchemy as sa

from callgauge.db.frames import chunks
from callgauge.db.tables.privacy import forgotten
from callgauge.study.keys import ensure_key, keyed_hash, stored_key
from callgauge.study.mentions import Mentions, is_distinctive

_EVERY_STUDY = ""


class Forgotten:
    """Whom and what the study of that name must not hold. It is false while nobody is forgotten."""

    def __init__(self, connection: sa.Connection, study: str | None) -> None:
        rows = connection.execute(forgotten.select()).all()
        self._study = study or _EVERY_STUDY
        self._key = stored_key(connection) or b""
        self._digests = {row.digest for row in rows}
        lengths = (row.length for row in rows if row.length)
        self._mentions = Mentions(lengths, lru_cache(maxsize=1 << 16)(self._placeholder))

    def __len__(self) -> int:
        """Grows whenever someone is forgotten, so an ingest can tell that it happened meanwhile."""
        return len(self._digests)

    def people(self, ids: Iterable[object]) -> set[str]:
        """Those of these callers and raters who are forgotten."""
        return {person for person in self._texts(ids) if self._digest_of(person)}

    def calls(self, names: Iterable[object]) -> set[str]:
        """Those of these calls that a forgotten person made."""
        return {
            name
            for name in self._texts(names)
            if keyed_hash(self._key, "call", self._study, name) in self._digests
        }

    def has_recording(self, sha256: str) -> bool:
        return keyed_hash(self._key, "recording", sha256) in self._digests

    def redact(self, value: Any) -> Any:
        """Text, or a list or dictionary of it, with a stable placeholder for each forgotten id in it."""
        return self._mentions.replace(value)

    def _texts(self, values: Iterable[object]) -> set[str]:
        return {value for value in set(values) if isinstance(value, str)} if self else set()

    def _digest_of(self, person: str) -> str | None:
        digests = (_person_digest(self._key, person, scope) for scope in (self._study, _EVERY_STUDY))
        return next((digest for digest in digests if digest in self._digests), None)

    def _placeholder(self, candidate: str) -> str | None:
        digest = is_distinctive(candidate) and self._digest_of(candidate)
        return f"forgotten-{digest[:10]}" if digest else None


def record_forgotten(
    connection: sa.Connection,
    person: str,
    study: str | None,
    calls: Iterable[tuple[str, str]],
    recordings: Iterable[str],
) -> None:
    """Keep the hashes of a person, of their calls as (study, name), and of their recordings' SHA-256."""
    key = ensure_key(connection)
    lengths: dict[str, int | None] = {
        _person_digest(key, person, study or _EVERY_STUDY): len(person) if is_distinctive(person) else None
    }
    lengths |= dict.fromkeys(keyed_hash(key, "call", *call) for call in calls)
    lengths |= dict.fromkeys(keyed_hash(key, "recording", sha256) for sha256 in recordings)
    new = lengths.keys() - set(connection.scalars(sa.select(forgotten.c.digest)))
    for chunk in chunks(new):
        connection.execute(forgotten.insert(), [{"digest": each, "length": lengths[each]} for each in chunk])


def _person_digest(key: bytes, person: str, scope: str) -> str:
    return keyed_hash(key, "person", scope, person.strip().lower())
