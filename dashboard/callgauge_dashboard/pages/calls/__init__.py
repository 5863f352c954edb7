"""Find a call, and see all that is known of it."""

from functools import partial

import streamlit as st

from callgauge_dashboard import link
from callgauge_dashboard.pages.calls.listing import LIST_CHOICES, show_list
from callgauge_dashboard.pages.calls.one_call import show_call
from callgauge_dashboard.view import View


def show(view: View) -> None:
    if name := link.asked("call"):
        link.keep("call", "turn", *LIST_CHOICES)
        st.button(
            "All calls", icon=":material/arrow_back:", on_click=partial(link.change, call=None, turn=None)
        )
        show_call(view, name)
    elif picked := show_list(view):
        link.change(call=picked)
        st.rerun()
