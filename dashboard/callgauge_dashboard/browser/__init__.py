"""The scripts and styles that run in the browser. They write data as text nodes only."""

from importlib.resources import files
from typing import Any

import streamlit as st


def source(name: str) -> str:
    return (files(__name__) / name).read_text(encoding="utf-8")


def component(name: str) -> Any:
    script = source("elements.js") + source(f"{name}.js")
    style = (
        source("elements.css") + source(f"{name}.css")
        if (files(__name__) / f"{name}.css").is_file()
        else None
    )
    return st.components.v2.component(f"callgauge_{name}", js=script, css=style)
