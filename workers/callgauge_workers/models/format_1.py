"""Brings a model file of format 1 to the present format, in memory."""

from typing import Any

from callgauge_workers.models.parts import load_parts, name_parts

_PREFIXES = {"the feature set ": "feature set", "the learner ": "learner", "bags": "bags", "": "library"}


def migrate(header: dict[str, Any], archive: bytes) -> tuple[dict[str, Any], bytes]:
    # Its classes went by their addresses of the time, and their names have been kept since.
    archive = name_parts(archive, lambda address: address.startswith("callgauge_workers."))
    problem = load_parts(archive, {}, within=("fitted", "problem"))
    card = header["card"]
    settings = {name: card[name] for name in ("rubric", "role", "level", "features", "learner")}
    settings |= {name: getattr(problem, name) for name in ("objective", "tune", "scale", "seed")}
    settings |= {name: card["score"][name] for name in ("folds", "group_by")} | {
        "drop_label": card["dropped"]
    }
    versions = [_dependency(*each) for each in header["versions"].items()]
    return header | {
        "card": card | {"settings": settings},
        "versions": versions,
        "needs_learner": False,
    }, archive


def _dependency(what: str, version: str) -> list[str]:
    prefix = next(prefix for prefix in _PREFIXES if what.startswith(prefix))
    return [_PREFIXES[prefix], what.removeprefix(prefix), version]
