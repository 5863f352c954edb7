"""From a staged upload to the study: a mapping to confirm, a preview, and the ingest."""

import io
from dataclasses import replace
from pathlib import Path
from typing import Any

from callgauge.home import Home
from callgauge.ingest import IngestReport, ingest_study
from callgauge.ingest.advice import worded_for_upload
from callgauge.ingest.drafting.draft import Draft, draft_study, settings_toml
from callgauge.ingest.folder import SETTINGS_FILE
from callgauge.ingest.remembering import remembered_for, remembered_settings
from callgauge.ingest.tables.spelling import name_key
from callgauge.ingest.uploads.staging import discard_upload, stage_upload
from callgauge.study.studies import Rubric, find_study, study_names
from callgauge.text_files import read_text
from callgauge_workers.errors import CallgaugeError


def propose_mapping(home: Home, folder: Path, *, likely: str | None = None) -> Draft | str:
    """The text of the upload's own study.toml, or else a draft, with no name yet.

    The draft keeps the mapping and settings of a study that they fit: the ``likely`` one first.
    """
    if (folder / SETTINGS_FILE).is_file():
        return read_text(folder / SETTINGS_FILE, SETTINGS_FILE)
    with worded_for_upload():
        remembered, doubts = remembered_for(home, folder, likely=likely)
        draft = draft_study(folder, remembered=remembered)
    return replace(draft, settings=draft.settings | {"name": ""}, doubts=[*doubts, *draft.doubts])


def draft_for(home: Home, folder: Path, study: str) -> Draft:
    """A draft with a stored study's settings, or for a new one, those of any study whose columns fit."""
    with worded_for_upload():
        with home.reading() as connection:
            is_stored = study in study_names(connection)
        remembered, doubts = remembered_for(home, folder, study=study if is_stored else None)
        draft = draft_study(folder, remembered=remembered)
    return replace(draft, settings=draft.settings | {"name": study}, doubts=[*doubts, *draft.doubts])


def add_collection(home: Home, study: str, name: str, settings: dict[str, Any]) -> None:
    """Give a study a section ``[collections.NAME]``. It is an ingest, and so can be undone."""
    if not name or name in remembered_settings(home, study).get("collections", {}):
        raise CallgaugeError("Give the collection a name that no other collection of the study has.")
    keys = {"name": study, "rubrics": stored_rubrics(home, study), "collections": {name: settings}}
    text = settings_toml(keys)
    folder = stage_upload(home, [(SETTINGS_FILE, io.BytesIO())])
    try:
        with worded_for_upload():
            load_upload(home, folder, text, dry_run=False)
    finally:
        discard_upload(folder)


def stored_rubrics(home: Home, study: str) -> dict[str, dict[str, Any]]:
    """The rubrics of that study, if there is one, as study.toml would define them.

    An upload takes these over: a scale guessed from one small batch must not redefine the study's.
    """
    with home.reading() as connection:
        rubrics = find_study(connection, study).rubrics if study in study_names(connection) else ()
    return {rubric.name: _definition(rubric) for rubric in rubrics}


def spelled_as_stored(name: str, stored: dict[str, Any]) -> str:
    return next((other for other in stored if name_key(other) == name_key(name)), name)


def load_upload(home: Home, folder: Path, mapping: str, *, dry_run: bool) -> IngestReport:
    """``mapping`` is the text of study.toml. Nothing outside the folder is read, and nothing is fetched."""
    if not folder.is_dir():
        raise CallgaugeError("These files are no longer here. Upload them again.")
    (folder / SETTINGS_FILE).write_text(mapping, encoding="utf-8")
    report = ingest_study(home, folder, dry_run=dry_run, recordings=folder, confined=True)
    if not dry_run:
        discard_upload(folder)
    return report


def _definition(rubric: Rubric) -> dict[str, Any]:
    scale = {"scale": [rubric.low, rubric.high]} if rubric.ordered else {}
    return scale | ({"labels": list(rubric.labels)} if rubric.labels else {})
