"""Brings a model file of format 1 to the present format, in memory."""

from typing import Any

import numpy as np

from callgauge_workers.extractors.contract import VocabularySettings
from callgauge_workers.extractors.terms import key_of
from callgauge_workers.learning.vocabulary import Vocabulary
from callgauge_workers.models.parts import load_parts, name_parts
from callgauge_workers.notes import NoteKind

_KINDS = {"the feature set ": "feature set", "the learner ": "learner", "bags": "bags", "": "library"}
_TURNS = {
    "no turns": "none",
    "the caller's turns alone": "caller",
    "both speakers' turns": "both",
    "one turn": "one",
}
_WORDS = {"": None, " and a transcript": True, " and no transcript": False}
_READINGS = {
    first + rest: [turns, words] for first, turns in _TURNS.items() for rest, words in _WORDS.items()
}


def migrate_header(header: dict[str, Any], archive: bytes) -> dict[str, Any]:
    card, problem = header["card"], load_parts(_named(archive), {}, within=("fitted", "problem"))
    settings = {name: card[name] for name in ("rubric", "role", "level", "features", "learner")}
    settings |= {name: getattr(problem, name) for name in ("objective", "tune", "scale", "seed")}
    settings |= {name: card["score"][name] for name in ("folds", "group_by")}
    changed = {
        "caveats": [{"kind": NoteKind.WRITTEN, "facts": {"text": text}} for text in card["notes"]],
        "heard_mixes": card["caller_channel"] is None,
        "settings": settings | {"drop_label": card["dropped"]},
        "attributes": list(dict.fromkeys(name for name, _ in card["attributes"])),
    }
    return header | {
        "card": card | changed,
        "readings": {name: [_READINGS[each] for each in usual] for name, usual in header["readings"].items()},
        "versions": [_dependency(*each) for each in header["versions"].items()],
        "needs_learner": False,
        "needs_speech": True,
        "separates_parties": False,
        "attribute_columns": card["attributes"],
    }


def migrate_parts(header: dict[str, Any], archive: bytes) -> dict[str, Any]:
    """``header`` has been migrated."""
    parts = load_parts(_named(archive), {})
    encoders = [
        _vocabulary(header["attribute_columns"]) if stream == "attributes" else bag
        for stream, bag in zip(header["streams"].split("+"), parts["bags"], strict=True)
    ]
    return parts | {"encoders": encoders, "familiarity": {}}


def _named(archive: bytes) -> bytes:
    """Its classes went by their addresses of the time, and have kept their names since."""
    return name_parts(archive, lambda address: address.startswith("callgauge_workers."))


def _dependency(what: str, version: str) -> list[str]:
    prefix = next(prefix for prefix in _KINDS if what.startswith(prefix))
    return [_KINDS[prefix], what.removeprefix(prefix), version]


def _vocabulary(columns: list[list[str]]) -> Vocabulary:
    """The card listed each column's attribute and the digest of its name, which begins with its key."""
    vocabulary = Vocabulary(VocabularySettings())
    vocabulary.keys_ = np.array([int(digest[:16], 16) for _, digest in columns], "u8")
    vocabulary.families_ = np.array([key_of(name) for name, _ in columns], "u8")
    return vocabulary
