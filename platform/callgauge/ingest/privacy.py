"""Columns that say where a person is or how to reach them, which are never stored."""

import re

import pandas as pd

from callgauge.ingest.tables.spelling import words_of

_PERSONAL_NAME = re.compile(
    r"\b(ip(v[46])?|ip ?addr\w*|e ?mail\w*|mail|lat|lon|lng|latitude|longitude|geo|geo ?ip|gps|coordinates"
    r"|(geo)?location|address|city|zip|zip ?code|post(al)? ?code|recipient)\b"
)
_ADDRESS = (
    r"[^@\s]+@[^@\s]+\.[a-zA-Z]{2,}|(\d{1,3}\.){3}\d{1,3}"
    r"|([0-9a-fA-F]{1,4}:){7}[0-9a-fA-F]{1,4}|[0-9a-fA-F:]*[0-9a-fA-F]::[0-9a-fA-F:]*"
)
_PHONE_NAME = re.compile(r"\b((tele|cell)?phone|tel|mobile|(from|to|external) number|ani)\b")


def is_phone_number(cells: pd.Series) -> bool:
    """By the column's name and its cells together, since a "phone" may as well be a make of one."""
    named = _PHONE_NAME.search(words_of(str(cells.name)))
    return bool(named and cells.str.fullmatch(r"\+?[\d ()./-]{7,}").any())


def is_personal(cells: pd.Series) -> bool:
    """By the column's name, or because a cell of it is an e-mail or IP address."""
    return bool(_PERSONAL_NAME.search(words_of(str(cells.name))) or cells.str.fullmatch(_ADDRESS).any())
