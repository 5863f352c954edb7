"""Reads a whole study folder, without touching the home."""

from pathlib import Path

import pandas as pd

from callgauge.ingest.advice import advice, folder_named
from callgauge.ingest.coding import codes, is_date
from callgauge.ingest.contents import (
    ASSIGNMENTS,
    ATTENTION_CHECKS,
    CALLS,
    CHECKS,
    COMMENTS,
    RATINGS,
    TURNS,
    Contents,
    stacked,
)
from callgauge.ingest.files import (
    batch_name,
    is_recognisers_table,
    list_files,
    matching_files,
    matching_tables,
    own_table,
)
from callgauge.ingest.recording_files import RecordingFiles
from callgauge.ingest.settings import BatchSettings, StudySettings, parse_settings
from callgauge.ingest.sources import own_tables
from callgauge.ingest.sources.answers import with_answers_as_columns
from callgauge.ingest.sources.assignments import USUAL_NAMES
from callgauge.ingest.sources.batches import expected_columns, read_batch
from callgauge.ingest.sources.call_files import CallFiles, read_logs
from callgauge.ingest.sources.participants import read_participants
from callgauge.ingest.sources.ratings_table import RATING_COLUMNS, Answers, read_ratings
from callgauge.ingest.sources.stretches import with_speakers
from callgauge.ingest.tables.records import TABLES
from callgauge.ingest.tables.spelling import listed, matching_names, name_key
from callgauge.ingest.tables.table import Table, read_table
from callgauge.ingest.versions import Versions
from callgauge.progress import Progress
from callgauge.text_files import read_text
from callgauge_workers.errors import CallgaugeError

SETTINGS_FILE = "study.toml"


def read_settings(path: Path) -> tuple[Path, StudySettings]:
    """A folder's settings file, and what it says. ``path`` is the folder, or that file."""
    settings_file = path if path.suffix == ".toml" and not path.is_dir() else path / SETTINGS_FILE
    folder = settings_file.parent
    if not folder.is_dir():
        raise CallgaugeError(f"{path} is not a folder. Give the study's folder, which holds {SETTINGS_FILE}.")
    if not settings_file.is_file():
        raise CallgaugeError(
            f"{folder} has no {settings_file.name}. Draft one with `callgauge init {folder}`."
        )
    return settings_file, parse_settings(read_text(settings_file, settings_file.name), settings_file.name)


def read_tables(folder: Path, settings: StudySettings, progress: Progress) -> Contents:
    reader = _Reader(folder, settings)
    notes, links = reader.notes, reader.links
    call_tables = reader.own("calls", list(own_tables.CALL_COLUMNS))
    turn_tables = reader.own("turns", list(own_tables.TURN_COLUMNS))
    rating_tables = reader.own("ratings", [*RATING_COLUMNS, *settings.rubrics])
    settings = _with_attributes_spelled_out(settings, call_tables + turn_tables)
    logs = read_logs(folder, matching_files(reader.files, settings.logs), notes, progress)
    reader.note_unread(has_calls=bool(logs.told or settings.call_per_recording))

    answers = [read_ratings(table, settings, notes) for table in rating_tables] + reader.batches(progress)
    listed_calls = stacked([own_tables.read_calls(table, settings, notes) for table in call_tables], CALLS)
    versions = Versions(listed_calls, [each.claims for each in answers], notes)
    listed_calls, answers = versions.in_calls(listed_calls), list(map(versions.in_answers, answers))
    turns = stacked(
        [own_tables.read_turns(versions.in_turns(each), settings, notes) for each in turn_tables], TURNS
    )
    claims = stacked([each.claims for each in answers], CALLS | {"assignment": "str"})
    ratings = stacked([each.ratings for each in answers], RATINGS)
    _note_dates(ratings, settings, notes)

    all_are_calls = settings.call_per_recording
    if all_are_calls is None:
        all_are_calls = not (reader.used or settings.recordings)
    wanted = bool(all_are_calls or logs.told or settings.paths)
    recordings = RecordingFiles(
        reader.files, _recording_names(listed_calls, claims, turns, ratings) if wanted else {}
    )
    call_files = CallFiles(settings, recordings, links)
    call_files.add_conversations(logs.told, listed_calls, set(turns["call"].unique()), notes)
    call_files.add_recordings(all_are_calls)
    calls, turns = stacked([listed_calls, call_files.calls], CALLS), stacked([turns, call_files.turns], TURNS)

    tables = [table.name for table in call_tables + turn_tables + rating_tables]
    contents = Contents(
        folder,
        settings,
        calls=calls,
        claims=claims,
        turns=turns,
        assignments=stacked([each.assignments for each in answers], ASSIGNMENTS),
        ratings=with_speakers(ratings, turns),
        checks=stacked([each.checks for each in answers], CHECKS),
        attention_checks=stacked([each.attention_checks for each in answers], ATTENTION_CHECKS),
        comments=stacked([each.comments for each in answers], COMMENTS),
        files=list(dict.fromkeys([*tables, *(file for _, file in reader.batch_files), *calls["file"]])),
        broken=logs.broken,
        links=links,
        notes=notes,
    )
    versions.note_unversioned(contents, notes)
    _note_namesakes(contents, notes)
    return contents


