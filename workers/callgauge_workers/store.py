"""Recordings, features and a run's working files, in a folder or at any fsspec URL."""

import hashlib
import io
import re
import shutil
import tempfile
import uuid
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from importlib.util import find_spec
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

import numpy as np

from callgauge_workers.errors import CallgaugeError, Unavailable

Result = TypeVar("Result")

# A URL's user and password, and its query.
_SECRETS = re.compile(r"(?<=://)\S+(?=@)|(?<=\?)\S+")
CALL_FEATURES = "features/calls"
"""The folder of the features that come from a call's turns, words or attributes alone."""
_PART_BYTES = 16 << 20
_REQUESTS_AT_ONCE = 10


def sha256_of(source: BinaryIO) -> str:
    source.seek(0)
    return hashlib.file_digest(source, "sha256").hexdigest()  # type: ignore[call-overload]


def recording_path(sha256: str) -> str:
    return f"recordings/{sha256}"


def features_folder(sha256: str) -> str:
    """Everything derived from one recording lives here, so that it can be erased with it."""
    return f"features/{sha256}"


def feature_path(sha256: str | None, key: str) -> str:
    """``sha256`` is the recording's, or None for features that come from no recording."""
    return f"{features_folder(sha256) if sha256 else CALL_FEATURES}/{key}.npy"


def without_secrets(url: str) -> str:
    """The URL as messages may show it."""
    return _SECRETS.sub("***", url) if "://" in url else url


