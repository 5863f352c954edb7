"""Widgets whose value is kept elsewhere: in the address, or in an upload's study.toml."""

from collections.abc import Callable
from typing import Any

import streamlit as st

_DEFAULT_ARGUMENTS = {
    "checkbox": "value",
    "multiselect": "default",
    "number_input": "value",
    "pagination": "default",
    "text_area": "value",
    "text_input": "value",
}


def draw(
    widget: Callable[..., Any],
    *arguments: Any,
    key: str,
    value: Any,
    on_change: Callable[[Any], None],
    **look: Any,
) -> Any:
    """Have ``widget`` show ``value``, and hand a new one to ``on_change``.

    Streamlit sends a set value once. A widget whose script reaches the browser after the next rerun starts
    from its default, and reports that as the reader's choice. So the value is the default too.
    """
    kind = widget.__name__
    if kind == "selectbox":
        options = list(arguments[1])
        look["index"] = options.index(value) if value in options else None
    elif kind in _DEFAULT_ARGUMENTS:
        look[_DEFAULT_ARGUMENTS[kind]] = value
    # A date with a default cannot be emptied, so it is sent each time instead.
    resent = kind == "date_input" and value is not None
    if resent or key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value
    return widget(*arguments, key=key, on_change=lambda: on_change(st.session_state[key]), **look)
