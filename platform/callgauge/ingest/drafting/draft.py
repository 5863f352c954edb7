"""Drafts study.toml for a folder."""

import glob
import os
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

import pandas as pd
import tomlkit

from callgauge.ingest.drafting.columns import USUAL_HEADINGS, ColumnGuess
from callgauge.ingest.drafting.scales import doubt_about, guess_rubric
from callgauge.ingest.folder import SETTINGS_FILE, batch_name, list_files, own_table, read_tables
from callgauge.ingest.locating import media_files
from callgauge.ingest.settings import parse_settings
from callgauge.ingest.sources import own_tables
from callgauge.ingest.sources.answers import with_answers_as_columns
from callgauge.ingest.sources.assignments import USUAL_COLUMNS
from callgauge.ingest.tables.records import TABLES
from callgauge.ingest.tables.spelling import listed, name_key
from callgauge.ingest.tables.table import Table, read_table
from callgauge.progress import no_progress
from callgauge_workers.errors import CallgaugeError

_OWN_COLUMNS = {
    "calls": ["call_id"],
    "turns": ["call_id", "speaker"],
    "ratings": ["call_id", "rater_id", "role"],
}


@dataclass(frozen=True)
class Draft:
    settings: dict[str, Any]
    """The keys of study.toml."""
    doubts: list[str]
    """What to check, in plain sentences that hold users' text."""
    columns: dict[str, list[str]]
    """Each table's columns, by its path in the folder."""

    @property
    def toml(self) -> str:
        return settings_toml(self.settings)


def settings_toml(settings: dict[str, Any]) -> str:
    return tomlkit.dumps(settings)


def write_draft(folder: str | os.PathLike[str]) -> Draft:
    """Draft study.toml and save it in the folder, which must not have one."""
    path = Path(folder) / SETTINGS_FILE
    if path.exists() or path.is_symlink():
        raise CallgaugeError(f"{path} already exists. Edit it, or move it away to have a new one drafted.")
    draft = draft_study(folder)
    with path.open("x", encoding="utf-8") as file:
        file.write(draft.toml)
    return draft


def draft_study(folder: str | os.PathLike[str]) -> Draft:
    """Guess from the folder's tables and recordings. Nothing is written."""
    folder = Path(folder).expanduser().resolve()
    files, doubts = list_files(folder), []
    tables = {}
    for file in (file for file in files if file.lower().endswith(TABLES)):
        try:
            expected = [*USUAL_HEADINGS, *own_tables.CALL_COLUMNS, *own_tables.TURN_COLUMNS]
            tables[file] = with_answers_as_columns(read_table(folder / file, file, expected))
        except CallgaugeError as error:
            doubts.append(str(error))
    if not tables:
        raise CallgaugeError(
            " ".join([f"{folder} holds no CSV, TSV or XLSX table to draft a study from.", *doubts])
        )
    columns = {file: list(table.cells) for file, table in tables.items()}
    own = {
        kind: tables.pop(file)
        for kind, required in _OWN_COLUMNS.items()
        if (file := own_table(list(tables), kind) or "") and all(map(tables[file].find, required))
    }
    answers: dict[str, list[pd.Series]] = defaultdict(list)
    for name, given in _own_answers(own["ratings"]).items() if "ratings" in own else ():
        answers[name].append(given)
    media = media_files(files)
    known_calls = {name.lower() for file in map(PurePosixPath, media) for name in (file.name, file.stem)}
    known_calls |= {
        call for table in own.values() for call in table.required("call_id").dropna().str.lower().unique()
    }
    batches, wording = _draft_batches(list(tables.values()), known_calls, answers, doubts)
    settings: dict[str, Any] = {"name": folder.name or "study"}
    # `simulate` leaves this list of its files.
    if (folder / ".simulated").is_file():
        settings["synthetic"] = True
    if media and not ("calls" in own and own["calls"].find("recording")):
        settings["recordings"] = PurePosixPath(
            os.path.commonpath([PurePosixPath(file).parent for file in media])
        ).as_posix()
    if media and not ("calls" in own and own["calls"].find("caller_channel")):
        doubts.append(
            "If the caller has a channel of their own, add caller_channel = 0 (left) or 1 (right) at the top."
        )
    settings["rubrics"] = _draft_rubrics(answers, wording, doubts)
    for batch in batches:
        if "ratings" in batch:
            batch["ratings"] = {
                _spelled(name, settings["rubrics"]): column for name, column in batch["ratings"].items()
            }
    settings |= {"batches": batches} if batches else {}
    try:
        read_tables(folder, parse_settings(settings_toml(settings), SETTINGS_FILE), no_progress)
    except CallgaugeError as error:
        doubts.insert(0, f"To be mended before ingest: {error}")
    return Draft(settings, list(dict.fromkeys(doubts)), columns)


