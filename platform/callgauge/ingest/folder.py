"""Reads a whole study folder, without touching the home."""

import os
import re
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

import pandas as pd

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
from callgauge.ingest.settings import BatchSettings, StudySettings, parse_settings
from callgauge.ingest.sources import own_tables
from callgauge.ingest.sources.assignments import COUNTING, USUAL_NAMES, latest_last, read_participants
from callgauge.ingest.sources.batches import Batch, expected_columns, read_batch
from callgauge.ingest.tables.records import TABLES
from callgauge.ingest.tables.spelling import answer_key, listed, matching_names, name_key
from callgauge.ingest.tables.table import Table, read_table
from callgauge.progress import Progress
from callgauge.text_files import read_text
from callgauge_workers.errors import CallgaugeError

SETTINGS_FILE = "study.toml"

_COPY_NUMBER = re.compile(r" ?\((\d+)\)$")


def list_files(folder: Path) -> list[str]:
    """Paths from the folder down, without hidden files, lock files and callgauge's own homes."""
    paths, visited = [], set()
    for parent, folders, files in os.walk(folder, followlinks=True):
        real = Path(parent).resolve()
        if real in visited or (Path(parent) != folder and "callgauge.db" in files):
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        base = Path(parent).relative_to(folder).as_posix()
        paths += [f"{base}/{name}".removeprefix("./") for name in files if not name.startswith((".", "~$"))]
    return sorted(paths)


def batch_name(path: str) -> str:
    """A browser's second download, ``Batch_1 (1).csv``, is the same batch as ``Batch_1.csv``."""
    return _COPY_NUMBER.sub("", str(PurePosixPath(path).with_suffix("")))


def own_table(files: list[str], kind: str) -> str | None:
    """The folder's calls, turns or ratings table, whichever way it was saved."""
    paths = [path for path in files if path.lower() in [kind + suffix for suffix in TABLES]]
    if len(paths) > 1:
        raise CallgaugeError(f"The folder holds both {' and '.join(paths)}. Keep the one that is current.")
    return paths[0] if paths else None


def read_folder(path: Path, progress: Progress) -> Contents:
    """``path`` is the folder, or its settings file."""
    settings_file = path if path.suffix == ".toml" and not path.is_dir() else path / SETTINGS_FILE
    folder = settings_file.parent
    if not folder.is_dir():
        raise CallgaugeError(f"{path} is not a folder. Give the study's folder, which holds {SETTINGS_FILE}.")
    if not settings_file.is_file():
        raise CallgaugeError(
            f"{folder} has no {settings_file.name}. Draft one with `callgauge init {folder}`."
        )
    settings = parse_settings(read_text(settings_file, settings_file.name), settings_file.name)
    return read_tables(folder, settings, progress)


def read_tables(folder: Path, settings: StudySettings, progress: Progress) -> Contents:
    files = list_files(folder)
    notes: list[str] = []
    batch_files = [(batch, file) for batch in settings.batches for file in _matching(files, batch, notes)]
    used = {file for _, file in batch_files}
    used |= {file for batch in settings.batches for file in _glob(files, batch.participants)}

    def own(kind: str, columns: list[str]) -> list[Table]:
        file = own_table([file for file in files if file not in used], kind)
        return [read_table(folder / file, file, columns)] if file else []

    calls = own("calls", list(own_tables.CALL_COLUMNS))
    turns = own("turns", list(own_tables.TURN_COLUMNS))
    ratings = own("ratings", [*own_tables.RATING_COLUMNS, *settings.rubrics])
    settings = _with_attributes_spelled_out(settings, calls + turns)
    used |= {table.name for table in calls + turns + ratings}
    unread = [
        file for file in files if file.lower().endswith(TABLES) and "/" not in file and file not in used
    ]
    if unread:
        notes.append(f"Not read, since no [[batches]] in {SETTINGS_FILE} names them: {listed(unread)}.")
    if not used and (unread or settings.batches):
        raise CallgaugeError(" ".join([f"{folder} holds no table to load.", *notes]))
    batches = []
    for done, (batch, file) in enumerate(batch_files, 1):
        batches.append(_read_batch_file(folder, files, file, batch, settings, notes))
        if len(batch_files) > 1:
            progress("Reading batches", done, len(batch_files))
    given = [own_tables.read_ratings(table, settings, notes) for table in ratings]
    assignments = _one_of_each_assignment(stacked([batch.assignments for batch in batches], ASSIGNMENTS))
    claims = stacked([batch.claims for batch in batches], CALLS | {"assignment": "str"})
    contents = Contents(
        folder,
        settings,
        calls=stacked([own_tables.read_calls(table, settings, notes) for table in calls], CALLS),
        call_columns=[
            ours for table in calls for name, ours in own_tables.CALL_COLUMNS.items() if table.find(name)
        ],
        claims=_most_credible_first(claims, assignments, notes),
        turns=stacked([own_tables.read_turns(table, settings, notes) for table in turns], TURNS),
        assignments=assignments,
        ratings=_one_of_each_rating(stacked([*given, *(batch.ratings for batch in batches)], RATINGS), notes),
        checks=stacked([check for batch in batches for check in batch.checks], CHECKS),
        attention_checks=stacked([], ATTENTION_CHECKS),
        comments=stacked([], COMMENTS),
        files=[*(table.name for table in calls + turns + ratings), *(file for _, file in batch_files)],
        notes=notes,
    )
    return contents


