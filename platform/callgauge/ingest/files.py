"""Which files a study's folder holds, and which of them a pattern in study.toml means."""

import os
import re
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from callgauge.ingest.tables.records import TABLES
from callgauge_workers.errors import CallgaugeError

_COPY_NUMBER = re.compile(r" ?\((\d+)\)$")


def list_files(folder: Path) -> list[str]:
    """Paths from the folder down, without hidden files, lock files and callgauge's own homes."""
    paths, visited = [], set()
    for parent, folders, files in os.walk(folder, followlinks=True):
        real = Path(parent).resolve()
        if real in visited or (Path(parent) != folder and "callgauge.db" in files):
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        base = Path(parent).relative_to(folder).as_posix()
        paths += [f"{base}/{name}".removeprefix("./") for name in files if not name.startswith((".", "~$"))]
    return sorted(paths)


def batch_name(path: str) -> str:
    """A browser's second download, ``Batch_1 (1).csv``, is the same batch as ``Batch_1.csv``."""
    return _COPY_NUMBER.sub("", str(PurePosixPath(path).with_suffix("")))


def own_table(files: list[str], kind: str) -> str | None:
    """The folder's calls, turns or ratings table, whichever way it was saved."""
    paths = [path for path in files if path.lower() in [kind + suffix for suffix in TABLES]]
    if len(paths) > 1:
        raise CallgaugeError(f"The folder holds both {' and '.join(paths)}. Keep the one that is current.")
    return paths[0] if paths else None


def matching_files(files: list[str], patterns: list[str]) -> list[str]:
    """Later downloads come later, so that theirs is the last word."""

    def matches(file: str, pattern: str) -> bool:
        pattern = pattern.replace("\\", "/").removeprefix("./").lower()
        deep_enough = "**" in pattern or file.count("/") == pattern.count("/")
        return file == pattern or (deep_enough and fnmatchcase(file, pattern.replace("**/", "*")))

    def download_order(file: str) -> tuple[str, int]:
        copy = _COPY_NUMBER.search(PurePosixPath(file).stem)
        return batch_name(file), int(copy[1]) if copy else 0

    return sorted(
        (file for file in files if any(matches(file.lower(), one) for one in patterns)), key=download_order
    )


def matching_tables(files: list[str], patterns: list[str]) -> list[str]:
    return matching_files([file for file in files if file.lower().endswith((*TABLES, ".txt"))], patterns)


def is_recognisers_table(file: str, files: set[str]) -> bool:
    """Whisper writes each transcript as a TSV too, beside the formats that are read."""
    stem, _, suffix = file.rpartition(".")
    return suffix == "tsv" and any(f"{stem}.{other}" in files for other in ("vtt", "srt"))
