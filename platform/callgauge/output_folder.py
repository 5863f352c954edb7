"""Folders that a command fills. Nothing is ever replaced but what the same command left there."""

import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from callgauge_workers.errors import CallgaugeError


def fill_folder(
    folder: Path, how: str, files: Mapping[str, Callable[[], bytes]], to_follow: Sequence[str] = ()
) -> None:
    """Empty the folder and write ``files``, each made in its turn. The caller writes those ``to_follow``.

    ``how`` is a word such as "exported". A hidden file of that name lists the folder's contents.
    """
    if folder.exists() and not folder.is_dir():
        raise CallgaugeError(f"{folder} is a file. Name a new or empty folder.")
    for path in _earlier_files(folder, how):
        path.unlink()
    for parent in {folder, *((folder / name).parent for name in to_follow)}:
        parent.mkdir(parents=True, exist_ok=True)
    # Listed first and with no digests, so that a command that is interrupted can be run again.
    inventory: dict[str, str | None] = dict.fromkeys([*files, *to_follow])
    (folder / f".{how}").write_text(json.dumps(inventory))
    for name, make in files.items():
        content = make()
        (folder / name).write_bytes(content)
        inventory[name] = _digest(content)
    (folder / f".{how}").write_text(json.dumps(inventory))


def _earlier_files(folder: Path, how: str) -> list[Path]:
    try:
        inventory = dict(json.loads((folder / f".{how}").read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        inventory = {}
    files = []
    for path in folder.rglob("*"):
        name = path.relative_to(folder).as_posix()
        if path.name in (f".{how}", ".DS_Store") or (path.is_dir() and not path.is_symlink()):
            continue
        if name not in inventory or (inventory[name] and inventory[name] != _digest(path.read_bytes())):
            raise CallgaugeError(
                f"{folder} holds {name}, which was not {how} or has been edited since. "
                "Nothing was written. Name a new or empty folder."
            )
        files.append(path)
    return files


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
