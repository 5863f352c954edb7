"""An upload's study.toml as a form: which study, which columns, and which scales.

Every field is drawn from the saved text, and writes its changes back to that.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from callgauge.ingest.advice import worded_for_upload
from callgauge.ingest.uploads.loading import spelled_as_stored, stored_rubrics
from callgauge.ingest.uploads.mapping import (
    BatchOutline,
    Outline,
    RubricOutline,
    Upload,
    choose_study,
    map_column,
    put,
)
from callgauge.study.studies import study_names
from callgauge_dashboard.permission import confirm_admin
from callgauge_dashboard.text import say, say_each
from callgauge_dashboard.view import the_home
from callgauge_dashboard.visitors import Visitor
from callgauge_dashboard.widgets import draw
from callgauge_dashboard.wording import ROLES
from callgauge_workers.errors import CallgaugeError

_COLUMNS = {"call": "Call", "recording": "Recording", "task": "Task", "system_version": "System version"}
_CHANNELS = {-1: "Find it, or mono", 0: "Left channel", 1: "Right channel"}
_WAITING = "changes to the upload"


def change_later(change: Callable[[], None]) -> None:
    """For a widget's callback. It cannot wait for a role check itself: the next click would cut it short."""
    st.session_state.setdefault(_WAITING, []).append(change)


def make_changes(visitor: Visitor) -> None:
    """Make the changes that were put off, or drop them if the visitor is no longer an admin."""
    if not st.session_state.get(_WAITING):
        return
    try:
        confirm_admin(visitor)
    except CallgaugeError:
        del st.session_state[_WAITING]
        raise
    with worded_for_upload():
        for change in st.session_state.pop(_WAITING):
            change()


def show_mapping(upload: Upload) -> None:
    outline = None if upload.drafted is None else upload.outline
    if upload.drafted is None:
        say("The upload has its own study.toml. Check it, then preview.", "finding")
    elif outline is None:
        say("The form cannot show this study.toml. Preview says what is wrong with it.", "finding")
    else:
        say("This mapping was drafted from the files. Check it, then preview.", "finding")
        say_each(upload.doubts)
        stored = stored_rubrics(the_home(), outline.name)
        _show_study(upload, outline)
        for at, batch in enumerate(outline.batches):
            _show_batch(upload, at, batch, list(stored))
        new = {
            name: each
            for name, each in outline.rubrics.items()
            if spelled_as_stored(name, stored) not in stored
        }
        if new:
            say("New rubrics", "question")
        for name, rubric in new.items():
            _show_rubric(upload, name, rubric)

    def rewrite(text: str) -> None:
        upload.text = text
        upload.save()

    with st.expander(
        "Edit as study.toml, which has more settings", outline is None, key=f"toml {upload.folder.name}"
    ):
        draw(st.text_area, "study.toml", height=300, **_bound(upload, "text", upload.text, rewrite))


def _bound(upload: Upload, name: str, value: Any, change: Callable[[Any], None]) -> dict[str, Any]:
    """Arguments for ``draw``, by which a widget hands a new value to ``change``."""

    def edit(new: Any) -> None:
        upload.reload()
        change(new)

    key = f"{upload.folder.name} {name}"
    return {"key": key, "value": value, "on_change": lambda new: change_later(partial(edit, new))}


def _show_study(upload: Upload, outline: Outline) -> None:
    with the_home().reading() as connection:
        known = study_names(connection)
    chosen, (first, second, third) = outline.name if outline.name in known else "", st.columns(3)

    def name_study(name: str) -> None:
        if name.strip() in known:
            choose_study(the_home(), upload, name.strip())
            return
        with upload.editing() as keys:
            keys["name"] = name.strip()

    def set_channel(channel: int) -> None:
        with upload.editing() as keys:
            put(keys, "caller_channel", channel if channel >= 0 else None)

    draw(
        first.selectbox,
        "Study to add it to",
        ["", *known],
        format_func=lambda name: name or "A new study",
        **_bound(upload, "study", chosen, partial(choose_study, the_home(), upload)),
    )
    if not chosen:
        draw(second.text_input, "The new study's name", **_bound(upload, "name", outline.name, name_study))
    channel = -1 if outline.caller_channel is None else outline.caller_channel
    channels = _CHANNELS | {channel: _CHANNELS.get(channel, f"Channel {channel}")}
    draw(
        (second if chosen else third).selectbox,
        "The caller's voice",
        channels,
        format_func=channels.__getitem__,
        **_bound(upload, "channel", channel, set_channel),
    )


