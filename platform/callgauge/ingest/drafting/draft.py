"""Drafts study.toml for a folder."""

import os
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

import pandas as pd
import tomlkit

from callgauge.ingest.advice import advice, folder_named
from callgauge.ingest.drafting.batches import Findings, draft_batches
from callgauge.ingest.drafting.call_files import guess_paths, guess_speakers
from callgauge.ingest.drafting.columns import USUAL_HEADINGS
from callgauge.ingest.drafting.scales import doubt_about, guess_rubric
from callgauge.ingest.files import is_recognisers_table, list_files, own_table
from callgauge.ingest.folder import SETTINGS_FILE, read_tables
from callgauge.ingest.locating import media_files
from callgauge.ingest.settings import MAX_NAME_LENGTH, parse_settings
from callgauge.ingest.sources import own_tables
from callgauge.ingest.sources.answers import questions_of, with_answers_as_columns
from callgauge.ingest.sources.call_files import Told, read_logs
from callgauge.ingest.sources.ratings_table import RATING_COLUMNS
from callgauge.ingest.sources.stretches import stretch_columns
from callgauge.ingest.tables.records import TABLES
from callgauge.ingest.tables.spelling import listed, name_key
from callgauge.ingest.tables.table import Table, read_table
from callgauge.progress import no_progress
from callgauge_workers.errors import CallgaugeError

# What holds for a whole study, whichever folder its files come in.
_KEPT_KEYS = ["name", "synthetic", "exact_ids", "caller_channel", "voices", "language", "speakers"]
_KEPT_KEYS += ["time_zone", "date_order", "attributes"]
_OWN_COLUMNS = {
    "calls": ["call_id"],
    "turns": ["call_id", "speaker"],
    "ratings": ["call_id", "rater_id", "role"],
}


@dataclass(frozen=True)
class Draft:
    """A guess at a folder's study.toml."""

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


def write_draft(folder: str | os.PathLike[str], *, remembered: dict[str, Any] | None = None) -> Draft:
    """Draft study.toml and save it in the folder, which must not have one."""
    path = Path(folder) / SETTINGS_FILE
    if path.exists() or path.is_symlink():
        raise CallgaugeError(f"{path} already exists. Edit it, or move it away to have a new one drafted.")
    draft = draft_study(folder, remembered=remembered)
    with path.open("x", encoding="utf-8") as file:
        file.write(draft.toml)
    return draft


def draft_study(folder: str | os.PathLike[str], *, remembered: dict[str, Any] | None = None) -> Draft:
    """Guess a folder's study.toml from its tables, recordings, transcripts and logs. Nothing is written.

    Args:
        folder: The study's folder.
        remembered: What ``remembered_settings`` returned for an earlier study. Whatever fits is kept.

    Returns:
        The guessed ``settings``, and ``doubts`` for you to check.

    Example:
        >>> list(draft_study("pilot").settings["rubrics"])
        ['experience']
    """
    folder, remembered = Path(folder).expanduser().resolve(), remembered or {}
    files, findings = list_files(folder), Findings()
    doubts, media = findings.doubts, media_files(files)
    tables = _read_tables(folder, files, doubts)
    told = read_logs(folder, files, doubts, no_progress).told
    if not (tables or media or told):
        nothing = f"{folder_named(folder)} holds no table, recording, transcript or call log to draft from."
        raise CallgaugeError(" ".join([nothing, *doubts]))
    columns = {file: list(table.cells) for file, table in tables.items()}
    own = {
        kind: tables.pop(file)
        for kind, required in _OWN_COLUMNS.items()
        if (file := own_table(list(tables), kind) or "") and all(map(tables[file].find, required))
    }
    for name, given in _own_answers(own["ratings"]).items() if "ratings" in own else ():
        findings.answers[name].append(given)
    paths = map(PurePosixPath, [*media, *(each.file for each in told)])
    known_calls = {name.lower() for path in paths for name in (path.name, path.stem)}
    known_calls |= {each.conversation.id.lower() for each in told if each.conversation.id}
    known_calls |= {
        call for table in own.values() for call in table.required("call_id").dropna().str.lower().unique()
    }
    batches = draft_batches(list(tables.values()), known_calls, remembered, findings)
    settings: dict[str, Any] = {"name": folder.name[:MAX_NAME_LENGTH] or "study"}
    # `simulate` leaves this list of its files.
    if (folder / ".simulated").is_file():
        settings["synthetic"] = True
    # A marketplace's batch says which recordings are calls. A sheet of some ratings does not.
    from_a_market = any(table.find("AssignmentId") or table.is_survey for table in tables.values())
    are_calls = not (
        "calls" in own or from_a_market or (remembered and not remembered.get("call_per_recording"))
    )
    settings |= _draft_call_files(media, told, own, are_calls=are_calls, doubts=doubts)
    settings |= {key: remembered[key] for key in _KEPT_KEYS if key in remembered}
    if (
        media
        and "caller_channel" not in settings
        and not ("calls" in own and own["calls"].find("caller_channel"))
    ):
        doubts.append(
            "If the caller has a channel of their own, "
            + advice(
                "add caller_channel = 0 (left) or 1 (right) at the top.",
                page="choose it under “The caller's voice”.",
            )
        )
    settings["rubrics"] = _draft_rubrics(findings, remembered.get("rubrics", {}))
    for batch in batches:
        if "ratings" in batch:
            batch["ratings"] = {
                _spelled(name, settings["rubrics"]): column for name, column in batch["ratings"].items()
            }
    settings |= {"batches": batches} if batches else {}
    try:
        # The logs have been read once, and none of them can stop an ingest.
        read_tables(
            folder, parse_settings(settings_toml(settings | {"logs": []}), SETTINGS_FILE), no_progress
        )
    except CallgaugeError as error:
        if own or batches:
            doubts.insert(0, f"To be mended before ingest: {error}")
    return Draft(settings, list(dict.fromkeys(doubts)), columns)


