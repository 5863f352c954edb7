"""From a file to the conversations in it."""

import json
import os
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from callgauge.conversations.conversation import Conversation
from callgauge.conversations.file_names import LINES_SUFFIXES
from callgauge.conversations.formats import FORMATS
from callgauge.conversations.speakers import with_parties
from callgauge.conversations.subtitles import read_subtitles
from callgauge.text_files import read_text
from callgauge_workers.errors import CallgaugeError
from callgauge_workers.spans import Turn

MAX_MEGABYTES = 500

# Under these keys, the platforms' APIs list calls.
_LISTS = ("calls", "items", "results", "conversations", "data")
# What a format's code raises when a log is not as its schema says.
_MISFITS = (LookupError, TypeError, ValueError, AttributeError, OverflowError, RecursionError)


class UnknownFormat(CallgaugeError):
    """Valid JSON, but no log or transcript that is known here."""


def read_conversations(
    path: str | os.PathLike[str], *, speakers: Mapping[str, str] | None = None, voices: str | None = None
) -> list[Conversation]:
    """The calls in a transcript or log, each turn the ``caller``'s or the ``system``'s.

    ``speakers`` and ``voices`` say who is who in a transcript, as in study.toml.
    """
    return [with_parties(each, speakers or {}, voices)[0] for each in _read_whole(path)]


def read_turns(path: str | os.PathLike[str]) -> tuple[Turn, ...]:
    """The turns of the one call in a transcript or log."""
    return with_parties(read_one_call(path), {}, None)[0].turns


def read_one_call(path: str | os.PathLike[str]) -> Conversation:
    """The one call in a transcript or log, with its own speaker labels."""
    conversations = _read_whole(path)
    if len(conversations) != 1:
        raise CallgaugeError(f"{path} holds {len(conversations):,} calls, and not one. Ingest it as a study.")
    return conversations[0]


def _read_whole(path: str | os.PathLike[str]) -> list[Conversation]:
    found, problems = read_labelled(Path(path), os.fspath(path))
    if problems:
        raise CallgaugeError(problems[0])
    return list(found.values())


def read_labelled(path: Path, name: str) -> tuple[dict[int, Conversation], list[str]]:
    """The conversations by their place in the file, with its own speaker labels, and what could not be read.

    Raises ``CallgaugeError`` if nothing could.
    """
    try:
        text, suffix = read_text(path, name, MAX_MEGABYTES), path.suffix.lower()
    except OSError as error:
        raise CallgaugeError(f"{name} cannot be read: {error.strerror}.") from None
    found, problems, unknown = {}, [], []
    try:
        if suffix in (".vtt", ".srt"):
            return {1: read_subtitles(text, suffix[1:])}, []
        unit, logs = _split(text, by_line=suffix in LINES_SUFFIXES)
    except _MISFITS as error:
        raise CallgaugeError(f"{name}: {_explained(error)}. Export it again.") from None
    for number, log in logs:
        place = f"{name}, {unit} {number}" if len(logs) > 1 else name
        try:
            if conversation := _conversation(json.loads(log) if unit == "line" else log):
                found[number] = conversation
            else:
                unknown.append(place)
        except _MISFITS as error:
            problems.append(f"{place}: {_explained(error)}. Export it again.")
    if not found and not problems:
        formats = ", ".join(FORMATS.names())
        raise UnknownFormat(f"{name} holds no call in a known format ({formats}).")
    if not found:
        raise CallgaugeError(problems[0])
    return found, problems + [f"{place} is no call in a known format." for place in unknown]


def _split(text: str, *, by_line: bool) -> tuple[str, list[tuple[int, Any]]]:
    """The file's numbered logs: each ``call`` of one JSON document, or each ``line``, still as text."""
    try:
        return "call", list(enumerate(_logs(json.loads(text)), 1))
    except json.JSONDecodeError:
        if not (by_line or _has_a_whole_first_line(text)):
            raise
    # Not splitlines, which also breaks at characters that JSON allows within a text.
    return "line", [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]


def _has_a_whole_first_line(text: str) -> bool:
    """Whether a JSON document ends on the line where it starts."""
    try:
        json.JSONDecoder().raw_decode(text.lstrip().partition("\n")[0])
    except json.JSONDecodeError:
        return False
    return True


def _logs(document: Any) -> list[Any]:
    if isinstance(document, dict):
        return next((document[key] for key in _LISTS if isinstance(document.get(key), list)), [document])
    return document if isinstance(document, list) and not _are_messages(document) else [document]


def _are_messages(log: Any) -> bool:
    return isinstance(log, list) and all(isinstance(each, dict) and "role" in each for each in log)


@cache
def _readers() -> list[Callable[[dict[str, Any]], Conversation | None]]:
    return [FORMATS[name] for name in FORMATS.names()]


def _conversation(log: Any) -> Conversation | None:
    log = {"messages": log} if _are_messages(log) else log
    return next(filter(None, (read(log) for read in _readers())), None) if isinstance(log, dict) else None


def _explained(error: Exception) -> str:
    """Without the log's own text, which is personal."""
    if isinstance(error, json.JSONDecodeError):
        return f"it is not valid JSON at character {error.pos + 1:,}"
    if isinstance(error, ValidationError):
        fault = error.errors()[0]
        field = "turns" if isinstance(fault["loc"][0], int) else fault["loc"][0]
        why = fault["ctx"]["error"] if fault["type"] == "value_error" else fault["msg"]
        return f"its {field} cannot be used ({why})"
    if isinstance(error, KeyError):
        return f"an entry lacks {error}"
    return str(error) if type(error) is ValueError else "it is not laid out as its format says"
