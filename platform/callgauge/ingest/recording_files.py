"""The recordings that lie in a study's folder, and whose call each is."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePosixPath

from callgauge.ingest import locating
from callgauge.text_files import plain_text
from callgauge_workers.media.suffixes import VIDEO_SUFFIXES


class RecordingFiles:
    """A sound file and a film with one name and folder are one call's. Each such pair goes by its ``key``."""

    def __init__(self, files: list[str], named: Mapping[str, str]) -> None:
        """``named`` has the call of each name by which the study's tables may mean a recording."""
        by_stem = defaultdict(list)
        for file in sorted(
            locating.media_files(files), key=lambda file: file.lower().endswith(VIDEO_SUFFIXES)
        ):
            by_stem[file.rpartition(".")[0]].append(file)
        self.files: dict[str, list[str]] = {}
        """By key: the recording, and then the video if that is a file of its own."""
        for stem, alike in sorted(by_stem.items()):
            is_one = [file.lower().endswith(VIDEO_SUFFIXES) for file in alike] in (
                [False],
                [True],
                [False, True],
            )
            self.files |= {stem: alike} if is_one else {file: [file] for file in alike}
        self.own_names = short_names(self.files)
        """By key, the call's id where nothing else gives it one."""
        self._by_name = defaultdict(list)
        for key in self.files:
            self._by_name[_plain(PurePosixPath(key).name)].append(key)
        self._by_path = {
            _plain(stem): stem if stem in self.files else alike[0] for stem, alike in by_stem.items()
        }
        self._folders = {stem.rpartition("/")[0] for stem in by_stem}
        key_of = {Path(file): key for key, alike in self.files.items() for file in alike}
        self.calls: dict[str, str] = {}
        """By key, the call that a table or log gives the recording to."""
        for name, paths in locating.FileNames(key_of).match(named if key_of else ()).items():
            if len(keys := {key_of[path] for path in paths}) == 1:
                self.calls.setdefault(keys.pop(), named[name])

    def find(self, path: str) -> str | None:
        """The key for a path without its extension: beside it or, from a folder without any, the nearest."""
        if beside := self._by_path.get(_plain(path)):
            return beside
        if path.rpartition("/")[0] in self._folders and "/" in path:
            return None
        keys, folders = (
            self._by_name.get(_plain(PurePosixPath(path).name), []),
            PurePosixPath(path).parts[:-1],
        )
        # As with audio/v1/c1.wav and transcripts/v1/c1.vtt.
        shared = {key: len(set(PurePosixPath(key).parts[:-1]) & set(folders)) for key in keys}
        most = max(shared.values(), default=0)
        nearest = [key for key, count in shared.items() if count == most]
        return nearest[0] if len(nearest) == 1 else None

    def call_of(self, key: str) -> str:
        return self.calls.get(key, self.own_names[key])


def short_names(paths: Iterable[str]) -> dict[str, str]:
    """Each path's last part or, where others share that, the path from where they part."""
    paths = list(dict.fromkeys(paths))
    times = Counter(_plain(PurePosixPath(path).name) for path in paths)
    shared = [path for path in paths if times[_plain(PurePosixPath(path).name)] > 1]
    root = PurePosixPath(os.path.commonpath([path.rpartition("/")[0] for path in shared] or ["."]))
    names = {path: PurePosixPath(path).name for path in paths}
    names |= {path: PurePosixPath(path).relative_to(root).as_posix() for path in shared}
    return {path: plain_text(name).strip() or name for path, name in names.items()}


def facts_in_path(path: str, patterns: list[re.Pattern[str]]) -> dict[str, str]:
    """What the first of the study's ``paths`` that fits says of a file's call."""
    name = plain_text(path.rpartition(".")[0])
    return next((found.groupdict() for pattern in patterns if (found := pattern.fullmatch(name))), {})


def _plain(name: str) -> str:
    return plain_text(name).lower()
