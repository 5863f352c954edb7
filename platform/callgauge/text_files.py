"""The text of a file that a user saved."""

import unicodedata
from pathlib import Path

from bs4 import UnicodeDammit

from callgauge_workers.errors import CallgaugeError

MAX_TEXT_MEGABYTES = 2000

# Tried in this order, after the one that a byte order mark names.
_ENCODINGS = ["utf-8", "windows-1252"]


def read_text(path: Path, name: str, megabytes: int = MAX_TEXT_MEGABYTES) -> str:
    """The file as plain text. ``name`` is what messages call it."""
    refuse_large(path, name, megabytes)
    if not (content := path.read_bytes()):
        return ""
    decoded = UnicodeDammit(content, user_encodings=_ENCODINGS)
    if decoded.original_encoding not in (*_ENCODINGS, "utf-16le", "utf-16be"):
        raise CallgaugeError(f"{name} cannot be read as text. Save it as UTF-8.")
    return plain_text(decoded.unicode_markup or "")


def refuse_large(path: Path, name: str, megabytes: int) -> None:
    if path.stat().st_size > megabytes * 10**6:
        raise CallgaugeError(f"{name} is larger than {megabytes} MB. Split it into several files.")


def plain_text(text: str) -> str:
    """Text that looks the same is the same: no invisible marks, one kind of space, one kind of accent."""
    for unseen in "\0\ufeff\u200b":
        text = text.replace(unseen, "")
    return unicodedata.normalize("NFC", text.replace("\u00a0", " "))
