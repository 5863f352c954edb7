"""Recordings, features and a run's working files, in a folder or at any fsspec URL."""

import hashlib
import io
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import numpy as np

from callgauge_workers.errors import CallgaugeError, Unavailable


def recording_path(sha256: str) -> str:
    return f"recordings/{sha256}"


def features_folder(sha256: str) -> str:
    """Everything derived from one recording lives here, so that it can be erased with it."""
    return f"features/{sha256}"


def feature_path(sha256: str, key: str) -> str:
    return f"{features_folder(sha256)}/{key}.npy"


class Store:
    """Files by relative path. A file appears whole or not at all.

    A file that is not there raises ``FileNotFoundError``; a store that is full or away, ``Unavailable``.
    """

    def __init__(self, url: str) -> None:
        import fsspec  # Slow to import, and commands on plain files have no store.

        self.url = url
        try:
            self.fs, self._root = fsspec.url_to_fs(url)
        except (ImportError, ValueError) as error:
            raise CallgaugeError(
                f"Cannot open the store {url}: {error}. Check CALLGAUGE_STORE_URL."
            ) from None
        self._local = "file" in self.fs.protocol

    def locate(self, path: str) -> str:
        return f"{self._root}/{path}"

    def exists(self, path: str) -> bool:
        with self._explaining_faults():
            return self.fs.exists(self.locate(path))

    def names(self, folder: str) -> list[str]:
        """What is in a folder now, if there is one."""
        with suppress(FileNotFoundError), self._explaining_faults():
            self.fs.invalidate_cache()
            return [path.rpartition("/")[2] for path in self.fs.ls(self.locate(folder), detail=False)]
        return []

    def open(self, path: str) -> BinaryIO:
        """A remote file is copied here first, so that a lost connection never looks like damaged media."""
        with self._explaining_faults():
            if self._local:
                return Path(self.locate(path)).open("rb")
            copy = tempfile.TemporaryFile()  # noqa: SIM115
            with self.fs.open(self.locate(path), "rb") as remote:
                shutil.copyfileobj(remote, copy, 1 << 22)
            copy.seek(0)
            return copy

    def write(self, path: str, source: BinaryIO) -> None:
        final = self.locate(path)
        temporary = f"{final}.{uuid.uuid4().hex}.partial"
        with self._explaining_faults():
            try:
                self.fs.makedirs(final.rpartition("/")[0], exist_ok=True)
                with self.fs.open(temporary, "wb") as file:
                    shutil.copyfileobj(source, file, 1 << 20)
                self.fs.mv(temporary, final)
            except BaseException:
                with suppress(OSError):
                    self.fs.rm_file(temporary)
                raise

    def delete(self, path: str) -> None:
        """Delete a file or a folder, if it is there."""
        with suppress(FileNotFoundError), self._explaining_faults():
            self.fs.rm(self.locate(path), recursive=True)

    def add_recording(self, source: BinaryIO) -> str:
        """Keep a recording under its content hash, and return the hash."""
        source.seek(0)
        sha256 = hashlib.file_digest(source, "sha256").hexdigest()  # type: ignore[arg-type]
        if not self.exists(recording_path(sha256)):
            source.seek(0)
            self.write(recording_path(sha256), source)
        return sha256

    def write_array(self, path: str, array: np.ndarray) -> None:
        buffer = io.BytesIO()
        np.save(buffer, array, allow_pickle=False)
        buffer.seek(0)
        self.write(path, buffer)

    def read_array(self, path: str) -> np.ndarray:
        with self._explaining_faults():
            content = self.fs.cat_file(self.locate(path))
        return np.load(io.BytesIO(content), allow_pickle=False)

    @contextmanager
    def _explaining_faults(self) -> Iterator[None]:
        try:
            yield
        except FileNotFoundError:
            raise
        except Exception as error:  # Each of fsspec's back ends has errors of its own.
            raise Unavailable(
                f"Cannot use the store {self.url}: {getattr(error, 'strerror', None) or error}. "
                "Check that it can be reached and has room."
            ) from error
