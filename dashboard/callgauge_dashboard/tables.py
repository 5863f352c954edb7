"""Tables whose headings wrap, whose cells are always text, and whose downloads are safe in a spreadsheet."""

import re
from collections.abc import Callable, Mapping

import pandas as pd
import streamlit as st

from callgauge.spreadsheet import safe_csv
from callgauge_dashboard.browser import component
from callgauge_dashboard.text import say
from callgauge_dashboard.wording import formatted

MOST_ROWS = 200
_LONGEST_FILE_NAME = 120
_TABLE = component("table")

Columns = Mapping[str, str | tuple[str, str]]
"""For each column of a frame to show: its heading, or for numbers, its heading and a format specification."""
About = Mapping[str, object]
"""What a table is of, such as its rubric: columns that its download gets, after the study and the filters."""
UNFILTERED: About = {"Filters": "none"}


def show_table(
    name: str,
    frame: pd.DataFrame,
    columns: Columns,
    *,
    pick: str | None = None,
    download: bool = True,
    about: About | None = None,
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
            offer_download(name, lambda: _under_headings(frame, headings), about=about)
    return clicked.picked


def offer_download(
    name: str, table: Callable[[], pd.DataFrame], label: str = "Download as CSV", about: About | None = None
) -> None:
    """``table`` is called only when the button is pressed."""
    view = st.session_state["view"]
    named = {"Study": view.study.name, "Filters": view.filters.describe() or "none", **(about or {})}
    words = re.findall(r"\w+", " ".join([name, *(str(value) for value in named.values() if value != "none")]))
    st.download_button(
        label,
        # Without the byte order mark, Excel takes UTF-8 for the local code page.
        lambda: safe_csv(_with_columns(table(), named)).encode("utf-8-sig"),
        f"{'-'.join(words).lower()[:_LONGEST_FILE_NAME]}.csv",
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


def _under_headings(frame: pd.DataFrame, headings: Mapping[str, tuple[str, str]]) -> pd.DataFrame:
    """An interval becomes two columns of numbers."""
    parts = []
    for column, (title, _) in headings.items():
        values = frame[column].reset_index(drop=True)
        if values.map(lambda value: isinstance(value, list | tuple)).any():
            ends = [value if isinstance(value, list | tuple) else (None, None) for value in values]
            parts.append(pd.DataFrame(ends, columns=[f"{title}, low", f"{title}, high"], dtype=float))
        else:
            parts.append(values.to_frame(title))
    return pd.concat(parts, axis=1)


def _with_columns(frame: pd.DataFrame, constants: About) -> pd.DataFrame:
    return frame.assign(**{name: value for name, value in constants.items() if name not in frame})
