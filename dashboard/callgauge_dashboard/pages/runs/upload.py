"""Uploading a batch, in three steps: choose the files, confirm the mapping, preview and ingest."""

from dataclasses import dataclass
from pathlib import Path

import streamlit as st

from callgauge.ingest import IngestReport
from callgauge.ingest.advice import worded_for_upload
from callgauge.ingest.drafting.draft import Draft
from callgauge.ingest.uploads.loading import load_upload, propose_mapping
from callgauge.ingest.uploads.staging import discard_upload, stage_upload
from callgauge.study.actions import record_action
from callgauge.study.studies import Study
from callgauge_dashboard.pages.runs.mapping import confirm_mapping
from callgauge_dashboard.permission import confirm_admin
from callgauge_dashboard.sidebar import open_study
from callgauge_dashboard.text import explained, say, say_each
from callgauge_dashboard.view import the_home
from callgauge_dashboard.visitors import Visitor
from callgauge_workers.errors import CallgaugeError


@dataclass
class _Upload:
    folder: Path
    proposal: Draft | str
    previewed: tuple[str, IngestReport] | None = None
    """The mapping that was previewed, and what it would do."""
    loaded: IngestReport | None = None


def show_upload(visitor: Visitor, study: Study | None) -> None:
    if not visitor.may_manage:
        say("Only an admin can upload a batch.", "aside")
        return
    upload = st.session_state.get("upload")
    if upload and upload.loaded:
        with worded_for_upload(upload.folder):
            _report(upload.loaded)
    with explained():
        if upload is None or upload.loaded:
            _choose_files(visitor, study)
        else:
            with st.container(border=True):
                _confirm(visitor, upload, study)


def _choose_files(visitor: Visitor, study: Study | None) -> None:
    with st.form("upload files", clear_on_submit=True):
        files = st.file_uploader(
            "Batch files (CSV, TSV or XLSX), recordings, transcripts or call logs, loose or zipped",
            accept_multiple_files=True,
        )
        if st.form_submit_button("Read the files"):
            confirm_admin(visitor)
            with st.spinner("Reading the files"):
                folder = stage_upload(the_home(), [(file.name, file) for file in files])
                try:
                    proposal = propose_mapping(the_home(), folder, likely=study.name if study else None)
                    st.session_state["upload"] = _Upload(folder, proposal)
                except BaseException:
                    discard_upload(folder)
                    raise
            st.rerun()


def _confirm(visitor: Visitor, upload: _Upload, study: Study | None) -> None:
    mapping = confirm_mapping(upload.proposal, study, upload.folder.name)
    outcome = st.container()
    with st.container(horizontal=True):
        preview, ingest = st.empty(), st.empty()
        st.button("Discard the upload", on_click=_discard, args=(upload,), type="tertiary")
    with outcome, explained(), worded_for_upload(upload.folder):
        # Never disabled: a name that was only just typed reaches the server with this very click.
        if preview.button("Preview"):
            if not mapping:
                raise CallgaugeError("Give the study a name first.")
            with st.spinner("Checking every row and recording"):
                upload.previewed = mapping, load_upload(the_home(), upload.folder, mapping, dry_run=True)
        if upload.previewed is None or upload.previewed[0] != mapping:
            ingest.button("Ingest", disabled=True, help="Preview first.")
            return
        _report(upload.previewed[1])
        if ingest.button("Ingest", type="primary"):
            admin = confirm_admin(visitor)
            with st.spinner("Loading"):
                upload.loaded = load_upload(the_home(), upload.folder, upload.previewed[0], dry_run=False)
            record_action(the_home(), admin, "ingested an upload", study=upload.loaded.study)
            open_study(upload.loaded.study)
            st.rerun()


def _report(report: IngestReport) -> None:
    say("\n".join(report.summary()), "next" if report.dry_run else "done")
    say_each(list(report.warnings()))


def _discard(upload: _Upload) -> None:
    discard_upload(upload.folder)
    del st.session_state["upload"]