def _show_batch(upload: Upload, at: int, batch: BatchOutline, stored: list[str]) -> None:
    def bound(key: str) -> dict[str, Any]:
        def change(value: str) -> None:
            with upload.editing() as keys:
                put(keys["batches"][at], key, value or None)

        return _bound(upload, f"{at} {key}", getattr(batch, key), change)

    say(f"Columns of {batch.files if isinstance(batch.files, str) else ', '.join(batch.files)}", "question")
    rubric_of = {column: rubric for rubric, column in (batch.ratings or {}).items()}
    # A drafted column may be a pattern, such as Answer.q{n}, that no table has as it stands.
    columns = list(
        filter(None, dict.fromkeys([*(getattr(batch, key) for key in _COLUMNS), *rubric_of, *upload.columns]))
    )
    first, *places = *st.columns(2), *st.columns(3)
    roles = ROLES | {batch.role: ROLES.get(batch.role, batch.role or "Not said")}
    draw(first.selectbox, "Who rated", roles, format_func=roles.__getitem__, **bound("role"))
    for place, (key, label) in zip(places, _COLUMNS.items(), strict=True):
        draw(
            place.selectbox,
            label,
            ["", *columns],
            format_func=lambda name: name or "No such column",
            **bound(key),
        )
    if batch.ratings is None:
        return

    def choose_columns(chosen: list[str]) -> None:
        for column in (each for each in rubric_of if each not in chosen):
            map_column(the_home(), upload, at, column, None)
        for column in (each for each in chosen if each not in rubric_of):
            map_column(the_home(), upload, at, column, column.rpartition(".")[2] or column)

    in_order = sorted(
        rubric_of, key=lambda name: (upload.columns.index(name) if name in upload.columns else -1, name)
    )
    draw(
        st.multiselect,
        "Ratings",
        columns,
        wrap=True,
        **_bound(upload, f"{at} ratings", in_order, choose_columns),
    )
    thirds = st.columns(3)
    for number, column in enumerate(in_order):
        with thirds[number % 3].container(gap="xxsmall"):
            say(f"{column} answers the rubric", "aside")
            draw(
                st.selectbox,
                "Rubric",
                list(dict.fromkeys([rubric_of[column], *stored])),
                accept_new_options=True,
                label_visibility="collapsed",
                **_bound(
                    upload,
                    f"{at} of {column}",
                    rubric_of[column],
                    partial(map_column, the_home(), upload, at, column),
                ),
            )


def _show_rubric(upload: Upload, name: str, rubric: RubricOutline) -> None:
    def define(labels: list[str] | None, scale: list[int] | None) -> None:
        with upload.editing() as keys:
            put(keys["rubrics"][name], "labels", labels)
            put(
                keys["rubrics"][name],
                "scale",
                scale and [scale[0], scale[0] + len(labels) - 1] if labels else scale,
            )

    def set_end(end: int, point: int) -> None:
        with upload.editing() as keys:
            keys["rubrics"][name].setdefault("scale", [1, 5])[end] = point

    title, first, second = st.columns(
        [1, 2, 1] if rubric.labels is not None else 3, vertical_alignment="center"
    )
    with title:
        say(name)
    if (labels := rubric.labels) is None:
        for end, (place, label) in enumerate(((first, "Lowest"), (second, "Highest"))):
            point = (rubric.scale or (1, 5))[end]
            draw(
                place.number_input,
                label,
                step=1,
                **_bound(upload, f"rubric {name} {label}", point, partial(set_end, end)),
            )
        return
    drafted = (upload.drafted or {}).get("rubrics", {}).get(name, {}).get("labels", [])
    draw(
        first.multiselect,
        "Answers",
        [*drafted, *(each for each in labels if each not in drafted)],
        accept_new_options=True,
        wrap=True,
        **_bound(upload, f"rubric {name} labels", labels, lambda chosen: define(chosen, rubric.scale)),
    )
    draw(
        second.checkbox,
        "They run from lowest to highest",
        **_bound(
            upload,
            f"rubric {name} ordered",
            bool(rubric.scale),
            lambda on: define(labels, [1, 1] if on else None),
        ),
    )
