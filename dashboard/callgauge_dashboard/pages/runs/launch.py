"""The form that launches a run."""

from typing import Any

import streamlit as st

from callgauge.phrases import joined
from callgauge.runs.inventory import usable_features
from callgauge.runs.records import create_run, start_in_background
from callgauge.runs.spec import make_spec
from callgauge_dashboard.choices import say_how_to_add_recordings
from callgauge_dashboard.permission import admin_action
from callgauge_dashboard.text import say
from callgauge_dashboard.view import View, the_home
from callgauge_dashboard.wording import LEVELS, ROLES, capital, features_name, learner_name, title
from callgauge_workers.learners import LEARNERS
from callgauge_workers.pretrained import MODELS, is_present

_PRESETS = {"": "None", "ets": "The ETS paper's grid", "behaviors": "The Bag-of-Behaviors paper's grid"}
_GROUPINGS = {
    "caller": "Callers it has not heard",
    "call": "Calls it has not heard (flatters)",
    "none": "Any held-out part (flatters most)",
}
_OBJECTIVES = {"accuracy": "Accuracy", "harmonic_mean": "Harmonic mean of recalls", "qwk": "Weighted kappa"}


def show_launch(view: View) -> None:
    study = view.study
    if not (sets := view.ask_of_calls(usable_features)):
        say("An experiment needs recordings, turns or transcripts, and this study has none.")
        say_how_to_add_recordings()
        return
    say(
        "Leave everything as it is for a sensible test of every rubric. A run covers the whole study.",
        "aside",
    )
    # The run prints each download to a terminal that it does not have here.
    if absent := [f"{name} ({MODELS[name].megabytes:,} MB)" for name in MODELS if not is_present(name)]:
        say(
            f"A run downloads those of these pretrained models that its features need: {joined(absent)}. "
            "Automatic features need some. No recording is sent anywhere.",
            "next",
        )
    with st.form(f"launch {study.id}"):
        first, second, third = st.columns(3)
        settings = {
            "rubric": _several(
                first, "Rubrics", {each.name: title(each.name) for each in study.rubrics}, "All"
            ),
            "features": _several(second, "Features", {name: capital(features_name(name)) for name in sets}),
            "learner": _several(
                third, "Learners", {name: capital(learner_name(name)) for name in LEARNERS.names()}
            ),
        }
        with st.expander("More settings"):
            settings |= _more_settings()
        if settings.pop("together") and len(settings["features"]) > 1:
            settings["features"] = [*settings["features"], "+".join(settings["features"])]
        if st.form_submit_button("Launch", type="primary", icon=":material/play_arrow:"):
            spec = make_spec({key: value for key, value in settings.items() if value not in (None, "")})
            with admin_action(view, "launched a run"), st.spinner("Checking the settings"):
                start_in_background(the_home(), create_run(the_home(), spec, study=study.name))
            st.rerun()


def _several(place: Any, label: str, names: dict[str, str], otherwise: str = "Automatic") -> list[str]:
    return place.multiselect(label, names, format_func=names.__getitem__, placeholder=otherwise)


def _more_settings() -> dict[str, Any]:
    first, second, third = st.columns(3)
    return {
        "role": _several(first, "Whose ratings", ROLES, "All"),
        "level": _several(
            second, "Predict for", {name: capital(text) for name, text in LEVELS.items()}, "As rated"
        ),
        "preset": third.selectbox("Preset", _PRESETS, format_func=_PRESETS.__getitem__),
        "group_by": first.selectbox("Test each model on", _GROUPINGS, format_func=_GROUPINGS.__getitem__),
        "folds": second.number_input("Folds", 2, 1000, None, placeholder="Automatic"),
        "objective": third.selectbox(
            "Aim for", _OBJECTIVES, None, _OBJECTIVES.__getitem__, placeholder="Automatic"
        ),
        "together": first.checkbox("Also try the features together"),
        "learning_curve": second.checkbox("Draw a learning curve"),
        "tune": third.checkbox("Tune the learners (slow)"),
    }
