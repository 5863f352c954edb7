"""Tables whose headings wrap, whose cells are always text, and whose downloads are safe in a spreadsheet."""

from collections.abc import Callable, Mapping
from functools import partial

import pandas as pd
import streamlit as st

from callgauge.spreadsheet import safe_csv
from callgauge_dashboard.browser import component
from callgauge_dashboard.text import say
from callgauge_dashboard.wording import formatted

MOST_ROWS = 200
_TABLE = component("table")

Columns = Mapping[str, str | tuple[str, str]]
"""For each column of a frame to show: its heading, or for numbers, its heading and a format specification."""


def show_table(
    name: str, frame: pd.DataFrame, columns: Columns, *, pick: str | None = None, download: bool = True
) -> str | None:
    """Empty columns are left out. Returns the ``pick`` column of a row that was just clicked."""
    headings = {
        column: (heading, "") if isinstance(heading, str) else heading
        for column, heading in columns.items()
        if frame[column].notna().any()
    }
    shown = frame.head(MOST_ROWS)
    texts = [[formatted(value, form) for value in shown[column]] for column, (_, form) in headings.items()]
    content = {
        "name": name,
        "columns": [{"title": title, "numeric": bool(form)} for title, form in headings.values()],
        "rows": list(zip(*texts, strict=True)),
        "picks": shown[pick].tolist() if pick else None,
    }
    with st.container(gap="xxsmall"):
        clicked = _TABLE(key=f"table-{name}", data=content, on_picked_change=lambda: None)
        if len(frame) > MOST_ROWS:
            say(f"These are the first {MOST_ROWS} of {len(frame):,} rows.", "aside")
        if download:
            offer_download(
                name, frame[list(headings)].set_axis([title for title, _ in headings.values()], axis=1)
            )
    return clicked.picked


def offer_download(
    name: str, frame: pd.DataFrame | Callable[[], pd.DataFrame], label: str = "Download as CSV"
) -> None:
    st.download_button(
        label,
        partial(_as_file, frame),
        f"{name.lower().replace(' ', '-')}.csv",
        "text/csv",
        key=f"download-{name}",
        on_click="ignore",
        type="tertiary",
        icon=":material/download:",
    )


def intervals(frame: pd.DataFrame) -> list[tuple[float, float] | None]:
    """The columns ``low`` and ``high`` as one."""
    return [
        None if pd.isna(low) else (low, high) for low, high in zip(frame["low"], frame["high"], strict=True)
    ]


def _as_file(frame: pd.DataFrame | Callable[[], pd.DataFrame]) -> bytes:
    # Without the byte order mark, Excel takes UTF-8 for the local code page.
    return safe_csv(frame() if callable(frame) else frame).encode("utf-8-sig")
