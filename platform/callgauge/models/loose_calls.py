"""Finds the calls in loose files: recordings, the transcripts beside them, and logs with no recording."""

import logging
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from callgauge.conversations.file_names import SUFFIXES, name_of_recording
from callgauge.features.loose_files import find_recordings, words_beside
from callgauge_workers.errors import CallgaugeError
from callgauge_workers.extractors.contract import CallContext
from callgauge_workers.live.opening import LooseCall
from callgauge_workers.media.suffixes import MEDIA_SUFFIXES
from callgauge_workers.models.context import declaration_of
from callgauge_workers.models.model import Model

logger = logging.getLogger("callgauge")

_TABLES = (".csv", ".tsv", ".xlsx")


class LooseFile(NamedTuple):
    calls: tuple[LooseCall, ...]
    names: tuple[str | None, ...] = (None,)
    """What a log calls each."""


def find_calls(
    paths: Iterable[str | Path] | str | Path, model: Model, channel: int | None
) -> dict[Path, LooseFile]:
    """A warning names each file whose words cannot be read."""
    inputs, card = model.inputs, model.card
    bare = LooseCall(None, channel, card.caller_channel, finds_channel=card.finds_channel)
    paths = [paths] if isinstance(paths, str | Path) else list(paths)
    if table := next((path for path in paths if Path(path).suffix.lower() in _TABLES), None):
        raise CallgaugeError(
            f"{table} is a table. Ingest its folder, and run `callgauge predict MODEL` with no paths."
        )
    if inputs.needs_turns or any(declaration_of(name).reads_context for name in inputs.sets):
        return _with_words(paths, bare)
    found = {}
    for path in find_recordings(paths):
        # A transcript shows where the caller is, but a model that only listens can do without it.
        try:
            found[path] = _recorded(path, bare, unknown_at=logging.DEBUG)
        except CallgaugeError as error:
            logger.warning("%s is scored without its transcript: %s", path, error)
            found[path] = LooseFile((bare._replace(path=str(path.absolute())),))
    return found


def _with_words(paths: Iterable[str | Path] | str | Path, bare: LooseCall) -> dict[Path, LooseFile]:
    files = find_recordings(paths, {*MEDIA_SUFFIXES, *SUFFIXES})
    logs = {path for path in files if path.suffix.lower() in SUFFIXES}
    recorded = {path.with_suffix("") for path in files if path not in logs}
    found = {}
    for path in files:
        try:
            if path not in logs:
                found[path] = _recorded(path, bare)
            elif path.with_name(name_of_recording(path.name)) not in recorded:
                found[path] = _logged(path)
        except CallgaugeError as error:
            logger.warning("%s was not scored: %s", path, error)
    return found


def _logged(path: Path) -> LooseFile:
    from callgauge.conversations.reading import read_labelled
    from callgauge.conversations.speakers import with_parties

    conversations, problems = read_labelled(path, path.name)
    for problem in problems:
        logger.warning(problem)
    turns = (with_parties(each, {}, None)[0].turns for each in conversations.values())
    names = (
        each.id or (str(number) if len(conversations) > 1 else None) for number, each in conversations.items()
    )
    return LooseFile(tuple(LooseCall(None, context=CallContext(each)) for each in turns), tuple(names))


def _recorded(recording: Path, bare: LooseCall, unknown_at: int = logging.WARNING) -> LooseFile:
    """With what a transcript beside it says. Any other JSON beside it is logged at ``unknown_at``."""
    call = bare._replace(path=str(recording.absolute()))
    context, assumed = words_beside(recording, unknown_at)
    return LooseFile((call._replace(context=context, speakers_assumed=assumed),))
