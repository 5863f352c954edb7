"""The drafted study.toml as a form: which study, which columns, and which scales."""

from typing import Any

import streamlit as st

from callgauge.ingest.drafting.draft import Draft, settings_toml
from callgauge.ingest.uploads.loading import spelled_as_stored, stored_rubrics
from callgauge.study.studies import Study
from callgauge_dashboard.text import say, say_each
from callgauge_dashboard.view import the_home
from callgauge_dashboard.wording import ROLES

_OPTIONAL_COLUMNS = {"recording": "Recording", "task": "Task", "system_version": "System version"}
_CHANNELS = {-1: "Mixed or mono", 0: "Left channel", 1: "Right channel"}
_Settings = dict[str, Any]


def confirm_mapping(proposal: Draft | str, study: Study | None, upload: str) -> str | None:
    """The text of study.toml so far, or None while it lacks a name. ``upload`` keys the widgets."""
    if isinstance(proposal, str):
        say("The upload has its own study.toml. Check it, then preview.", "finding")
        return st.text_area("study.toml", proposal, height=300, key=f"{upload} own")
    say("This mapping was drafted from the files. Check it, then preview.", "finding")
    say_each(proposal.doubts)
    drafted = proposal.settings
    settings = {key: value for key, value in drafted.items() if key != "caller_channel"}
    settings |= _choose_study(drafted, study, upload)
    stored = stored_rubrics(the_home(), settings["name"])
    # Each rubric that the upload answers, with the drafted rubric that it stands for.
    origins = {spelled_as_stored(name, stored): name for name in drafted["rubrics"]}
    if "batches" in drafted:
        settings["batches"] = [
            _confirm_batch(batch, proposal, stored, origins, f"{upload} {at} {bool(stored)}")
            for at, batch in enumerate(drafted["batches"])
        ]
    settings["rubrics"] = _confirm_rubrics(_answered(drafted, settings, origins), drafted, stored, upload)
    text = settings_toml(settings)
    if st.toggle("Edit as study.toml, which has more settings", key=f"{upload} as text"):
        return st.text_area("study.toml", text, height=300)
    return text if settings["name"] else None


def _choose_study(drafted: _Settings, study: Study | None, upload: str) -> _Settings:
    stored = stored_rubrics(the_home(), study.name) if study else {}
    belongs = all(spelled_as_stored(name, stored) in stored for name in drafted["rubrics"])
    first, second = st.columns(2)
    name = first.text_input(
        "Study to add it to, or a new study's name",
        study.name if study and belongs else "",
        key=f"{upload} name",
        placeholder="Needed before the preview",
    )
    remembered = drafted.get("caller_channel", -1)
    channels = {remembered: f"Channel {remembered}"} | _CHANNELS
    channel = second.selectbox("The caller's voice", channels, 0, channels.__getitem__, f"{upload} channel")
    return {"name": name.strip()} | ({"caller_channel": channel} if channel >= 0 else {})


def _confirm_batch(
    batch: _Settings, draft: Draft, stored: _Settings, origins: dict[str, str], key: str
) -> _Settings:
    files = batch["files"] if isinstance(batch["files"], str) else ", ".join(batch["files"])
    say(f"Columns of {files}", "question")
    mapped = [batch.get(name) for name in ("call", *_OPTIONAL_COLUMNS)] + list(
        batch.get("ratings", {}).values()
    )
    # A drafted column may be a pattern, such as Answer.q{n}, that no table has as it stands.
    columns = list(
        dict.fromkeys([*filter(None, mapped), *(name for each in draft.columns.values() for name in each)])
    )
    first, second = st.columns(2)
    confirmed = batch | {
        "role": first.selectbox(
            "Who rated", ROLES, list(ROLES).index(batch["role"]), ROLES.__getitem__, f"{key} role"
        ),
        "call": second.selectbox("Call", columns, key=f"{key} call"),
    }
    for place, (name, label) in zip(st.columns(3), _OPTIONAL_COLUMNS.items(), strict=True):
        index = columns.index(batch[name]) if name in batch else None
        options = ["", *columns]
        confirmed[name] = place.selectbox(
            label,
            options,
            0 if index is None else index + 1,
            lambda each: each or "No such column",
            f"{key} {name}",
        )
    if "ratings" in batch:
        confirmed["ratings"] = _confirm_ratings(batch["ratings"], columns, stored, origins, key)
    return {name: value for name, value in confirmed.items() if value != ""}


def _confirm_ratings(
    drafted: dict[str, str], columns: list[str], stored: _Settings, origins: dict[str, str], key: str
) -> dict[str, str]:
    rubric_of = {column: rubric for rubric, column in drafted.items()}
    chosen = st.multiselect("Ratings", columns, list(rubric_of), key=f"{key} ratings", wrap=True)
    places, confirmed = st.columns(3), {}
    for at, column in enumerate(chosen):
        guess = rubric_of.get(column) or column.rpartition(".")[2]
        names = list(dict.fromkeys([spelled_as_stored(guess, stored), *stored]))
        with places[at % 3].container(gap="xxsmall"):
            say(f"{column} answers the rubric", "aside")
            name = st.selectbox(
                "Rubric", names, key=f"{key} {column}", accept_new_options=True, label_visibility="collapsed"
            )
        name = spelled_as_stored(name or guess, stored)
        if name in confirmed:
            say(f"Two columns answer {name}, and only {column} will be read.", "caution")
        confirmed[name] = column
        origins.setdefault(name, guess)
    return confirmed


def _answered(drafted: _Settings, settings: _Settings, origins: dict[str, str]) -> dict[str, str]:
    """Without the rubrics whose columns were dropped or renamed."""

    def in_batches(of: _Settings) -> set[str]:
        return {name for batch in of.get("batches", []) for name in batch.get("ratings", {})}

    before, after = in_batches(drafted), in_batches(settings)
    return {name: origin for name, origin in origins.items() if name in after or origin not in before}


def _confirm_rubrics(
    origins: dict[str, str], drafted: _Settings, stored: _Settings, upload: str
) -> _Settings:
    rubrics = {name: stored[name] for name in origins if name in stored}
    if len(rubrics) < len(origins):
        say("New rubrics", "question")
    for name in (name for name in origins if name not in stored):
        guess, key = drafted["rubrics"].get(origins[name], {"scale": [1, 5]}), f"{upload} rubric {name}"
        title, first, second = st.columns(3, vertical_alignment="center")
        with title:
            say(name)
        if "labels" in guess:
            labels = first.multiselect(
                "Answers", guess["labels"], guess["labels"], key=key, accept_new_options=True, wrap=True
            )
            ordered = second.checkbox("They run from lowest to highest", "scale" in guess, f"{key} ordered")
            low = guess.get("scale", [1])[0]
            meaning = {"labels": labels} | ({"scale": [low, low + len(labels) - 1]} if ordered else {})
        else:
            ends = zip((first, second), ("Lowest", "Highest"), guess["scale"], strict=True)
            meaning = {
                "scale": [
                    place.number_input(end, value=point, key=f"{key} {end}") for place, end, point in ends
                ]
            }
        rubrics[name] = meaning | ({"question": guess["question"]} if "question" in guess else {})
    return rubrics
