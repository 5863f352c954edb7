"""Languages, by their ISO 639-1 codes."""

import re
from functools import lru_cache


@lru_cache(maxsize=1000)
def language_code(language: str) -> str | None:
    """``de`` for ``de``, ``de-AT``, ``deu`` or ``German``. None for what names no such language."""
    # Its tables take a while to load, and most studies name no language.
    from iso639 import Lang, is_language

    word = re.split(r"\s*[-_(]", language.strip())[0]
    spelling = word.lower() if len(word) <= 3 else word.title()
    return (Lang(spelling).pt1 or None) if is_language(spelling) else None
