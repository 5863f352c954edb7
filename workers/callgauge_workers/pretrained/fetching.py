"""The folder of models. A model's folder appears whole and verified, or not at all."""

import hashlib
import logging
import os
import shutil
from pathlib import Path, PurePosixPath

from callgauge_workers.errors import CallgaugeError
from callgauge_workers.pretrained.catalogue import MODELS, Model
from callgauge_workers.pretrained.sources import FetchFailed

logger = logging.getLogger("callgauge")


def models_folder() -> Path:
    if chosen := os.environ.get("CALLGAUGE_MODELS"):
        return Path(chosen).expanduser()
    from platformdirs import user_cache_path

    return user_cache_path("callgauge", appauthor=False) / "models"


def is_present(name: str) -> bool:
    folder = models_folder() / name
    return all((folder / PurePosixPath(member).name).is_file() for member in _look_up(name).files)


def locate(name: str) -> Path:
    """The folder that holds the model's files, fetched first if need be."""
    folder = models_folder() / name
    if is_present(name):
        return folder
    from filelock import FileLock

    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_name(f".{name}.lock")):
            if not is_present(name):  # Another process may have fetched it while this one waited.
                _fetch(name, folder)
    except FetchFailed as error:
        raise CallgaugeError(
            f"The {name} model could not be fetched from {MODELS[name].source}: {str(error).rstrip('.')}. "
            f"With a network, run: callgauge models fetch {name}. To work offline, run that on another "
            f"machine and copy its {name} folder into {folder.parent} (set by CALLGAUGE_MODELS)."
        ) from error
    except OSError as error:
        raise CallgaugeError(
            f"The {name} model cannot be saved in {folder.parent}: {error.strerror}. "
            "Set CALLGAUGE_MODELS to a folder that you can write to."
        ) from error
    return folder


def _look_up(name: str) -> Model:
    if name not in MODELS:
        raise CallgaugeError(f'There is no model "{name}". The models are: {", ".join(MODELS)}.')
    return MODELS[name]


def _fetch(name: str, folder: Path) -> None:
    model = MODELS[name]
    logger.info("Downloading the %s model (%d MB) from %s", name, model.megabytes, model.source)
    # A fixed name, held under the lock, so that what a killed download left is cleared by the next.
    partial = folder.with_name(f".{name}.partial")
    shutil.rmtree(partial, ignore_errors=True)
    downloaded, verified = partial / "downloaded", partial / "verified"
    try:
        downloaded.mkdir(parents=True)
        verified.mkdir()
        model.source.download(list(model.files), downloaded)
        for member, sha256 in model.files.items():
            path = downloaded / member
            if not path.is_file() or _sha256(path) != sha256:
                raise FetchFailed(f"{path.name} does not match its pinned SHA-256")
            path.rename(verified / path.name)
        shutil.rmtree(folder, ignore_errors=True)
        verified.rename(folder)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
