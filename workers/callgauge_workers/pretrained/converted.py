"""Keeps what is made from a model's files, such as an ONNX graph, so that it is made only once."""

import hashlib
import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar
from uuid import uuid4

Loaded = TypeVar("Loaded")

GRAPH_CODE = Path(__file__).with_name("graph.py")
"""Among the ``code`` of every ONNX graph."""


def converted(
    path: Path,
    convert: Callable[[], bytes],
    load: Callable[[Path | bytes], Loaded],
    *,
    code: Iterable[Path],
    settings: object,
) -> Loaded:
    """Load what ``convert`` makes. It is kept for later processes if the folder of ``path`` is writable.

    The file's name gains a digest of the ``code`` files and the ``settings``, so a change makes it anew.
    """
    digest = hashlib.sha256(repr(settings).encode())
    for file in code:
        digest.update(file.read_bytes())
    path = path.with_stem(f"{path.stem}-{digest.hexdigest()[:16]}")
    # It may be absent, or cut short by a copy of the folder. Each library has its own errors for that.
    with suppress(Exception):
        return load(path)
    contents, partial = convert(), path.with_suffix(f".{uuid4().hex}.partial")
    with suppress(OSError):
        try:
            with partial.open("wb") as stream:
                stream.write(contents)
                stream.flush()
                os.fsync(stream.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    return load(contents)
