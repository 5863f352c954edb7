"""What makes two spellings the same name, and the same number."""

import re
import unicodedata
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import lru_cache

_SEPARATORS = re.compile(r"(?<!\d)[\s_-]+|[\s_-]++(?!\d)")
_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)(e[+-]\d\d)?")


@lru_cache(maxsize=100_000)
def name_key(name: str) -> str:
    """``Call ID`` and ``call_id`` share a key. ``Q1_1`` and ``Q11`` do not."""
    return re.sub(r"[\s_-]+", "_", _SEPARATORS.sub("", unicodedata.normalize("NFKC", name).casefold()))


def matching_names(names: Iterable[str], patterns: Iterable[str]) -> list[str]:
    """The names that are among ``patterns``, however spelled, or that fit one with ``*`` or ``?``."""
    patterns = list(patterns)
    keys = set(map(name_key, patterns))
    # Brackets are common in columns' names, so they stand for themselves.
    wild = [one.casefold().replace("[", "[[]") for one in patterns if "*" in one or "?" in one]
    return [
        name
        for name in names
        if name_key(name) in keys or any(fnmatchcase(name.casefold(), one) for one in wild)
    ]


def words_of(name: str) -> str:
    """``Answer.audioQuality_2`` is ``answer audio quality 2``."""
    return " ".join(re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", name).lower().split())


def answer_key(answer: str) -> str | float:
    """``Very  Good`` and ``very good`` share a key, as do ``4``, ``4.0`` and ``4,0``."""
    text = " ".join(answer.casefold().replace("\u2212", "-").replace("\u2019", "'").split())
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else text


def listed(names: Iterable[object], limit: int = 5) -> str:
    """The first few of many names, for a message."""
    texts = [str(name) for name in names]
    more = f" and {len(texts) - limit:,} more" if len(texts) > limit else ""
    return ", ".join(texts[:limit]) + more
