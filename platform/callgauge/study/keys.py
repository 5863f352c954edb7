"""Keyed hashes. The key is in the database, so that everyone who shares it gets the same ones."""

import hmac
import secrets
from contextlib import suppress

import sqlalchemy as sa

from callgauge.db.tables.privacy import secret_keys

_NAME = "identities"


def stored_key(connection: sa.Connection) -> bytes | None:
    return connection.scalar(sa.select(secret_keys.c.secret).where(secret_keys.c.name == _NAME))


def ensure_key(connection: sa.Connection) -> bytes:
    """The home's key, made on first use. It needs a connection that may write."""
    while (key := stored_key(connection)) is None:
        # Another process may be making it at this moment, and then its key is the one.
        with suppress(sa.exc.IntegrityError), connection.begin_nested():
            connection.execute(secret_keys.insert().values(name=_NAME, secret=secrets.token_bytes(32)))
    return key


def keyed_hash(key: bytes, *parts: str) -> str:
    return hmac.digest(key, "\0".join(parts).encode(errors="replace"), "sha256").hex()
