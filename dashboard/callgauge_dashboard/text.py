"""Sentences on a page. Anything that may hold a user's text goes through here, and never through Markdown."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from html import escape
from typing import Literal

import streamlit as st

from callgauge_workers.errors import CallgaugeError

Kind = Literal["answer", "finding", "plain", "aside", "question", "next", "caution", "problem", "done"]


def say(text: str, kind: Kind = "plain") -> None:
    role = {"problem": ' role="alert"', "done": ' role="status"'}.get(kind, "")
    st.html(f'<p class="cg-text cg-{kind}"{role}>{_markup(text)}</p>')


def say_each(notes: Sequence[str]) -> None:
    """What a reader must know to judge the figures beside them."""
    if notes:
        st.html(f'<ul class="cg-notes">{"".join(f"<li>{_markup(note)}</li>" for note in notes)}</ul>')


def show_facts(facts: Mapping[str, str], *, large: bool = False) -> None:
    pairs = (f"<div><dt>{escape(name)}</dt><dd>{escape(value)}</dd></div>" for name, value in facts.items())
    st.html(f'<dl class="cg-facts{" cg-large" if large else ""}">{"".join(pairs)}</dl>')


@contextmanager
def explained() -> Iterator[None]:
    """Show an error that is meant for the user, and go on with the page."""
    try:
        yield
    except CallgaugeError as error:
        say(str(error), "problem")


def _markup(text: str) -> str:
    return re.sub(r"`(callgauge [^`]*)`", r"<code>\1</code>", escape(text))
