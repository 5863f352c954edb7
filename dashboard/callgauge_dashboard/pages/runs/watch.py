"""The study's runs, and how far they are."""

from typing import Any

import pandas as pd
import streamlit as st

from callgauge.results.left_out import why_nothing_scored
from callgauge.results.notes import NoteKind
from callgauge.results.reading import RunResults
from callgauge.runs.records import cancel_run, list_runs, requeue_run, start_in_background
from callgauge_dashboard.permission import admin_action
from callgauge_dashboard.results import results_of, settings_in_words, target_name
from callgauge_dashboard.tables import show_table
from callgauge_dashboard.text import explained, say, say_each
from callgauge_dashboard.view import View, the_home
from callgauge_dashboard.wording import capital, count

_ACTIVE = ("queued", "running")
_ENDINGS = {"cancelled": "was cancelled", "failed": "failed", "interrupted": "was interrupted"}


def show_runs(view: View, was_busy: bool) -> None:
    with explained():
        runs = list_runs(the_home(), study=view.study.name)
        active = runs[runs["status"].isin(_ACTIVE)]
        if was_busy == active.empty:
            st.rerun()  # Of the whole page, which stops or starts the refreshing.
        say(_summary(runs, active), "answer")
        if active.empty and len(runs):
            _say_what_it_lacks(results_of(view, int(runs["run"].iloc[0])))
        for run in active.itertuples():
            _show_progress(view, run)
        if len(runs):
            _tabulate(runs)
        if view.visitor.may_manage:
            with st.container(horizontal=True):
                for number in runs.loc[runs["status"].isin(_ENDINGS) & ~_scored_nothing(runs), "run"].head(3):
                    if st.button(f"Resume run {number}", icon=":material/play_arrow:"):
                        with admin_action(view, f"resumed run {number}"):
                            start_in_background(the_home(), requeue_run(the_home(), number))
                        st.rerun()


def _say_what_it_lacks(found: RunResults) -> None:
    if found.results.empty:
        say_each(why_nothing_scored(found.skipped, found.left_out))
    else:
        say_each(
            [note.sentence(target_name) for note in found.caveats if note.kind == NoteKind.NEWER_RATINGS]
        )


def _scored_nothing(runs: pd.DataFrame) -> pd.Series:
    return (runs["cells_scored"] == 0) & (runs["cells_done"] == runs["cells"]) & (runs["cells"] > 0)


def _summary(runs: pd.DataFrame, active: pd.DataFrame) -> str:
    if runs.empty:
        return "No experiment has been run on this study. A run tests how well calls predict the ratings."
    if len(active):
        subject = f"Run {active['run'].iloc[0]} is" if len(active) == 1 else f"{len(active)} runs are"
        return f"{subject} under way. You can close this tab without stopping anything."
    last = runs.iloc[0]
    if _scored_nothing(runs).iloc[0]:
        return f"Run {last.run} could not score anything."
    if last.status != "finished":
        cause = f" {last.error}" if pd.notna(last.error) else ""
        return f"Run {last.run} {_ENDINGS[last.status]}.{cause} Resuming it repeats no finished work."
    stale = f" They are out of date, since {last.stale}." if pd.notna(last.stale) else ""
    return f"Run {last.run} has finished, and its results are on the Predictions page.{stale}"


def _show_progress(view: View, run: Any) -> None:
    stage: dict[str, Any] = (
        run.progress if isinstance(run.progress, dict) else {"stage": "Starting", "done": 0, "total": 0}
    )
    steps = f": {stage['done']:,} of {stage['total']:,}" if stage["total"] else ""
    tested = f" ({run.cells_scored:,} of {count(run.cells, 'model')} tested)" if run.cells else ""
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        with st.container(gap="xxsmall"):
            say(f"Run {run.run}. {capital(stage['stage'])}{steps}{tested}")
            st.progress(min(stage["done"] / (stage["total"] or 1), 1))
        if view.visitor.may_manage and st.button(f"Cancel run {run.run}"):
            with admin_action(view, f"cancelled run {run.run}"):
                cancel_run(the_home(), run.run)
            st.toast(f"Run {run.run} will stop within seconds.")


def _tabulate(runs: pd.DataFrame) -> None:
    rows = runs.assign(
        run=runs["run"].map(str),
        status=runs["status"].map(capital) + runs["stale"].notna().map({True: ", out of date", False: ""}),
        tested=[f"{run.cells_scored:,} of {run.cells:,}" if run.cells else None for run in runs.itertuples()],
        settings=[capital(settings_in_words(spec)) for spec in runs["spec"]],
    )
    columns: dict[str, Any] = {
        "run": "Run",
        "status": "Status",
        "settings": "Settings",
        "error": "What went wrong",
        "tested": ("Models tested", "s"),
        "created_at": ("Launched (UTC)", "%Y-%m-%d %H:%M"),
    }
    show_table("Runs", rows, columns, download=False)
