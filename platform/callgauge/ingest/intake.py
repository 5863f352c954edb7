"""Brings files into the store. It all happens before the database is locked."""

import hashlib
import tempfile
from pathlib import Path
from typing import Any, BinaryIO

import sqlalchemy as sa

from callgauge.db.frames import chunks
from callgauge.db.tables.studies import recordings, seen_files
from callgauge.home import Home
from callgauge.ingest.fetching import download
from callgauge.ingest.saving.rows import delete_rows
from callgauge.study.forgotten import Forgotten
from callgauge_workers.errors import MediaError
from callgauge_workers.media.prober import probe_apart
from callgauge_workers.store import recording_path, sha256_of

_UNREADABLE = {"duration": None, "channels": 0, "sample_rate": None, "has_video": False}


class _ForgottenRecording(MediaError):
    pass


class Intake:
    """Each method that takes a recording returns its hash, and raises ``MediaError`` if there is none."""

    def __init__(self, home: Home, connection: sa.Connection, forgotten: Forgotten, *, dry_run: bool) -> None:
        self._home, self._forgotten, self._dry_run = home, forgotten, dry_run
        sound = (
            sa.select(seen_files.c.stamp, recordings).join(recordings).where(recordings.c.problem.is_(None))
        )
        self._seen = {row.stamp: row for row in connection.execute(sound)}
        # One listing, since asking a remote store about each file takes a request each.
        self._in_store = set(home.store.names(recording_path("")))
        self._copied: set[str] = set()
        self._new_stamps: dict[str, str] = {}
        self.facts: dict[str, dict[str, Any]] = {}
        """A row of ``recordings`` for each hash taken."""
        self.forgotten_files: set[Path] = set()
        """Those that were refused as a forgotten person's recording."""

    def take_file(self, path: Path) -> str:
        try:
            status = path.stat()
            identity = (str(path), status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
            stamp = hashlib.sha256(repr(identity).encode()).hexdigest()
            if (known := self._seen.get(stamp)) and known.sha256 in self._in_store:
                self.facts[known.sha256] = {name: getattr(known, name) for name in (*_UNREADABLE, "problem")}
                return self._unless_forgotten(known.sha256)
            with path.open("rb") as file:
                sha256 = self._take(file)
        except _ForgottenRecording:
            self.forgotten_files.add(path)
            raise
        except OSError as error:
            raise MediaError(f"it cannot be read: {error.strerror}") from None
        self._new_stamps[stamp] = sha256
        return sha256

    def take_url(self, url: str, *, may_be_private: bool) -> str:
        with tempfile.TemporaryDirectory() as folder, Path(folder, "download").open("w+b") as file:
            download(url, file, may_be_private=may_be_private)
            return self._take(file)

    def _take(self, file: BinaryIO) -> str:
        sha256 = self._unless_forgotten(sha256_of(file))
        try:
            self.facts[sha256] = {**probe_apart(file.name), "problem": None}
        except MediaError as error:
            # Not copied: whatever it is, it is no recording.
            self.facts[sha256] = {**_UNREADABLE, "problem": str(error)}
            return sha256
        if not self._dry_run and sha256 not in self._in_store:
            self._copied.add(sha256)
            if not self._home.store.add_recording(file, expected=sha256):
                raise MediaError("it changed while it was read. Ingest again when it is complete")
            self._in_store.add(sha256)
        return sha256

    def _unless_forgotten(self, sha256: str) -> str:
        if self._forgotten and self._forgotten.has_recording(sha256):
            self.facts.pop(sha256, None)
            raise _ForgottenRecording("it is a recording of someone who was forgotten. Delete it")
        return sha256

    def record(self, connection: sa.Connection) -> None:
        """Write the recordings' rows."""
        stored = {row.sha256: row for row in connection.execute(recordings.select())}
        ids = {sha256: row.id for sha256, row in stored.items()}
        for sha256, facts in sorted(self.facts.items()):
            if sha256 not in stored:
                inserted = recordings.insert().returning(recordings.c.id)
                ids[sha256] = connection.execute(inserted, {"sha256": sha256, **facts}).scalar_one()
            elif stored[sha256].problem != facts["problem"]:
                connection.execute(recordings.update().where(recordings.c.id == ids[sha256]).values(facts))
        delete_rows(connection, seen_files.c.stamp, self._new_stamps)
        for chunk in chunks(self._new_stamps.items()):
            connection.execute(
                seen_files.insert(), [{"stamp": stamp, "recording_id": ids[sha]} for stamp, sha in chunk]
            )

    def discard_unrecorded(self) -> None:
        """Take back the copies that the database never came to know."""
        if not self._copied:
            return
        with self._home.reading() as connection:
            unknown = self._copied - set(connection.scalars(sa.select(recordings.c.sha256)))
        for sha256 in unknown:
            self._home.store.delete(recording_path(sha256))
