"""Calls that are files of their own: recordings, transcripts and voice platforms' logs."""

from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from callgauge.conversations.conversation import Conversation
from callgauge.conversations.file_names import LINES_SUFFIXES, SUFFIXES, name_of_recording
from callgauge.conversations.reading import UnknownFormat, read_labelled
from callgauge.conversations.speakers import is_diarized, with_parties
from callgauge.ingest.contents import numbered
from callgauge.ingest.locating import path_parts
from callgauge.ingest.recording_files import RecordingFiles, facts_in_path, short_names
from callgauge.ingest.settings import StudySettings
from callgauge.ingest.tables.links import without_secrets
from callgauge.ingest.tables.spelling import listed
from callgauge.languages import language_code
from callgauge.progress import Progress
from callgauge.study.detected import DIARIZED, SPEAKER_ASSUMED
from callgauge_workers.errors import CallgaugeError

_PROBLEMS_SHOWN = 20
_OWN_FACTS = ("caller", "task", "system_version", "started_at", "language")
_TURN_COLUMNS = ["call", "file", "row", "speaker", "start", "end", "transcript", "extra"]


class Told(NamedTuple):
    """A conversation, with the file that tells it and its place there."""

    file: str
    number: int
    conversation: Conversation


class Logs(NamedTuple):
    told: list[Told]
    broken: list[str]


def read_logs(folder: Path, files: list[str], notes: list[str], progress: Progress) -> Logs:
    """A file that is broken or unknown is named in the notes, and the rest are read."""
    logs, problems, unknown = Logs([], []), [], []
    files = [file for file in files if file.lower().endswith(SUFFIXES)]
    for done, file in enumerate(files, 1):
        try:
            found, faults = read_labelled(folder / file, file)
            logs.told.extend(Told(file, *each) for each in found.items())
            problems += faults
        except UnknownFormat:
            unknown.append(file)
            logs.broken.append(file)
        except CallgaugeError as error:
            problems.append(str(error))
            logs.broken.append(file)
        if len(files) > 1:
            progress("Reading logs and transcripts", done, len(files))
    notes += [f"Not read: {problem}" for problem in problems[:_PROBLEMS_SHOWN]]
    if more := problems[_PROBLEMS_SHOWN:]:
        notes.append(f"{len(more):,} more logs or transcripts cannot be read. Mend those above, to see them.")
    if unknown:
        notes.append(
            f"Not read, since they are no known log or transcript: {listed(unknown, _PROBLEMS_SHOWN)}."
        )
    return logs