def _glob(files: list[str], patterns: list[str]) -> list[str]:
    """Later downloads come later, so that theirs is the last word."""

    def matches(file: str, pattern: str) -> bool:
        pattern = pattern.replace("\\", "/").removeprefix("./").lower()
        deep_enough = "**" in pattern or file.count("/") == pattern.count("/")
        return file == pattern or (deep_enough and fnmatchcase(file, pattern.replace("**/", "*")))

    def download_order(file: str) -> tuple[str, int]:
        copy = _COPY_NUMBER.search(PurePosixPath(file).stem)
        return batch_name(file), int(copy[1]) if copy else 0

    tables = [file for file in files if file.lower().endswith((*TABLES, ".txt"))]
    return sorted(
        (file for file in tables if any(matches(file.lower(), one) for one in patterns)), key=download_order
    )


def _matching(files: list[str], batch: BatchSettings, notes: list[str]) -> list[str]:
    participants = _glob(files, batch.participants)
    if batch.participants and not participants:
        raise CallgaugeError(
            f"{SETTINGS_FILE}: no table in the folder matches participants = {batch.participants}."
        )
    matching = [file for file in _glob(files, batch.files) if file not in participants]
    if not matching:
        notes.append(
            f"No table in the folder matches files = {listed(map(repr, batch.files))} of {SETTINGS_FILE}."
        )
    return matching


def _read_batch_file(
    folder: Path, files: list[str], file: str, batch: BatchSettings, settings: StudySettings, notes: list[str]
) -> Batch:
    exports = [
        read_table(folder / export, export, USUAL_NAMES) for export in _glob(files, batch.participants)
    ]
    participants = read_participants(exports, settings) if exports else None
    table = read_table(folder / file, file, expected_columns(batch))
    return read_batch(table, batch_name(file), batch, settings, participants, notes)


def _one_of_each_assignment(rows: pd.DataFrame) -> pd.DataFrame:
    owners = rows.drop_duplicates(["assignment", "rater"])
    shared = owners[owners.duplicated("assignment", keep=False)]
    if len(shared):
        name = shared["assignment"].iloc[0]
        where = listed(shared.loc[shared["assignment"] == name, "batch"].unique())
        raise CallgaugeError(f"The assignment {name!r} has several raters, in {where}. Give each its own id.")
    standing = latest_last(rows).drop_duplicates("assignment", keep="last").set_index("assignment")
    first = rows.drop_duplicates("assignment")
    return standing.loc[first["assignment"]].reset_index().assign(batch=first["batch"].array)


def _most_credible_first(claims: pd.DataFrame, assignments: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Of those who say something of a call: its callers, those whose work counts, and the earliest."""
    counting = assignments.loc[assignments["status"].isin(COUNTING), "assignment"]
    ranked = claims.assign(other=claims["caller"].isna(), void=~claims["assignment"].isin(counting))
    ranked = ranked.sort_values(["other", "void", "started_at"], kind="stable")
    callers = ranked[~ranked["other"] & ~ranked["void"]].drop_duplicates(["call", "caller"])["call"]
    if len(shared := callers[callers.duplicated()].unique()):
        notes.append(f"Several workers say that they made the same call: {listed(shared)}.")
    return ranked[list(claims)]


def _one_of_each_rating(rows: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Where rows give one rating twice, the last that is not blank stands."""
    identity = ["assignment", "call", "rater", "role", "rubric", "turn", "repeat"]
    twice = rows[rows.duplicated(identity, keep=False)]
    given = twice.dropna(subset="value")
    answers = given.assign(answer=given["value"].map(answer_key)).drop_duplicates(
        [*identity, "answer"], keep="last"
    )
    overruled = answers[answers.duplicated(identity, keep="last")]
    if len(overruled):
        places = listed(overruled["file"] + " row " + overruled["row"].astype(str))
        notes.append(f"A later row gives the same rating another value, which stands: {places}.")
    standing = twice.sort_values("value", key=pd.Series.notna, kind="stable").drop_duplicates(
        identity, keep="last"
    )
    return rows.drop(twice.index.difference(standing.index)) if len(twice) else rows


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
