"""Copies of recordings that a browser can play, made on first use and kept under ``<home>/cache``."""

import os
import uuid
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import sqlalchemy as sa

from callgauge.db.tables.studies import recordings
from callgauge.home import Home
from callgauge_workers.errors import MediaError
from callgauge_workers.store import recording_path

_MOST_BYTES_KEPT = 2 * 10**9


class Preview(NamedTuple):
    path: Path
    mime_type: str


def preview_of(home: Home, sha256: str) -> Preview:
    """Raises ``MediaError``, also for a recording that is no longer in the database."""
    with home.reading() as connection:
        if not connection.execute(sa.select(recordings.c.id).where(recordings.c.sha256 == sha256)).first():
            raise MediaError("it is not stored here.")
    folder = home.folder / "cache" / "previews"
    folder.mkdir(parents=True, exist_ok=True)
    # A name is the hash and the MIME type: 9f2c….video.webm
    path = next(folder.glob(f"{sha256}.*"), None) or _make_preview(home, sha256, folder)
    return Preview(path, "/".join(path.name.split(".")[1:]))


def _make_preview(home: Home, sha256: str, folder: Path) -> Path:
    from callgauge_workers.media.preview import write_preview

    _drop_oldest(folder)
    partial = folder / f"{uuid.uuid4().hex}.partial"
    try:
        with home.store.open(recording_path(sha256)) as source, partial.open("w+b") as target:
            mime_type = write_preview(source, target)
        return partial.replace(folder / f"{sha256}.{mime_type.replace('/', '.')}")
    except FileNotFoundError:
        raise MediaError("it is missing from the store. Ingest it again.") from None
    finally:
        partial.unlink(missing_ok=True)


def _drop_oldest(folder: Path) -> None:
    kept = 0
    # Another request may be renaming or dropping the same files.
    with suppress(FileNotFoundError):
        for entry in sorted(os.scandir(folder), key=lambda entry: -entry.stat().st_mtime):
            kept += entry.stat().st_size
            if kept > _MOST_BYTES_KEPT and not entry.name.endswith(".partial"):
                Path(entry).unlink()
