"""Keeps free text, such as a comment or an id, from becoming a column for each of its values."""

from collections import defaultdict
from collections.abc import Iterable

from callgauge.study.calls import Call
from callgauge_workers.errors import CallgaugeError
from callgauge_workers.features.attributes import as_number

MAX_CATEGORIES = 200


def refuse_free_text(calls: Iterable[Call]) -> None:
    texts = defaultdict(set)
    for call in calls:
        for name, value in (*call.attributes, *(pair for turn in call.turns for pair in turn.attributes)):
            if isinstance(value, str) and as_number(value) is None:
                texts[name].add(value)
    for name, values in texts.items():
        if len(values) > MAX_CATEGORIES:
            raise CallgaugeError(
                f"The attribute {name} has {len(values):,} different texts, and the limit is "
                f"{MAX_CATEGORIES}. Take it out of `attributes` in study.toml."
            )
