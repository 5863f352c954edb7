"""The folder that a synthetic study is written to. Only what an earlier simulation left is replaced."""

import hashlib
import json
from pathlib import Path

from callgauge_workers.errors import CallgaugeError

_INVENTORY = ".simulated"


def prepare_folder(folder: Path, texts: dict[str, str], media: list[str]) -> None:
    """Empty the folder, and write the text files and a list of all that the study will hold."""
    if folder.exists() and not folder.is_dir():
        raise CallgaugeError(f"{folder} is a file. Name a new or empty folder.")
    for path in _earlier_files(folder):
        path.unlink()
    for parent in {(folder / name).parent for name in [_INVENTORY, *media]}:
        parent.mkdir(parents=True, exist_ok=True)
    # Written first, so that a simulation that was interrupted can be run again.
    digests = {name: _digest(text.encode()) for name, text in texts.items()}
    (folder / _INVENTORY).write_text(json.dumps(digests | dict.fromkeys(media), indent=0))
    for name, text in texts.items():
        (folder / name).write_bytes(text.encode())


def _earlier_files(folder: Path) -> list[Path]:
    try:
        inventory = dict(json.loads((folder / _INVENTORY).read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        inventory = {}
    files = []
    for path in folder.rglob("*"):
        name = path.relative_to(folder).as_posix()
        if name == _INVENTORY or (path.is_dir() and not path.is_symlink()):
            continue
        if name not in inventory or (inventory[name] and inventory[name] != _digest(path.read_bytes())):
            raise CallgaugeError(
                f"{folder} holds {name}, which was not simulated or has been edited since. "
                "Nothing was written. Name a new or empty folder."
            )
        files.append(path)
    return files


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
