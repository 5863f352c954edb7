"""Find a call, and see all that is known of it."""

import streamlit as st

from callgauge_dashboard.pages.calls.listing import show_list
from callgauge_dashboard.pages.calls.one_call import show_call
from callgauge_dashboard.sidebar import close_call
from callgauge_dashboard.view import View


def show(view: View) -> None:
    if name := st.query_params.get("call"):
        st.button("All calls", icon=":material/arrow_back:", on_click=close_call)
        show_call(view, name.replace("\0", ""))
    elif picked := show_list(view):
        st.query_params["call"] = picked
        st.rerun()