class _Reader:
    """Reads the folder's tables, and keeps track of those that nothing reads."""

    def __init__(self, folder: Path, settings: StudySettings) -> None:
        self._folder, self._settings = folder, settings
        self.files = list_files(folder)
        self.notes: list[str] = []
        self.links: dict[str, str] = {}
        self.batch_files = [(batch, file) for batch in settings.batches for file in self._files_of(batch)]
        self.used = {file for _, file in self.batch_files}
        self.used |= {
            file for batch in settings.batches for file in matching_tables(self.files, batch.participants)
        }

    def own(self, kind: str, columns: list[str]) -> list[Table]:
        """The table of calls, turns or ratings, if there is one."""
        if not (file := own_table([file for file in self.files if file not in self.used], kind)):
            return []
        self.used.add(file)
        return [read_table(self._folder / file, file, columns).without_secrets(self.links)]

    def batches(self, progress: Progress) -> list[Answers]:
        batches = []
        for done, (batch, file) in enumerate(self.batch_files, 1):
            names = matching_tables(self.files, batch.participants)
            exports = [read_table(self._folder / name, name, USUAL_NAMES) for name in names]
            participants = read_participants(exports, batch, self._settings) if exports else None
            table = read_table(self._folder / file, file, expected_columns(batch))
            table = with_answers_as_columns(table.without_footer(self.notes)).without_secrets(self.links)
            batches.append(
                read_batch(table, batch_name(file), batch, self._settings, participants, self.notes)
            )
            if len(self.batch_files) > 1:
                progress("Reading batches", done, len(self.batch_files))
        return batches

    def note_unread(self, *, has_calls: bool) -> None:
        tables = [file for file in self.files if file.lower().endswith(TABLES) and "/" not in file]
        everything = set(self.files)
        unread = [
            file for file in tables if file not in self.used and not is_recognisers_table(file, everything)
        ]
        if unread:
            self.notes.append(
                advice(
                    f"Not read, since no [[batches]] in {SETTINGS_FILE} names them",
                    page="Not read, since the mapping does not name them",
                )
                + f": {listed(unread)}."
            )
        if not (self.used or has_calls) and (unread or self._settings.batches):
            raise CallgaugeError(
                " ".join([f"{folder_named(self._folder)} holds no table to load.", *self.notes])
            )

    def _files_of(self, batch: BatchSettings) -> list[str]:
        participants = matching_tables(self.files, batch.participants)
        if batch.participants and not participants:
            raise CallgaugeError(
                f"{SETTINGS_FILE}: no table in the folder matches participants = {batch.participants}."
            )
        matching = [file for file in matching_tables(self.files, batch.files) if file not in participants]
        if not matching:
            self.notes.append(
                f"No table in the folder matches files = {listed(map(repr, batch.files))} of {SETTINGS_FILE}."
            )
        return matching


def _recording_names(*frames: pd.DataFrame) -> dict[str, str]:
    """The call of each name that may mean a recording: one that a table gives it, or else its id."""
    rows = pd.concat([frame.reindex(columns=["call", "recording_name", "video_name"]) for frame in frames])
    described = rows.astype("str").groupby("call", sort=False).first()
    recordings = described["recording_name"].fillna(described.index.to_series())
    return {
        name: str(call)
        for names in (described["video_name"].dropna(), recordings)
        for call, name in names.items()
    }


def _note_namesakes(contents: Contents, notes: list[str]) -> None:
    """A table's c1 is neither v1/c1 nor v2/c1."""
    calls = contents.calls
    whole = calls.loc[calls["named_after_file"].fillna(False), "call"].sort_values()
    last = whole.str.replace(r".*/", "", regex=True)
    if len(whole) and (unclear := last.isin(contents.call_names()) & ~last.isin(whole)).any():
        notes.append(
            f"Some rows do not say which of several files they mean, and make a call of their own: "
            f"{listed(last[unclear].unique())}. Give them an id such as {whole[unclear].iloc[0]}."
        )


def _note_dates(ratings: pd.DataFrame, settings: StudySettings, notes: list[str]) -> None:
    suspects = ratings[
        ratings["value"].isin([each for each in ratings["value"].dropna().unique() if is_date(each)])
    ]
    for (file, rubric), rows in suspects.groupby(["file", "rubric"], sort=False):
        if len(dates := rows[codes(rows["value"], settings.rubrics[str(rubric)]).isna()]):
            notes.append(
                f"{file}, row {dates['row'].iloc[0]}: {dates['value'].iloc[0]!r} is a date, which a "
                f"spreadsheet makes of an answer such as 4/5. {len(dates):,} such answers to {rubric} do not "
                "count: use the original file, or type them again as plain numbers."
            )


def _with_attributes_spelled_out(settings: StudySettings, tables: list[Table]) -> StudySettings:
    """Each pattern, such as ``egemaps_*``, gives way to the further columns that it matches."""
    columns = {name_key(name): name for table in tables for name in table.cells}
    own = set(map(name_key, [*own_tables.CALL_COLUMNS, *own_tables.TURN_COLUMNS]))
    further = [name for key, name in columns.items() if key not in own]
    found = {
        wanted: [wanted] if name_key(wanted) in columns else matching_names(further, [wanted])
        for wanted in settings.attributes
    }
    if not (tables and found):
        return settings
    if missing := [wanted for wanted, names in found.items() if not names]:
        raise CallgaugeError(
            f"{SETTINGS_FILE}: attributes names {listed(missing)}, but there is no such column in "
            f"{' or '.join(table.name for table in tables)}. Add the column, or correct the name."
        )
    spelled_out = {name_key(name): name for names in found.values() for name in names}
    return settings.model_copy(update={"attributes": list(spelled_out.values())})
