"""Checks a visitor's role at the moment of a write.

Streamlit knows only the headers with which a tab connected, perhaps hours ago. So the page is made to send
a new request, which passes the proxy and comes with the role that the visitor has now.
"""

import getpass
import secrets
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress

import streamlit as st
from starlette.datastructures import Headers

from callgauge.study.actions import record_action
from callgauge_dashboard.view import View, the_home
from callgauge_dashboard.visitors import Visitor, named_by_proxy
from callgauge_workers.errors import CallgaugeError

ROLE_CHECK = "/role-check/"
_SECONDS_TO_ANSWER = 15
_asked: dict[str, Future[Visitor | None]] = {}


@contextmanager
def admin_action(view: View, action: str) -> Iterator[str]:
    """Put round every write. It yields the admin's name, and records the action if it succeeds."""
    admin = confirm_admin(view.visitor)
    yield admin
    record_action(the_home(), admin, action, study=view.study.name)


def confirm_admin(visitor: Visitor) -> str:
    """The name to record for a write. Raises ``CallgaugeError`` unless the visitor is an admin right now."""
    if visitor.name is None:
        return _account()
    ticket, answer = secrets.token_hex(16), Future[Visitor | None]()
    _asked[ticket] = answer
    try:
        st.html(f'<img src="{ROLE_CHECK}{ticket}" alt="" hidden>')
        current = answer.result(_SECONDS_TO_ANSWER)
    except TimeoutError:
        raise CallgaugeError(
            "Your login could not be checked, so nothing was changed. Reload the page."
        ) from None
    finally:
        del _asked[ticket]
    if current is None or not current.may_manage:
        raise CallgaugeError("You are no longer an admin, so nothing was changed.")
    return current.name or visitor.name


def answer_role_check(path: str, headers: Headers) -> None:
    if (answer := _asked.get(path.removeprefix(ROLE_CHECK))) and not answer.done():
        answer.set_result(named_by_proxy(headers))


def _account() -> str:
    """Without a proxy there is no login, so the account that runs the dashboard is recorded."""
    with suppress(KeyError, OSError):
        return getpass.getuser()
    return "this machine"