class CallFiles:
    """Gathers a row for each call and file, and each call's turns from the file that tells most."""

    def __init__(self, settings: StudySettings, recordings: RecordingFiles, links: dict[str, str]) -> None:
        self._settings, self._recordings, self._links = settings, recordings, links
        self._patterns = settings.path_patterns()
        self._calls: list[dict[str, Any]] = []
        self._turns: list[tuple] = []

    @property
    def calls(self) -> pd.DataFrame:
        return pd.DataFrame(self._calls)

    @property
    def turns(self) -> pd.DataFrame:
        return numbered(
            pd.DataFrame(self._turns, columns=_TURN_COLUMNS).astype({"start": float, "end": float})
        )

    def add_conversations(
        self, told: list[Told], listed_calls: pd.DataFrame, with_turns: set[str], notes: list[str]
    ) -> None:
        """``listed_calls`` are calls.csv's. Calls ``with_turns`` in turns.csv keep those."""
        voices = listed_calls.dropna(subset="voices").set_index("call")["voices"].to_dict()
        only = set() if self._settings.call_per_recording else set(listed_calls["call"])
        of_logs = {each.conversation.id for each in told}
        guesses, strays, seen, with_turns = Counter[bool](), [], set(), set(with_turns)
        for call, key, (file, _, conversation) in sorted(self._placed(told), key=_authority):
            if (
                only
                and call not in only
                and call not in of_logs
                and not file.lower().endswith(LINES_SUFFIXES)
            ):
                strays.append(file)
            elif (call, file) not in seen:
                seen.add((call, file))
                self._add_call(call, file, key, conversation)
                if conversation.turns and call not in with_turns:
                    with_turns.add(call)
                    has_labels = bool(conversation.turns[0].speaker)
                    guesses[has_labels] += self._add_turns(call, file, conversation, voices.get(call))
        if strays:
            notes.append(f"Not read, since they are of no call in calls.csv: {listed(strays)}.")
        if guesses[True]:
            notes.append(
                f"In {_transcripts(guesses[True])}, the first of several speakers is taken as the system, "
                'and a sole speaker as the caller. If not, set voices = "caller-first" or [speakers].'
            )
        if guesses[False]:
            notes.append(
                f"In {_transcripts(guesses[False])} nobody is named, so who speaks is told from the sound. "
                'Without a recording, or with voices = "caller-only", every turn is taken as the caller\'s.'
            )

    def add_recordings(self, all_are_calls: bool) -> None:
        for key, files in self._recordings.files.items():
            if all_are_calls or (key in self._recordings.calls and facts_in_path(files[0], self._patterns)):
                self._add_call(self._recordings.call_of(key), files[0], key, Conversation())

    def _placed(self, told: list[Told]) -> list[tuple[str, str | None, Told]]:
        """With each one's call, and the key of its recording in the folder."""
        recordings, placed = self._recordings, []
        in_file = Counter(each.file for each in told)
        names = {file: name_of_recording(file) for file in in_file}
        short = short_names(names[each.file] for each in told if not each.conversation.id)
        links = Counter(_linked_file(each.conversation) for each in told)
        # Logs first, so that a transcript of a log's recording is of that log's call.
        for each in sorted(told, key=lambda each: not each.conversation.id):
            call, name = each.conversation.id, names[each.file]
            is_alone = in_file[each.file] == 1 and not each.file.lower().endswith(LINES_SUFFIXES)
            if not call and not is_alone:
                call = f"{short[name]}-{each.number}"
            link = _linked_file(each.conversation)
            folder = name[: name.rfind("/") + 1]
            paths = [call and folder + call, is_alone and name, links[link] == 1 and link and folder + link]
            if key := next(filter(None, (recordings.find(path) for path in paths if path)), None):
                call = recordings.calls.setdefault(key, call or recordings.call_of(key))
            placed.append((call or short[name], key, each))
        return placed

    def _add_call(self, call: str, file: str, key: str | None, conversation: Conversation) -> None:
        row = {name: getattr(conversation, name) for name in _OWN_FACTS}
        extra = {"end_reason": conversation.end_reason} if conversation.end_reason else {}
        for column, value in facts_in_path(file, self._patterns).items():
            if column in ("caller_id", "task", "system_version", "language"):
                row[column.removesuffix("_id")] = language_code(value) if column == "language" else value
            else:
                extra[column] = value
        if key:
            row |= zip(("recording_name", "video_name"), self._recordings.files[key], strict=False)
        elif conversation.recording:
            row["recording_name"] = without_secrets(conversation.recording, self._links)
        row["named_after_file"] = not conversation.id and (not key or call == self._recordings.own_names[key])
        self._calls.append(row | {"call": call, "file": file, "extra": extra or None, "trusted": False})

    def _add_turns(self, call: str, file: str, conversation: Conversation, voices: str | None) -> bool:
        """Returns whether who is who had to be guessed."""
        settled, guessed = with_parties(
            conversation, self._settings.speakers, voices or self._settings.voices
        )
        extra = {SPEAKER_ASSUMED: True} if guessed and not conversation.turns[0].speaker else None
        extra = {DIARIZED: True} if is_diarized(conversation) else extra
        self._turns += [
            (call, file, row, turn.speaker, turn.start, turn.end, turn.transcript, extra)
            for row, turn in enumerate(settled.turns, 1)
        ]
        return guessed


def _linked_file(conversation: Conversation) -> str:
    """The name, without its extension, under which its recording would be downloaded."""
    return path_parts(conversation.recording or "")[-1].rpartition(".")[0]


def _authority(placed: tuple[str, str | None, Told]) -> tuple[bool, bool, int, int, int]:
    """Logs, then transcripts with labels. Of a call's logs the fullest, and of a file's webhooks the last."""
    file, number, conversation = placed[2]
    labelled = any(turn.speaker for turn in conversation.turns)
    kind = next(at for at, suffix in enumerate(SUFFIXES) if file.lower().endswith(suffix))
    if conversation.id:
        return False, False, -len(conversation.turns), not conversation.end_reason, -number
    return True, not labelled, kind, 0, 0


def _transcripts(count: int) -> str:
    return f"{count:,} transcript{'s' * (count != 1)}"
