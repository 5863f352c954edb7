"""Recordings, features and a run's working files, in a folder or at any fsspec URL."""

import hashlib
import io
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

import fsspec
import numpy as np


def recording_path(sha256: str) -> str:
    return f"recordings/{sha256}"


def features_folder(sha256: str) -> str:
    """Everything derived from one recording lives here, so that it can be erased with it."""
    return f"features/{sha256}"


def feature_path(sha256: str, key: str) -> str:
    return f"{features_folder(sha256)}/{key}.npy"


class Store:
    """Files by relative path. A file appears whole or not at all."""

    def __init__(self, url: str) -> None:
        self.url = url
        self.fs, self._root = fsspec.url_to_fs(url)

    def locate(self, path: str) -> str:
        return f"{self._root}/{path}"

    def exists(self, path: str) -> bool:
        return self.fs.exists(self.locate(path))

    def open(self, path: str) -> BinaryIO:
        return self.fs.open(self.locate(path), "rb")

    @contextmanager
    def create(self, path: str) -> Iterator[BinaryIO]:
        final = self.locate(path)
        temporary = f"{final}.{uuid.uuid4().hex}.partial"
        self.fs.makedirs(final.rpartition("/")[0], exist_ok=True)
        try:
            with self.fs.open(temporary, "wb") as file:
                yield file
            self.fs.mv(temporary, final)
        except BaseException:
            with suppress(OSError):
                self.fs.rm_file(temporary)
            raise

    def delete(self, path: str) -> None:
        """Delete a file or a folder, if it is there."""
        with suppress(FileNotFoundError):
            self.fs.rm(self.locate(path), recursive=True)

    def add_recording(self, source: BinaryIO) -> str:
        """Keep a recording under its content hash, and return the hash."""
        source.seek(0)
        sha256 = hashlib.file_digest(source, "sha256").hexdigest()  # type: ignore[arg-type]
        if not self.exists(recording_path(sha256)):
            source.seek(0)
            with self.create(recording_path(sha256)) as target:
                shutil.copyfileobj(source, target, 1 << 20)
        return sha256

    def write_array(self, path: str, array: np.ndarray) -> None:
        buffer = io.BytesIO()
        np.save(buffer, array, allow_pickle=False)
        with self.create(path) as file:
            file.write(buffer.getbuffer())

    def read_array(self, path: str) -> np.ndarray:
        return np.load(io.BytesIO(self.fs.cat_file(self.locate(path))), allow_pickle=False)
