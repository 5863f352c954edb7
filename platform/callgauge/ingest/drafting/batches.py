"""Drafts the [[batches]] of study.toml: a section for each set of tables that have the same columns."""

import glob
from collections import defaultdict
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from callgauge.ingest.drafting.columns import ColumnGuess
from callgauge.ingest.drafting.questions import share
from callgauge.ingest.files import batch_name, matching_tables
from callgauge.ingest.settings import BatchSettings, StudySettings
from callgauge.ingest.sources.assignments import USUAL_COLUMNS
from callgauge.ingest.sources.attention import CODE_COLUMNS, guess_attention_checks
from callgauge.ingest.sources.batches import read_batch
from callgauge.ingest.sources.participants import PARTICIPANT_COLUMNS
from callgauge.ingest.tables.spelling import listed, name_key
from callgauge.ingest.tables.table import Table
from callgauge.study.studies import JUDGE, ROLES
from callgauge_workers.errors import CallgaugeError


@dataclass
class Findings:
    """What the draft has learned from the tables so far."""

    answers: dict[str, list[pd.Series]] = field(default_factory=lambda: defaultdict(list))
    wording: dict[str, str] = field(default_factory=dict)
    doubts: list[str] = field(default_factory=list)


def draft_batches(
    tables: list[Table], known_calls: set[str], remembered: dict[str, Any], findings: Findings
) -> list[dict[str, Any]]:
    exports = [table for table in tables if _is_prolific_export(table)]
    alike: dict[frozenset[str], list[Table]] = defaultdict(list)
    for table in tables:
        if not _is_prolific_export(table):
            alike[frozenset(table.cells) | {str("expert" in table.name.lower())}].append(table)
    participants = {each for table in exports for each in _id_columns(table).stack().dropna().str.lower()}
    batches = []
    for group in alike.values():
        files = [table.name for table in group]
        table = replace(
            group[0], cells=pd.concat([each.without_footer([]).cells for each in group], ignore_index=True)
        )
        if keys := _remembered_mapping(table, remembered, bool(exports)):
            doubts = [f"it is mapped as the study's earlier files were, with the role {keys['role']}."]
        else:
            guess = ColumnGuess(table, known_calls, participants)
            if not guess.answers:
                findings.doubts.append(
                    f"{listed(files)}: no columns look like calls and their ratings, so it is left out."
                )
                continue
            keys = {"role": _guess_role(table, guess.keys), **guess.keys}
            for name, given in guess.answers.items():
                findings.answers[name].append(given)
            findings.wording |= guess.wording
            others = " or ".join(other for other in ("caller", "expert", "crowd") if other != keys["role"])
            doubts = [f"the raters' role is taken as {keys['role']}, not {others}.", *guess.doubts]
        if exports and not table.find("AssignmentId") and keys["role"] != "expert":
            keys = _with_exports(keys, table, exports, doubts)
        batches.append({"files": _pattern(files, [table.name for table in tables]), **keys})
        findings.doubts += [f"{table.name}: {doubt}" for doubt in doubts]
    return batches


def _remembered_mapping(table: Table, remembered: dict[str, Any], has_exports: bool) -> dict[str, Any] | None:
    """The study's own section that reads this table: one for files of its name, if there are several."""
    if not remembered.get("batches"):
        return None
    settings = StudySettings.model_validate(remembered)
    sections = zip(settings.batches, remembered["batches"], strict=True)
    for batch, keys in sorted(sections, key=lambda each: not matching_tables([table.name], each[0].files)):
        # A question of Prolific's export is not in the table.
        asked = [check for check in batch.checks if check.call or table.find(str(check.question))]
        if _reads(table, batch.model_copy(update={"checks": asked} if batch.participants else {}), settings):
            keys = {key: value for key, value in keys.items() if key not in ("files", "participants")}
            if batch.participants and not has_exports:
                keys["checks"] = [check.model_dump(exclude_unset=True) for check in asked]
            return keys
    return None


def _reads(table: Table, batch: BatchSettings, settings: StudySettings) -> bool:
    try:
        read_batch(replace(table, cells=table.cells.head(20)), table.name, batch, settings, None, [])
    except CallgaugeError:
        return False
    return True


def _is_prolific_export(table: Table) -> bool:
    # Older exports call a submission a session.
    submission = table.find("Submission id") or (table.find("started_datetime") and table.find("session_id"))
    return bool(submission and table.find("Status")) and not table.is_survey


def _id_columns(export: Table) -> pd.DataFrame:
    """The column of participants' ids or, if someone renamed it, those that it may be."""
    usual = export.find(*PARTICIPANT_COLUMNS)
    return export.cells[
        [usual] if usual else [name for name in export.cells.iloc[:, :3] if name != export.find("Status")]
    ]


def _with_exports(
    keys: dict[str, Any], table: Table, exports: list[Table], doubts: list[str]
) -> dict[str, Any]:
    keys = {"role": keys["role"], "participants": _pattern([each.name for each in exports], []), **keys}
    if not exports[0].find(*PARTICIPANT_COLUMNS):
        raters = set(table.optional(keys.get("rater", ""), *USUAL_COLUMNS["rater"]).dropna().str.lower())
        shared = {
            name: share(ids.str.lower(), raters.__contains__) for name, ids in _id_columns(exports[0]).items()
        }
        keys["participant"] = max(shared, key=lambda name: shared[name])
    asked = {check.get("question") for check in keys.get("checks", [])}
    if (code := exports[0].find(*CODE_COLUMNS)) and code not in asked:
        codes = pd.concat([each.optional(code) for each in exports], ignore_index=True)
        for check, doubt in guess_attention_checks(exports[0], {code: codes}):
            keys["checks"] = [*keys.get("checks", []), check]
            doubts.append(doubt)
    return keys


def _guess_role(table: Table, keys: dict[str, Any]) -> str:
    if column := table.find("role"):
        stated = {name_key(each) for each in table.cells[column].dropna()} - {""}
        if len(stated) == 1 and stated <= {*ROLES, JUDGE}:
            return stated.pop()
    rater = keys.get("rater") or table.find(*USUAL_COLUMNS["rater"]) or ""
    if "expert" in f"{table.name} {rater}".lower():
        return "expert"
    call = keys["call"]
    if "raters" in keys or "constants" in keys:
        return "expert"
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
