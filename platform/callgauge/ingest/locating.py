"""Which file a recording's name means."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import unquote

from callgauge.text_files import plain_text
from callgauge_workers.media.suffixes import MEDIA_SUFFIXES


def is_url(name: str) -> bool:
    return bool(re.match(r"[a-zA-Z][\w+.-]+://", name))


def path_parts(name: str) -> tuple[str, ...]:
    path = unquote(re.split("[?#]", name)[0]) if is_url(name) else name
    return tuple(path.replace("\\", "/").split("/"))


def names_a_recording(name: str) -> bool:
    return is_url(name) or name.lower().endswith(MEDIA_SUFFIXES)


def leaves_folder(name: str) -> bool:
    parts = path_parts(name)
    return ".." in parts or parts[0] == "" or ":" in parts[0]


def media_files(files: Iterable[str]) -> list[str]:
    return [file for file in files if file.lower().endswith(MEDIA_SUFFIXES)]


class FileNames:
    """Files, found by the last part of a URL or path, or by a name without its extension."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self._by_name: dict[str, list[Path]] = defaultdict(list)
        for path in dict.fromkeys(paths):
            self._by_name[plain_text(path.name).lower()].append(path)
            self._by_name[plain_text(path.stem).lower()].append(path)

    def __bool__(self) -> bool:
        return bool(self._by_name)

    def candidates(self, name: str) -> list[Path]:
        """The files that share most of the name's folders."""
        parts = path_parts(name)
        paths = self._by_name.get(plain_text(parts[-1]).lower(), [])
        best = max((_fit(parts, path) for path in paths), default=None)
        return [path for path in paths if _fit(parts, path) == best]

    def match(self, names: Iterable[str]) -> dict[str, list[Path]]:
        """Each name's candidates. A file that fits ``a/1.wav`` no better than ``b/1.wav`` goes to neither."""
        found = {name: self.candidates(name) for name in names}
        fits: dict[Path, dict[tuple[str, ...], tuple[int, bool]]] = defaultdict(dict)
        for name, paths in found.items():
            for path in paths:
                fits[path][path_parts(name)] = _fit(path_parts(name), path)
        owners = {}
        for path, rivals in fits.items():
            best = max(rivals.values())
            owners[path] = [parts for parts, fit in rivals.items() if fit == best]
        return {
            name: [path for path in paths if owners[path] == [path_parts(name)]]
            for name, paths in found.items()
        }


def _fit(parts: tuple[str, ...], path: Path) -> tuple[int, bool]:
    folders = zip(reversed(parts[:-1]), reversed(path.parts[:-1]), strict=False)
    shared = [ours.lower() == theirs.lower() for ours, theirs in folders]
    return [*shared, False].index(False), parts[-1] in (path.name, path.stem)
