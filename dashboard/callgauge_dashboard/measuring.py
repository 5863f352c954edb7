"""Has a study measured in a process of its own, so that a page answers at once and fills in later."""

import os
import subprocess
import sys
import threading

import streamlit as st

from callgauge.features.measure_summaries import can_be_measured, measures_stamp
from callgauge.features.stored_measures import Level
from callgauge.phrases import joined
from callgauge_dashboard import measurer
from callgauge_dashboard.permission import admin_action
from callgauge_dashboard.text import explained, say
from callgauge_dashboard.view import View, the_home

_REFRESH_SECONDS = 1


class _Job:
    def __init__(self, view: View, level: Level) -> None:
        self.revision = view.study.base_revision
        self.said = ""
        """Its latest line."""
        self.exit_code: int | None = None
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", measurer.__name__, level, str(view.study.id)],
            env=os.environ | the_home().environment() | {"PYTHONIOENCODING": "utf-8"},
            # It ends when its standard input does, so it never outlives the server.
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            encoding="utf-8",
        )
        threading.Thread(target=self._follow, daemon=True).start()

    def _follow(self) -> None:
        with self._process as process:
            for line in process.stdout or ():
                self.said = line.strip()
            self.exit_code = process.wait()


_jobs: dict[tuple[int, Level], _Job] = {}
_starting = threading.Lock()


def measures_are_ready(view: View, level: Level = "call") -> bool:
    """Whether ``view.ask_of_measures`` may be used. It draws nothing."""
    return (
        view.ask_of_calls(can_be_measured)
        and measures_stamp(the_home(), level, study=view.study.name) is not None
    )


def await_measures(view: View, level: Level = "call") -> bool:
    """The same, but it starts the measuring if need be, shows its progress, and then reruns the page."""
    if not view.ask_of_calls(can_be_measured):
        return False
    if stamp := measures_stamp(the_home(), level, study=view.study.name):
        if not stamp.complete and level == "call":
            say(
                "Some recordings could not be measured. `callgauge measures` says why, and tries again.",
                "aside",
            )
        return True
    job = _jobs.get((view.study.id, level))
    if job and job.exit_code is not None and job.revision == view.study.base_revision:
        cause = (
            job.said
            if job.exit_code == measurer.REFUSED
            else "The cause is printed where the dashboard runs."
        )
        say(f"The calls could not be measured. {cause}", "problem")
        if not st.button("Measure again"):
            return False
    if job is None or job.exit_code is not None:
        if not _may_start(view):
            return False
        with _starting:
            if _jobs.get((view.study.id, level)) is job:
                _jobs[view.study.id, level] = _Job(view, level)
    st.fragment(_watch, run_every=_REFRESH_SECONDS)(view, level)
    return False


def _may_start(view: View) -> bool:
    """Looking at a page downloads nothing."""
    # Imported here, since it loads the decoders.
    from callgauge.features.measuring import models_to_fetch

    if not (models := models_to_fetch(the_home(), study=view.study.name)):
        return True
    say(
        f"To measure these recordings, their turns must be found first. That downloads {joined(models)}, "
        "which only an admin can start. No recording is sent anywhere.",
        "next",
    )
    if view.visitor.may_manage and st.button("Download and measure"):
        with explained(), admin_action(view, "had the calls measured"):
            return True
    return False


def _watch(view: View, level: Level) -> None:
    job = _jobs[view.study.id, level]
    if job.exit_code is not None:
        st.rerun()
    say(f"The {level}s are being measured, and this page will fill in by itself. {job.said}", "next")
