"""The home, backup and models that commit 6d69bb9 wrote. See ``tests/platform/saved/make_6d69bb9.py``."""

import json
import tarfile
from pathlib import Path

ARCHIVE = Path(__file__).parents[1] / "platform" / "saved" / "6d69bb9.tar.xz"
ETS, BEHAVIORS = "synthetic-ets", "synthetic-behaviors"


def unpack(folder):
    """Write ``studies/``, ``home/``, ``backup/`` and ``models/`` there. Return what that commit answered."""
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(folder, filter="data")
    return json.loads((folder / "answers.json").read_text())
