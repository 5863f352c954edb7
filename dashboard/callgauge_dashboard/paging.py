"""Long lists, a page at a time."""

import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import streamlit as st

from callgauge_dashboard import link
from callgauge_dashboard.widgets import draw

ROWS_A_PAGE = 25


@contextmanager
def page_of(total: int) -> Iterator[slice]:
    """The rows to show, above the page numbers."""
    above, pages, page = st.container(), math.ceil(total / ROWS_A_PAGE), 1
    if pages > 1:
        with suppress(ValueError):
            page = min(max(int(link.asked(link.PAGE_KEY) or 1), 1), pages)
        draw(st.pagination, pages, **link.bound(link.PAGE_KEY, page))
    with above:
        yield slice((page - 1) * ROWS_A_PAGE, page * ROWS_A_PAGE)
