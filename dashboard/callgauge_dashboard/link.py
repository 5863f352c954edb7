"""Choices that live in the address, so that a link, a reload and Back show what was seen.

Streamlit's own binding leaves defaults out, drops an unknown value without a word, and forgets a page's
choices on the way back to it. Here each widget is set from the address, and the address gets every choice.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any, TypeVar
from urllib.parse import urlencode

import streamlit as st

from callgauge_dashboard.browser import component
from callgauge_dashboard.text import say
from callgauge_dashboard.widgets import draw

Option = TypeVar("Option")
Values = dict[str, list[str]]

FILTER_KEYS = ("task", "batch", "version", "since", "until")
PAGE_KEY = "page"
_ON_EVERY_PAGE = ("study", *FILTER_KEYS)
_ADDRESS = component("address")
_LONGEST_SEARCH = 200


@dataclass
class _Link:
    asked: Values = field(default_factory=dict)
    """What the page is to show."""
    shown: Values = field(default_factory=dict)
    """What it has shown so far."""
    changed: Values = field(default_factory=dict)
    """What the reader has chosen since the address was last written."""
    carried: Values = field(default_factory=dict)
    """The study and filters, since the menu opens a page with a bare address."""


def _link() -> _Link:
    return st.session_state.setdefault("link", _Link())


def read_address() -> None:
    """Before any choice is drawn."""
    link = _link()
    given = {
        key: [each.replace("\0", "") for each in st.query_params.get_all(key)] for key in st.query_params
    }
    link.asked, link.shown = ({} if "study" in given else link.carried) | given | link.changed, {}
    link.carried = {key: link.asked[key] for key in _ON_EVERY_PAGE if key in link.asked}


def write_address(page: str) -> None:
    """After the last choice. The reader's own gets a place in the history, and a default does not."""
    link = _link()
    shown = {key: values for key, values in link.shown.items() if values}
    link.carried = {key: shown[key] for key in _ON_EVERY_PAGE if key in shown}
    if link.changed:
        st.query_params.from_dict(shown)
        link.changed = {}
    # The menu's link to the open page changes nothing by itself.
    on_menu = {"on_menu_change": lambda: change(call=None, turn=None)} if "call" in shown else {}
    # The script runs again only when its data change, and two pages may have the same query.
    address = {"page": page, "query": urlencode(shown, doseq=True), "menu": bool(on_menu)}
    _ADDRESS(key="address", data=address, **on_menu)


def change(**choices: Any) -> None:
    """From a callback, or before a rerun. None takes a choice out of the address."""
    for key, choice in choices.items():
        several = choice if isinstance(choice, list) else [] if choice in (None, "") else [choice]
        _link().changed[key] = list(map(str, several))


def asked(key: str) -> str | None:
    return next(reversed(_link().asked.get(key, [])), None)


def keep(*keys: str) -> None:
    """Leave in the address what no widget shows just now."""
    link = _link()
    link.shown |= {key: link.asked[key] for key in keys if key in link.asked}


def bound(key: str, value: Any, clears: Sequence[str] = ()) -> dict[str, Any]:
    """Arguments for ``draw``, by which a widget writes its changes. These drop what it ``clears``."""
    several = value if isinstance(value, list) else [] if value in (None, "") else [value]
    _link().shown[key] = list(map(str, several))
    # Any other choice makes a list another list, which starts again from its first page.
    dropped = dict.fromkeys([*clears, PAGE_KEY])
    return {"key": f"link {key}", "value": value, "on_change": lambda new: change(**dropped | {key: new})}


def pick(key: str, options: Mapping[Option, str], what: str, default: Option | None = None) -> Option:
    """The option that the address names, by its value or its label. Otherwise the default, or the first."""
    named = {label: each for each, label in options.items()} | {str(each): each for each in options}
    fallback = next(iter(options)) if default is None else default
    wanted = asked(key)
    # After the reader's own choice, another that no longer fits just gives way.
    if wanted is not None and wanted not in named and not _link().changed:
        say(f"The link's {what} “{wanted}” is not here, so this is “{options[fallback]}”.", "caution")
    return named.get(wanted or "", fallback)


def select(
    label: str,
    key: str,
    options: Mapping[Option, str] | Sequence[Option],
    default: Any = None,
    clears: Sequence[str] = (),
    **look: Any,
) -> Option:
    """One of ``options``, which are labels or have them."""
    labels = options if isinstance(options, Mapping) else {each: str(each) for each in options}
    chosen = pick(key, labels, label.lower(), default)
    draw(st.selectbox, label, labels, format_func=labels.__getitem__, **bound(key, chosen, clears), **look)
    return chosen


def select_several(label: str, key: str, options: Sequence[str]) -> tuple[str, ...]:
    """An unknown value stays chosen, so that it can be named and taken out."""
    chosen = list(dict.fromkeys(filter(None, _link().asked.get(key, []))))
    if options or chosen:
        offered = list(dict.fromkeys([*options, *chosen]))
        draw(st.multiselect, label, offered, placeholder="All", **bound(key, chosen))
    return tuple(chosen)


def search(label: str, key: str, **look: Any) -> str:
    """What the reader has typed to narrow a list."""
    text = (asked(key) or "")[:_LONGEST_SEARCH]
    draw(
        st.text_input, label, icon=":material/search:", max_chars=_LONGEST_SEARCH, **bound(key, text), **look
    )
    return text.strip()


def asked_day(key: str) -> date | None:
    try:
        return date.fromisoformat(text) if (text := asked(key)) else None
    except ValueError:
        say(f"The link's date “{text}” is not written as 2025-03-01, so it is not used.", "caution")
        return None