def _own_answers(table: Table) -> dict[str, pd.Series]:
    if table.find("rubric"):
        by_rubric = table.optional("value").groupby(table.required("rubric"), sort=False)
        return {str(name): values for name, values in by_rubric}
    known = set(map(name_key, own_tables.RATING_COLUMNS))
    further = {name: table.required(name) for name in table.cells if name_key(name) not in known}
    return {name: values for name, values in further.items() if guess_rubric(values)}


def _draft_batches(
    tables: list[Table], known_calls: set[str], answers: dict[str, list[pd.Series]], doubts: list[str]
) -> tuple[list[dict[str, Any]], dict[str, str]]:
    """One section for each set of tables that have the same columns."""
    exports = [table.name for table in tables if _is_prolific_export(table)]
    alike: dict[frozenset[str], list[Table]] = defaultdict(list)
    for table in tables:
        if table.name not in exports:
            alike[frozenset(table.cells) | {str("expert" in table.name.lower())}].append(table)
    batches = []
    wording: dict[str, str] = {}
    for group in alike.values():
        first, files = group[0], [table.name for table in group]
        cells = pd.concat(
            [table.cells.loc[:, ~table.cells.columns.duplicated(keep=False)] for table in group],
            ignore_index=True,
        )
        table = Table(first.name, cells, first.separator, wording=first.wording)
        guess = ColumnGuess(table, known_calls)
        if not guess.answers:
            doubts.append(f"{listed(files)}: no column looks like ratings, so it is left out.")
            continue
        role = _guess_role(table, guess.keys)
        batch = {"files": _pattern(files, [table.name for table in tables]), "role": role}
        if exports and not table.find("AssignmentId") and role != "expert":
            batch["participants"] = _pattern(exports, [])
        batches.append(batch | guess.keys)
        for name, given in guess.answers.items():
            answers[name].append(given)
        wording |= guess.wording
        others = " or ".join(other for other in ("caller", "expert", "crowd") if other != role)
        doubts += [
            f"{first.name}: {doubt}"
            for doubt in (f"the raters' role is taken as {role}, not {others}.", *guess.doubts)
        ]
    return batches, wording


def _is_prolific_export(table: Table) -> bool:
    # Older exports call a submission a session.
    submission = table.find("Submission id") or (table.find("started_datetime") and table.find("session_id"))
    return bool(submission and table.find("Participant id") and table.find("Status"))


def _guess_role(table: Table, keys: dict[str, Any]) -> str:
    rater = keys.get("rater") or table.find(*USUAL_COLUMNS["rater"]) or ""
    if "expert" in f"{table.name} {rater}".lower():
        return "expert"
    call = keys["call"]
    if not (rater and call in table.cells) or name_key(call).startswith(("input.", "hitid")):
        return "crowd"
    # Callers each rate their own call; listeners share theirs.
    raters_a_call = table.cells.groupby(call)[rater].nunique()
    return "caller" if raters_a_call.mean() < 1.2 and table.cells[rater].nunique() > 1 else "crowd"


def _pattern(files: list[str], everything: list[str]) -> str | list[str]:
    """One that later downloads match too, where that takes in no other table."""
    if files == [file for file in everything if file.lower().startswith("batch_")]:
        return "Batch_*"
    names = [glob.escape(file) for file in files]
    if len(files) > 1 and len(set(map(batch_name, files))) == 1:
        return glob.escape(batch_name(files[0])) + "*"
    return names if names[1:] else names[0]


def _draft_rubrics(
    answers: dict[str, list[pd.Series]], wording: dict[str, str], doubts: list[str]
) -> dict[str, Any]:
    merged: dict[str, list[pd.Series]] = {}
    for name, pieces in answers.items():
        merged.setdefault(_spelled(name, merged), []).extend(pieces)
    rubrics = {}
    for name, pieces in merged.items():
        given = pd.concat(pieces, ignore_index=True)
        rubric = guess_rubric(given, certain=True)
        doubt = (
            doubt_about(name, rubric, given)
            if rubric
            else f"{name}: its answers do not show its scale. Correct it."
        )
        doubts += [doubt] if doubt else []
        rubrics[name] = (rubric or {"scale": [1, 5]}) | (
            {"question": wording[name]} if name in wording else {}
        )
    return rubrics


def _spelled(name: str, known: dict[str, Any]) -> str:
    return next((other for other in known if name_key(other) == name_key(name)), name)
