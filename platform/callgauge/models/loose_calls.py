"""Finds the calls in loose files: recordings, the transcripts beside them, and logs with no recording."""

import logging
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from callgauge.features.loose_files import find_recordings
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
    inputs, usual = model.inputs, model.card.caller_channel
    paths = [paths] if isinstance(paths, str | Path) else list(paths)
    if table := next((path for path in paths if Path(path).suffix.lower() in _TABLES), None):
        raise CallgaugeError(
            f"{table} is a table. Ingest its folder, and run `callgauge predict MODEL` with no paths."
        )
    if inputs.needs_turns or any(declaration_of(name).reads_context for name in inputs.sets):
        return _with_words(paths, channel, usual)
    return {
        path: LooseFile((LooseCall(str(path.absolute()), channel, usual),)) for path in find_recordings(paths)
    }


def _with_words(
    paths: Iterable[str | Path] | str | Path, channel: int | None, usual: int | None
) -> dict[Path, LooseFile]:
    # Imported here, since a model that only listens should not wait for the readers to load.
    from callgauge.conversations.reading import SUFFIXES, name_of_recording

    files = find_recordings(paths, {*MEDIA_SUFFIXES, *SUFFIXES})
    logs = {path for path in files if path.suffix.lower() in SUFFIXES}
    recorded = {path.with_suffix("") for path in files if path not in logs}
    found = {}
    for path in files:
        try:
            if path not in logs:
                found[path] = LooseFile((LooseCall(str(path.absolute()), channel, usual, _beside(path)),))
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


def _beside(recording: Path) -> CallContext:
    from callgauge.conversations.reading import UnknownFormat, read_turns, transcript_beside
    from callgauge.text_files import read_text

    try:
        if (transcript := transcript_beside(recording)) and (turns := read_turns(transcript)):
            return CallContext(turns)
    except UnknownFormat as error:
        logger.warning("%s It is not used.", error)
    plain = recording.with_suffix(".txt")
    return CallContext((), read_text(plain, plain.name, 10).strip() or None if plain.is_file() else None)
