"""The order in which tasks, versions and other names are shown and compared."""

import re
from collections.abc import Mapping
from datetime import datetime
from heapq import merge
from typing import Any

_SEQUENCE_WORDS = dict.fromkeys(("old", "baseline", "control", "before", "previous"), -1) | dict.fromkeys(
    ("new", "candidate", "treatment", "after", "next"), 1
)


def natural_order(name: str) -> list[str | tuple[int, str]]:
    """A sort key that puts v2 before v10."""
    parts = re.split(r"([0-9]+)", name.casefold())
    return [(len(part.lstrip("0")), part.lstrip("0")) if at % 2 else part for at, part in enumerate(parts)]


def by_first_call(first_calls: Mapping[str, datetime | None]) -> tuple[str, ...]:
    """Versions or batches, earliest first. Where dates do not decide, old precedes new, and v2 v10."""

    def by_name(name: str) -> tuple[Any, ...]:
        hint = sum(_SEQUENCE_WORDS.get(word, 0) for word in re.findall(r"[a-z]+", name.casefold()))
        return hint, natural_order(name), name

    dated = sorted((first, by_name(name), name) for name, first in first_calls.items() if first)
    undated = sorted((name for name, first in first_calls.items() if not first), key=by_name)
    # Each undated one goes before the first dated one that its name precedes.
    return tuple(merge((name for *_, name in dated), undated, key=by_name))
