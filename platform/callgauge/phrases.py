"""Parts of sentences that commands, pages and the report share."""

from collections.abc import Iterable


def joined(items: Iterable[str]) -> str:
    *others, last = items
    return f"{', '.join(others)} and {last}" if others else last
