"""Long lists, a page at a time."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

ROWS_A_PAGE = 25


@contextmanager
def page_of(total: int, listing: object) -> Iterator[slice]:
    """The rows to show, above the page numbers. A new ``listing`` starts again from the first page."""
    above, pages, page = st.container(), math.ceil(total / ROWS_A_PAGE), 1
    if pages > 1:
        page = st.pagination(pages, key=f"page-{hash((listing, pages))}", persist_state="page")
    with above:
        yield slice((page - 1) * ROWS_A_PAGE, page * ROWS_A_PAGE)
