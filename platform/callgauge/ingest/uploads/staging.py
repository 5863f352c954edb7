"""Puts uploaded files, and the contents of zip files, in a folder of their own under ``<home>/uploads``."""

import re
import shutil
import time
import uuid
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple

from callgauge.home import Home
from callgauge_workers.errors import CallgaugeError

LARGEST_FILE_MB = 2000
MOST_UNPACKED_MB = 20_000
MOST_FILES = 100_000
_SECONDS_KEPT = 24 * 3600


class _Entry(NamedTuple):
    parts: tuple[str, ...]
    size: int
    open: Callable[[], Any]


def stage_upload(home: Home, files: Sequence[tuple[str, IO[bytes]]]) -> Path:
    """``files`` are names with their contents. Returns a new folder that holds all of them."""
    entries = [entry for name, content in files for entry in _entries(name, content)]
    if not entries:
        raise CallgaugeError("The upload holds no files.")
    if len(entries) > MOST_FILES or sum(entry.size for entry in entries) > MOST_UNPACKED_MB * 10**6:
        raise CallgaugeError(
            f"An upload may unpack to {MOST_FILES:,} files and {MOST_UNPACKED_MB // 1000} GB. "
            "Send it in parts, or use `callgauge ingest`."
        )
    uploads = home.folder / "uploads"
    for abandoned in uploads.glob("*"):
        if time.time() - abandoned.stat().st_mtime > _SECONDS_KEPT:
            discard_upload(abandoned)
    folder = uploads / uuid.uuid4().hex
    try:
        for entry in entries:
            _write(entry, folder)
    except CallgaugeError:
        discard_upload(folder)
        raise
    return folder


def discard_upload(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)


def _entries(name: str, content: IO[bytes]) -> Iterator[_Entry]:
    if not name.lower().endswith(".zip"):
        size = content.seek(0, 2)
        content.seek(0)
        yield _Entry(_safe_parts(name), size, partial(nullcontext, content))
        return
    try:
        archive = zipfile.ZipFile(content)
    except (zipfile.BadZipFile, ValueError, NotImplementedError):
        raise CallgaugeError(f"{name} is not a whole zip file. Pack it again.") from None
    members = {member: _safe_parts(member.filename) for member in archive.infolist() if not member.is_dir()}
    members = {
        member: parts
        for member, parts in members.items()
        if not any(part.startswith((".", "__MACOSX")) for part in parts)
    }
    # A zipped study folder is that folder's contents. A zipped folder of recordings keeps its name.
    wrapped = len({parts[0] for parts in members.values()}) == 1 and any(
        len(parts) == 2 and parts[1].lower().endswith((".toml", ".csv", ".tsv", ".xlsx"))
        for parts in members.values()
    )
    for member, parts in members.items():
        yield _Entry(parts[wrapped:], member.file_size, partial(archive.open, member))


def _safe_parts(name: str) -> tuple[str, ...]:
    parts = tuple(part for part in re.split(r"[/\\]", name) if part != ".")
    if not parts or {"", ".."} & set(parts) or re.search(r"[\x00-\x1f]|^[A-Za-z]:", name):
        raise CallgaugeError(f"{name!r} is not a plain name inside the upload. Rename the file.")
    return parts


def _write(entry: _Entry, folder: Path) -> None:
    """Always as a regular file, so that a link in a zip file leads nowhere."""
    name = "/".join(entry.parts)
    path = folder.joinpath(*entry.parts)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with entry.open() as source, path.open("xb") as target:
            shutil.copyfileobj(source, target, 1 << 20)
    except FileExistsError:
        raise CallgaugeError(f"The upload holds {name} twice. Leave one out.") from None
    except OSError as error:
        raise CallgaugeError(f"Cannot keep {name}: {error.strerror or error}.") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
        raise CallgaugeError(
            f"{name} cannot be unpacked: its zip file is damaged or has a password. Pack it again."
        ) from None
