"""Finds the calls in loose files: recordings, the transcripts beside them, and logs with no recording."""

import logging
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from callgauge.conversations.file_names import SUFFIXES, name_of_recording
from callgauge.features.loose_files import find_recordings
from callgauge.features.loose_words import WordReader, Words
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
    bare = LooseCall(
        None,
        channel,
        card.caller_channel,
        finds_channel=card.finds_channel,
        voices=card.voices,
        usual_opener="caller" if card.caller_opens else None,
    )
    words = WordReader(card.speakers, card.voices)
    paths = [paths] if isinstance(paths, str | Path) else list(paths)
    if table := next((path for path in paths if Path(path).suffix.lower() in _TABLES), None):
        raise CallgaugeError(
            f"{table} is a table. Ingest its folder, and run `callgauge predict MODEL` with no paths."
        )
    if inputs.needs_turns or any(declaration_of(name).reads_context for name in inputs.sets):
        return _with_words(paths, bare, words)
    found = {}
    for path in find_recordings(paths):
        # A transcript shows where the caller is, but a model that only listens can do without it.
        try:
            found[path] = _recorded(path, bare, words, unknown_at=logging.DEBUG)
        except CallgaugeError as error:
            logger.warning("%s is scored without its transcript: %s", path, error)
            found[path] = LooseFile((bare._replace(path=str(path.absolute())),))
    return found


def _with_words(
    paths: Iterable[str | Path] | str | Path, bare: LooseCall, words: WordReader
) -> dict[Path, LooseFile]:
    files = find_recordings(paths, {*MEDIA_SUFFIXES, *SUFFIXES})
    logs = {path for path in files if path.suffix.lower() in SUFFIXES}
    recorded = {path.with_suffix("") for path in files if path not in logs}
    found = {}
    for path in files:
        try:
            if path not in logs:
                found[path] = _recorded(path, bare, words)
            elif path.with_name(name_of_recording(path.name)) not in recorded:
                found[path] = _logged(path, words)
        except CallgaugeError as error:
            logger.warning("%s was not scored: %s", path, error)
    return _paired(found)


def _paired(found: dict[Path, LooseFile]) -> dict[Path, LooseFile]:
    """A recording without words takes those of the one log or transcript elsewhere that has its name."""
    unread, unheard = defaultdict(list), defaultdict(list)
    for path, file in found.items():
        for at, (call, name) in enumerate(zip(*file, strict=True)):
            if call.path is None:
                own = name_of_recording(path.name) if len(file.calls) == 1 else None
                for key in {each.casefold() for each in (name, own) if each}:
                    unheard[key].append((path, at))
            elif call.context == CallContext():
                unread[path.stem.casefold()].append(path)
    taken = set()
    for key, (recording, *namesakes) in unread.items():
        if not namesakes and len(unheard[key]) == 1 and unheard[key][0] not in taken:
            log, at = unheard[key][0]
            taken.add((log, at))
            said, name = found[log].calls[at], found[log].names[at]
            words = {field: getattr(said, field) for field in Words._fields}
            found[recording] = LooseFile((found[recording].calls[0]._replace(**words),), (name,))
    left = {
        path: [each for at, each in enumerate(zip(*file, strict=True)) if (path, at) not in taken]
        for path, file in found.items()
    }
    return {path: LooseFile(*zip(*calls, strict=True)) for path, calls in left.items() if calls}


def _logged(path: Path, words: WordReader) -> LooseFile:
    from callgauge.conversations.reading import read_labelled

    conversations, problems = read_labelled(path, path.name)
    for problem in problems:
        logger.warning(problem)
    calls = (LooseCall(None, **words.of(each)._asdict()) for each in conversations.values())
    names = (
        each.id or (str(number) if len(conversations) > 1 else None) for number, each in conversations.items()
    )
    return LooseFile(tuple(calls), tuple(names))


def _recorded(
    recording: Path, bare: LooseCall, words: WordReader, unknown_at: int = logging.WARNING
) -> LooseFile:
    """With what a transcript beside it says. Any other JSON beside it is logged at ``unknown_at``."""
    said = words.beside(recording, unknown_at)
    return LooseFile((bare._replace(path=str(recording.absolute()), **said._asdict()),))