class Store:
    """Files by relative path. A file appears whole or not at all.

    A file that is not there raises ``FileNotFoundError``; a store that is full or away, ``Unavailable``.
    """

    def __init__(self, url: str) -> None:
        import fsspec  # Slow to import, and commands on plain files have no store.

        self.url = without_secrets(url)
        self._secrets = _SECRETS.findall(url)
        self._is_s3 = url.startswith(("s3://", "s3a://"))
        if self._is_s3 and self._secrets:
            raise CallgaugeError(
                f"The store {self.url} must be written as s3://BUCKET/FOLDER. Give the rest in "
                "AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_ENDPOINT_URL."
            )
        if self._is_s3 and not find_spec("s3fs"):
            raise CallgaugeError(
                'An S3 store needs the "s3" extra. In your callgauge checkout, run: pip install ".[s3]"'
            )
        # Other processes write here too, so no listing stays true.
        options: dict[str, Any] = {"use_listings_cache": False}
        if self._is_s3:
            options["max_concurrency"] = 1  # Otherwise each read first asks for the size.
        try:
            self.fs, root = fsspec.url_to_fs(url, **options)
        except Exception as error:
            raise CallgaugeError(
                f"Cannot open the store {self.url}: {self._cause(error)}. Check CALLGAUGE_STORE_URL."
            ) from None
        self._root = root.rstrip("/")
        self.is_local = "file" in self.fs.protocol

    def locate(self, path: str) -> str:
        return f"{self._root}/{path}"

    def open_recording(self, sha256: str) -> BinaryIO:
        try:
            return self.open(recording_path(sha256))
        except FileNotFoundError:
            if not self.exists("recordings"):
                raise Unavailable(
                    f"The store {self.url} holds no recordings. Check that it is in place."
                ) from None
            raise FileNotFoundError("it is gone from the store; ingest the study again") from None

    def exists(self, path: str) -> bool:
        # Not fs.exists, which takes any fault for a no.
        with suppress(FileNotFoundError), self._explaining_faults():
            return bool(self.fs.info(self.locate(path)))
        return False

    def names(self, folder: str) -> list[str]:
        """What is in a folder now, if there is one."""
        with suppress(FileNotFoundError), self._explaining_faults():
            listed = self.fs.ls(self.locate(folder.rstrip("/")), detail=False)
            return [name for path in listed if (name := path.rpartition("/")[2])]
        return []

    def files(self, folder: str) -> dict[str, int]:
        """The size of each file in and under a folder, by its path."""
        with suppress(FileNotFoundError), self._explaining_faults():
            found = self.fs.find(self.locate(folder.rstrip("/")), detail=True)
            return {
                path.removeprefix(f"{self._root}/"): about["size"]
                for path, about in found.items()
                if not path.endswith("/")
            }
        return {}

    def modified(self, path: str) -> datetime:
        with self._explaining_faults():
            return self.fs.modified(self.locate(path)).replace(tzinfo=UTC)

    def open(self, path: str) -> BinaryIO:
        """A remote file is copied here first, so that a lost connection never looks like damaged media."""
        with self._explaining_faults(), ExitStack() as on_failure:
            if self.is_local:
                return Path(self.locate(path)).open("rb")
            copy = on_failure.enter_context(tempfile.TemporaryFile())
            with self.fs.open(self.locate(path), "rb", cache_type="none") as remote:
                shutil.copyfileobj(remote, copy, _PART_BYTES)
            copy.seek(0)
            on_failure.pop_all()
            return copy

    def write(self, path: str, source: BinaryIO) -> None:
        with self._explaining_faults(missing_is_fault=True):
            (self._upload if self._is_s3 else self._write_and_rename)(self.locate(path), source)

    def _write_and_rename(self, final: str, source: BinaryIO) -> None:
        temporary = f"{final}.{uuid.uuid4().hex}.partial"
        try:
            self.fs.makedirs(final.rpartition("/")[0], exist_ok=True)
            with self.fs.open(temporary, "wb") as file:
                shutil.copyfileobj(source, file, 1 << 20)
            self.fs.mv(temporary, final)
        except BaseException:
            with suppress(OSError):
                self.fs.rm_file(temporary)
            raise

    def _upload(self, final: str, source: BinaryIO) -> None:
        """S3 shows an object only once it is whole, and renaming one there would copy it."""
        start = source.read(_PART_BYTES)
        if len(start) < _PART_BYTES:
            self.fs.pipe_file(final, start)
            return
        upload = self.fs.open(final, "wb", autocommit=False, block_size=_PART_BYTES)
        try:
            with upload:
                upload.write(start)
                shutil.copyfileobj(source, upload, _PART_BYTES)
            upload.commit()
        except BaseException:
            with suppress(Exception):
                upload.discard()
            raise

    def delete(self, path: str) -> None:
        """Delete a file or a folder, if it is there."""
        with suppress(FileNotFoundError), self._explaining_faults():
            self.fs.rm(self.locate(path), recursive=True)
        # S3 answers a bulk deletion with success even where it refused. Empty folders may linger.
        if self._is_s3 and self.files(path):
            raise Unavailable(
                f"The store {self.url} did not delete {path}. Check its permissions, and try again."
            )

    def add_recording(self, source: BinaryIO, *, expected: str) -> bool:
        """Keep a recording under its content hash, unless that is not the one expected."""
        if sha256_of(source) != expected:
            return False
        source.seek(0)
        self.write(recording_path(expected), source)
        return True

    def write_array(self, path: str, array: np.ndarray) -> None:
        buffer = io.BytesIO()
        np.save(buffer, array, allow_pickle=False)
        buffer.seek(0)
        self.write(path, buffer)

    def read_array(self, path: str) -> np.ndarray:
        with self._explaining_faults():
            content = self.fs.cat_file(self.locate(path))
        return np.load(io.BytesIO(content), allow_pickle=False)

    def each(self, action: Callable[[str], Result], paths: Iterable[str]) -> Iterator[Result]:
        """Do something with many files, in order. A remote store is asked about several at a time."""
        if self.is_local:
            yield from map(action, paths)
            return
        with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as threads:
            yield from threads.map(action, paths)

    @contextmanager
    def _explaining_faults(self, *, missing_is_fault: bool = False) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # Each of fsspec's back ends has errors of its own.
            if isinstance(error, FileNotFoundError) and not missing_is_fault:
                raise
            also = " Check too that its bucket exists, and the AWS_ variables." if self._is_s3 else ""
            raise Unavailable(
                f"Cannot use the store {self.url}: {self._cause(error)}. "
                f"Check that it can be reached and has room.{also}"
            ) from None

    def _cause(self, error: BaseException) -> str:
        cause = str(getattr(error, "strerror", None) or error).rstrip(".")
        for secret in self._secrets:
            cause = cause.replace(secret, "***")
        return _SECRETS.sub("***", cause)