def _read_tables(folder: Path, files: list[str], doubts: list[str]) -> dict[str, Table]:
    tables, everything = {}, set(files)
    expected = [*USUAL_HEADINGS, *own_tables.CALL_COLUMNS, *own_tables.TURN_COLUMNS]
    for file in files:
        if file.lower().endswith(TABLES) and not is_recognisers_table(file, everything):
            try:
                tables[file] = with_answers_as_columns(
                    read_table(folder / file, file, expected)
                ).without_secrets({})
            except CallgaugeError as error:
                doubts.append(str(error))
    return tables


def _own_answers(table: Table) -> dict[str, pd.Series]:
    by_people = ~table.required("role").str.lower().isin(["model", "models"])

    def telling(values: pd.Series) -> pd.Series:
        """An automatic judge's decimals say nothing of the scale that people were given."""
        return values[by_people[values.index]] if values[by_people[values.index]].count() else values

    if table.find("rubric"):
        by_rubric = table.optional("value").groupby(table.required("rubric"), sort=False)
        return {str(name): telling(values) for name, values in by_rubric}
    known = set(map(name_key, [*RATING_COLUMNS, *(stretch_columns(table) or ())]))
    further = {
        name: telling(values) for name, values in questions_of(table).items() if name_key(name) not in known
    }
    rubrics = {name: values for name, values in further.items() if guess_rubric(values)}
    return rubrics or {name: values for name, values in further.items() if guess_rubric(values, certain=True)}


def _draft_call_files(
    media: list[str], told: list[Told], own: dict[str, Table], *, are_calls: bool, doubts: list[str]
) -> dict[str, Any]:
    """The keys that say what the folder's recordings, transcripts and logs are."""
    keys: dict[str, Any] = {}
    if media and not ("calls" in own and own["calls"].find("recording")):
        keys["recordings"] = PurePosixPath(
            os.path.commonpath([PurePosixPath(file).parent for file in media])
        ).as_posix()
    if media and are_calls:
        keys["call_per_recording"] = True
    if "calls" not in own:
        logs = [each for each in told if each.conversation.id]
        files = [*(media if are_calls else []), *(each.file for each in told)]
        paths, path_doubts = guess_paths(list(dict.fromkeys(files)), only_versions=bool(logs))
        keys |= {"paths": paths if paths[1:] else paths[0]} if paths else {}
        doubts += path_doubts
    if speakers := guess_speakers(told):
        keys["speakers"] = speakers
        doubts.append(f"{listed(speakers)} speaks in every transcript, and is taken as the system.")
    return keys


def _draft_rubrics(findings: Findings, remembered: dict[str, Any]) -> dict[str, Any]:
    """A scale guessed from one small batch must not redefine the study's."""
    wording, doubts = findings.wording, findings.doubts
    merged: dict[str, list[pd.Series]] = {}
    for name, pieces in findings.answers.items():
        if _spelled(name, remembered) not in remembered:
            merged.setdefault(_spelled(name, merged), []).extend(pieces)
    rubrics = dict(remembered)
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
