"""Whether a worker would give the results that its coordinator would."""

import hashlib
import io
import sys
import uuid
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import NamedTuple

from callgauge_workers.errors import CallgaugeError
from callgauge_workers.media.watchdog import patience
from callgauge_workers.store import Store

# Dask compares only its own versions, and only warns.
_LIBRARIES = (
    *("callgauge", "av", "numba", "numpy", "opencv-python-headless", "scikit-learn", "scipy", "soxr"),
    "distributed",
)


class Requirements(NamedTuple):
    versions: tuple[tuple[str, str], ...]
    store_url: str | None = None
    marker: str = ""
    """A file that the coordinator has just put in the store, which no copy of the store would hold."""
    feature_sets: tuple[str, ...] = ()
    models: tuple[str, ...] = ()
    """Besides those of the feature sets."""


@cache
def installed_versions() -> tuple[tuple[str, str], ...]:
    # Two checkouts may differ under one version number.
    code = hashlib.sha256()
    for source in sorted(Path(__file__).parent.rglob("*.py")):
        code.update(source.read_text(encoding="utf-8").encode())
    return (
        ("Python", f"{sys.version_info.major}.{sys.version_info.minor}"),
        *((name, _version(name)) for name in _LIBRARIES),
        ("callgauge code", code.hexdigest()[:8]),
    )


def _version(distribution: str) -> str:
    try:
        return version(distribution)
    except PackageNotFoundError:
        return "missing"


@cache
def require_ready(requirements: Requirements) -> None:
    """Raises ``CallgaugeError`` with what this process lacks. Fetches the models that it can."""
    ours = dict(installed_versions())
    differing = [
        f"{name} {ours.get(name)} (the coordinator has {wanted})"
        for name, wanted in requirements.versions
        if ours.get(name) != wanted
    ]
    if differing:
        raise CallgaugeError(f"It has {', '.join(differing)}. Install the same versions on both.")
    patience()
    if requirements.store_url:
        _require_store(Store(requirements.store_url), requirements.marker)
    _require_models(requirements)


def _require_store(store: Store, marker: str) -> None:
    if not store.exists(marker):
        raise CallgaugeError(
            f"It does not see the coordinator's files in the store {store.url}. "
            "Mount that folder on it, or set CALLGAUGE_STORE_URL to an S3 store that both can reach."
        )
    reply = f"{marker}-{uuid.uuid4().hex}"
    store.write(reply, io.BytesIO())
    store.delete(reply)


def _require_models(requirements: Requirements) -> None:
    from callgauge_workers.extraction import require_installed
    from callgauge_workers.features import FEATURE_SETS
    from callgauge_workers.pretrained import locate

    for name in requirements.feature_sets:
        require_installed(name)
    of_sets = (model for name in requirements.feature_sets for model in FEATURE_SETS[name].models)
    for model in (*requirements.models, *of_sets):
        locate(model)
