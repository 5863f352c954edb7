"""Uploading files, in three steps: choose them, confirm the mapping, preview and ingest."""

from functools import partial

import streamlit as st

from callgauge.ingest import IngestReport
from callgauge.ingest.advice import worded_for_upload
from callgauge.ingest.uploads.loading import load_upload
from callgauge.ingest.uploads.mapping import Upload, begin_upload, waiting_upload
from callgauge.ingest.uploads.staging import discard_upload, stage_upload
from callgauge.study.actions import record_action
from callgauge.study.studies import Study
from callgauge_dashboard.pages.runs.mapping import change_later, make_changes, show_mapping
from callgauge_dashboard.permission import confirm_admin
from callgauge_dashboard.sidebar import open_study
from callgauge_dashboard.text import Kind, explained, say, say_each
from callgauge_dashboard.view import the_home
from callgauge_dashboard.visitors import Visitor
from callgauge_workers.errors import CallgaugeError

LOADED = "loaded upload"
"""In the session: the words of the latest ingest's report."""
_PREVIEWED = "previewed upload"
_Words = tuple[str, list[str]]


def show_upload(visitor: Visitor, study: Study | None) -> None:
    if not visitor.may_manage:
        say("Only an admin can upload files.", "aside")
        return
    with st.container(), explained():
        make_changes(visitor)
    with explained():
        if upload := waiting_upload(the_home(), visitor.name):
            with st.container(border=True):
                _confirm(visitor, upload)
            return
        loaded_into, words = st.session_state.get(LOADED, (None, None))
        if study and loaded_into == study.name:
            _report(words, "done")
        _choose_files(visitor, study)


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
                    with worded_for_upload():
                        begin_upload(the_home(), folder, visitor.name, likely=study.name if study else None)
                except BaseException:
                    discard_upload(folder)
                    raise
            st.session_state.pop(LOADED, None)
            st.rerun()


def _confirm(visitor: Visitor, upload: Upload) -> None:
    show_mapping(upload)
    outcome, mapping = st.container(), (upload.folder, upload.text)
    with st.container(horizontal=True):
        preview, ingest = st.empty(), st.empty()
        discard = partial(discard_upload, upload.folder)
        st.button("Discard the upload", on_click=change_later, args=(discard,), type="tertiary")
    with outcome, explained(), worded_for_upload():
        # Never disabled: a name that was only just typed reaches the server with this very click.
        if preview.button("Preview"):
            if upload.drafted is not None and upload.outline and not upload.outline.name:
                raise CallgaugeError(
                    "Fill in “The new study's name”, or pick a study under “Study to add it to”."
                )
            with st.spinner("Checking every row and recording"):
                st.session_state[_PREVIEWED] = (
                    mapping,
                    _in_words(load_upload(the_home(), *mapping, dry_run=True)),
                )
        previewed, words = st.session_state.get(_PREVIEWED, (None, None))
        if previewed != mapping:
            ingest.button("Ingest", disabled=True, help="Preview first.")
            return
        _report(words, "next")
        if ingest.button("Ingest", type="primary"):
            admin = confirm_admin(visitor)
            with st.spinner("Loading"):
                loaded = load_upload(the_home(), *mapping, dry_run=False)
                record_action(the_home(), admin, "ingested an upload", study=loaded.study)
                st.session_state[LOADED] = loaded.study, _in_words(loaded)
            open_study(loaded.study)
            st.rerun()


def _in_words(report: IngestReport) -> _Words:
    return "\n".join(report.summary()), list(report.warnings())


def _report(words: _Words, kind: Kind) -> None:
    say(words[0], kind)
    say_each(words[1])
