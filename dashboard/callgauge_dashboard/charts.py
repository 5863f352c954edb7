"""The pieces that charts share. They are plain Vega-Lite: Altair's checks cost more than a page may take."""

import json
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd
import streamlit as st

from callgauge.colours import ROLE_COLOURS
from callgauge_dashboard.theme import INK, ROLE_SHAPES
from callgauge_dashboard.wording import ROLES

Spec = dict[str, Any]
MOST_ROWS = 24
"""Rows or panels in one chart. The table below it has the rest."""

_ON_A_PHONE = "windowSize()[0] < 640"
_CONFIG = {
    "axis": {"labelFontSize": 13, "titleFontSize": 13, "labelLimit": 340, "titlePadding": 10},
    "legend": {
        "orient": "top",
        "columns": {"expr": f"{_ON_A_PHONE} ? 1 : 0"},
        "title": None,
        "labelFontSize": 13,
        "labelLimit": 340,
        "columnPadding": 18,
        "symbolOpacity": 1,
        "symbolStrokeWidth": 0,
        "symbolSize": 150,
        "offset": 12,
    },
}
_LETTER_PIXELS = 6.5
_LETTERS_ON_A_PHONE = 21
_PADDING = {"left": 8, "right": 4, "top": 4, "bottom": 4}


def draw(frame: pd.DataFrame, spec: Spec, description: str, *, height: int) -> None:
    """``height`` is that of the plot, without its axes and legend."""
    sizes = {"height": height, "autosize": {"type": "fit-x", "contains": "padding"}}
    st.vega_lite_chart(
        frame, spec | sizes | {"config": _CONFIG, "padding": _PADDING}, width="stretch", alt=description
    )


def names_on_axis(field: str, order: Iterable[str], **axis: Any) -> Spec:
    """Down the side. On a phone, each name may take two lines."""
    names = list(dict.fromkeys(order))
    lines = _in_lines(
        names,
        [
            textwrap.wrap(name, _LETTERS_ON_A_PHONE, max_lines=2, placeholder="\N{HORIZONTAL ELLIPSIS}")
            for name in names
        ],
    )
    return _names(
        field, names, {"labelExpr": f"{_ON_A_PHONE} ? {lines} : datum.value", "labelOverlap": False} | axis
    )


def names_across(field: str, order: Iterable[str], room: int = 800, room_on_a_phone: int = 270) -> Spec:
    """Wrapped to share ``room`` pixels, or slanted if single words are too long for that."""
    names = list(dict.fromkeys(order))
    (narrow, narrow_angle), (wide, wide_angle) = (_fitted(names, each) for each in (room_on_a_phone, room))
    angle = f"({_ON_A_PHONE} ? {narrow_angle} : {wide_angle})"
    axis = {
        "labelExpr": f"{_ON_A_PHONE} ? {narrow} : {wide}",
        "labelAngle": {"expr": angle},
        "labelAlign": {"expr": f"{angle} ? 'right' : 'center'"},
        "labelBaseline": "top",
        "labelLimit": {"expr": f"{_ON_A_PHONE} ? 130 : 340"},
        "labelOverlap": len(names) > 40,
    }
    return _names(field, names, axis)


def _names(field: str, names: list[str], axis: Spec) -> Spec:
    axis = axis | {"labelFlush": False}
    return {"field": field, "type": "nominal", "scale": {"domain": names}, "title": None, "axis": axis}


def _fitted(names: list[str], room: int) -> tuple[str, int]:
    """An expression for the labels, and their angle."""
    letters = max(int((room / max(len(names), 1) - 4) / _LETTER_PIXELS), 1)
    lines = [textwrap.wrap(name, letters, break_long_words=False) for name in names]
    if any(len(each) > 4 or max(map(len, each), default=0) > letters for each in lines):
        return "datum.value", -35
    return _in_lines(names, lines), 0


def _in_lines(names: list[str], lines: list[list[str]]) -> str:
    """An expression that gives a label's lines."""
    return f"{json.dumps(lines)}[indexof({json.dumps(names)}, datum.value)]"


def numbers_on_axis(
    field: str, title: str | None, domain: Sequence[float] | None = None, **axis: Any
) -> Spec:
    scale = {"domain": list(domain), "clamp": True, "nice": False} if domain else {}
    return {"field": field, "type": "quantitative", "title": title, "scale": scale, "axis": axis}


def by_role(roles: Iterable[str]) -> dict[str, Spec]:
    """The ``color``, ``shape`` and ``offset`` of a field ``who`` that holds the roles' plain names."""
    given = set(roles)
    present = [role for role in ROLES if role in given]
    domain = [ROLES[role] for role in present]
    return series(
        "who", domain, [ROLE_COLOURS[role] for role in present], [ROLE_SHAPES[role] for role in present]
    )


def series(field: str, names: list[str], colours: list[str], shapes: list[str]) -> dict[str, Spec]:
    named = {"field": field, "type": "nominal", "title": None}
    return {
        "color": named | {"scale": {"domain": names, "range": colours}},
        "shape": named | {"scale": {"domain": names, "range": shapes}},
        "offset": named | {"scale": {"domain": names}},
    }


def dots_with_intervals(along: str, value: Spec, look: dict[str, Spec]) -> list[Spec]:
    """Layers for a ``value`` between the fields ``low`` and ``high``, on the axis ``along``."""
    ends = {along: value | {"field": "low"}, f"{along}2": {"field": "high"}}
    return [
        {
            "mark": {"type": "rule", "strokeWidth": 2.5, "strokeCap": "round", "opacity": 0.55},
            "encoding": ends | {"color": look["color"]},
        },
        {
            "mark": {"type": "point", "filled": True, "size": 110, "opacity": 1},
            "encoding": {along: value, "color": look["color"], "shape": look["shape"]},
        },
    ]


def counted_bars(frame: pd.DataFrame, colour: str, axis_title: str, form: str, description: str) -> None:
    """A bar for each ``name``, as long as its ``value``, which is also written beside it."""
    reach = [min(frame["value"].min(), 0), max(frame["value"].max() * 1.12, 1e-3)]
    written = {"type": "text", "align": "left", "dx": 6, "fontSize": 13, "color": INK}
    spec = {
        "encoding": {
            "y": names_on_axis("name", frame["name"]),
            "x": numbers_on_axis("value", axis_title, reach, labels=False, grid=False),
        },
        "layer": [
            {"mark": {"type": "bar", "color": colour, "height": 16, "cornerRadiusEnd": 3}},
            {
                "transform": [{"calculate": "max(datum.value, 0)", "as": "end"}],
                "mark": written,
                "encoding": {"x": {"field": "end"}, "text": {"field": "value", "format": form}},
            },
        ],
    }
    draw(frame[["name", "value"]], spec, description, height=32 * len(frame))


def tooltip(**fields: str | tuple[str, str]) -> list[Spec]:
    """Headings by field, with a d3 format for numbers."""
    return [
        {"field": field, "type": "nominal", "title": heading}
        if isinstance(heading, str)
        else {"field": field, "type": "quantitative", "title": heading[0], "format": heading[1]}
        for field, heading in fields.items()
    ]
