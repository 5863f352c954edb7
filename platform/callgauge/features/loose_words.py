"""Reads the turns and words of files that are in no study, by the rules of an ingest.

The readers take a tenth of a second to import, so that waits until there is something to read.
"""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from callgauge.conversations.file_names import FilesBeside
from callgauge_workers.errors import CallgaugeError
from callgauge_workers.extractors.contract import CallContext

if TYPE_CHECKING:
    from callgauge.conversations.conversation import Conversation

logger = logging.getLogger("callgauge")


class Words(NamedTuple):
    context: CallContext
    speakers_assumed: bool = False
    """Whether it has turns that name no speakers."""
    roles_guessed: bool = False
    """Whether it names several speakers, and nothing shows which is the system."""


@dataclass(frozen=True)
class WordReader:
    """``speakers`` and ``voices`` are as in a model's card."""

    speakers: Mapping[str, str] = field(default_factory=dict)
    voices: str | None = None
    _files: FilesBeside = field(default_factory=FilesBeside)

    def of(self, labelled: "Conversation") -> Words:
        from callgauge.conversations.speakers import label_digest, with_parties

        labels = {turn.speaker for turn in labelled.turns}
        known = {label: party for label in labels if (party := self.speakers.get(label_digest(label)))}
        settled, guessed = with_parties(labelled, known, self.voices)
        return Words(CallContext(settled.turns), guessed and not any(labels), guessed and len(labels) > 1)

    def beside(self, recording: Path, unknown_at: int = logging.WARNING) -> Words:
        """From a transcript beside a recording. Any other JSON beside it is logged at ``unknown_at``."""
        if found := self._transcripts(recording, unknown_at):
            return self.of(max(found, key=lambda each: any(turn.speaker for turn in each.turns)))
        if not (plain := self._files.plain_text(recording)):
            return Words(CallContext())
        from callgauge.text_files import read_text

        return Words(CallContext((), read_text(plain, plain.name, 10).strip() or None))

    def _transcripts(self, recording: Path, unknown_at: int) -> list["Conversation"]:
        """Those that have turns. A broken one is an error only if no other serves."""
        found, errors = [], []
        for path in self._files.transcripts(recording):
            from callgauge.conversations.reading import UnknownFormat, read_one_call

            try:
                if (labelled := read_one_call(path)).turns:
                    found.append(labelled)
            except UnknownFormat as error:
                logger.log(unknown_at, "%s It is not used.", error)
            except CallgaugeError as error:
                errors.append(error)
        if errors and not found:
            raise errors[0]
        for each in errors:
            logger.warning("%s Another transcript is used.", each)
        return found
