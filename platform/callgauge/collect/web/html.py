"""The page as one document, with its style and scripts inside, so that one request loads all of it."""

import base64
import hashlib
from importlib.resources import files
from typing import Any

import jinja2
from starlette.responses import HTMLResponse

_FOLDER = files(__package__) / "page"
# They share one scope, and the last starts the page.
_SCRIPTS = ("elements", "server", "outbox", "player", "questions", "rating", "expert", "screens", "main")

_STYLE = (_FOLDER / "page.css").read_text("utf-8")
_SCRIPT = "\n".join((_FOLDER / f"{name}.js").read_text("utf-8") for name in _SCRIPTS)
_TEMPLATE = jinja2.Template((_FOLDER / "page.html").read_text("utf-8"), autoescape=True)


def _allowed(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


_POLICY = (
    f"default-src 'none'; script-src {_allowed(_SCRIPT)}; style-src {_allowed(_STYLE)}; connect-src 'self'; "
    "media-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)


def rating_page(setup: dict[str, Any]) -> HTMLResponse:
    """``setup`` is what the scripts need to know before their first request."""
    return _document(200, script=_SCRIPT, setup=setup)


def refusal_page(message: str, status: int) -> HTMLResponse:
    return _document(status, refusal=message)


def _document(status: int, **parts: Any) -> HTMLResponse:
    return HTMLResponse(_TEMPLATE.render(style=_STYLE, **parts), status, {"Content-Security-Policy": _POLICY})
