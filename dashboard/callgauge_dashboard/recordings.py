"""Serves recordings from disk, a range at a time. Streamlit's own players would hold each in memory."""

from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, Response
from starlette.routing import Route

from callgauge.calls.previews import preview_of
from callgauge_dashboard.view import the_home
from callgauge_workers.errors import CallgaugeError


def recording_url(sha256: str) -> str:
    return f"/recordings/{sha256}"


def _serve(request: Request) -> Response:
    try:
        preview = preview_of(the_home(), request.path_params["sha256"])
    except (CallgaugeError, OSError) as error:
        return PlainTextResponse(f"The recording cannot be played: {error}", 404)
    # A browser's cache would be a copy that `callgauge forget` cannot reach.
    return FileResponse(preview.path, media_type=preview.mime_type, headers={"Cache-Control": "no-store"})


RECORDING_ROUTE = Route(recording_url("{sha256}"), _serve)
