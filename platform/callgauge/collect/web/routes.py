"""The rating page's requests. The server keeps nothing between them, so it can be restarted at any time."""

import logging
import time
from collections.abc import Awaitable, Callable
from http import HTTPStatus

from pydantic import BaseModel, Field, ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Route

from callgauge.calls.previews import preview_of
from callgauge.collect.answers import Change
from callgauge.collect.refusals import Invalid, NotFound, Refusal
from callgauge.collect.visits import Move, State
from callgauge.collect.web import limits
from callgauge.collect.web.beeps import beeps_wav
from callgauge.collect.web.doors import BROWSER_COOKIE, WRONG_LINK, DashboardDoor, LinkDoor, Unnamed
from callgauge.collect.web.html import refusal_page
from callgauge.collect.worker_visits import WorkerVisit
from callgauge_workers.errors import CallgaugeError, MediaError

logger = logging.getLogger("callgauge")

_HEADERS = {
    # A browser's cache would be a copy that `callgauge forget` cannot reach.
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    # The address holds the secret.
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Robots-Tag": "noindex",
}

_Handler = Callable[[Request, bytes], Response | State]


class _Start(BaseModel):
    consents: bool = False


class _Heard(BaseModel):
    attempt: int
    beeps: int


class _Name(BaseModel):
    name: str | None = Field(None, max_length=1000)


class RatingRoutes:
    """The page and its requests, behind one door."""

    def __init__(self, door: LinkDoor | DashboardDoor) -> None:
        self._door = door
        self._of_browser = limits.RateLimit(limits.REQUESTS_OF_A_BROWSER)
        self._of_address = limits.RateLimit(limits.REQUESTS_OF_AN_ADDRESS)
        self._starts = limits.RateLimit(limits.STARTS_OF_AN_ADDRESS)

    @property
    def routes(self) -> list[Route]:
        handlers: dict[str, _Handler] = {
            "POST /{session}/save": self._save,
            "POST /{session}/move": self._move,
            "POST /{session}/state": self._refresh,
            "POST /{session}/heard": self._check_sound,
            "GET /{session}/beeps": self._beeps,
            "GET /{session}/media/{position:int}/{index:int}": self._recording,
            "POST /open": self._open,
            "POST /start": self._start,
            "POST /name": self._name,
            "GET ": lambda request, _: self._door.page(request),
        }
        return [
            Route(self._door.path + path, self._endpoint(handler), methods=[method])
            for request, handler in handlers.items()
            for method, path in [request.split(" ")]
        ]

    def _endpoint(self, handler: _Handler) -> Callable[[Request], Awaitable[Response]]:
        async def endpoint(request: Request) -> Response:
            try:
                self._of_address.count(_address(request))
                if browser := request.cookies.get(BROWSER_COOKIE):
                    self._of_browser.count(browser[:64])
                reply = await run_in_threadpool(handler, request, await limits.read_body(request))
                response = reply if isinstance(reply, Response) else _json(reply)
            except Refusal as refusal:
                response = refuse(request, refusal)
            except (ValidationError, ClientDisconnect):
                response = refuse(request, Invalid("The request is not one that this page sends."))
            except CallgaugeError as error:
                # The cause may name the database or the study, which is not for workers to read.
                logger.warning("%s", error)
                response = _refused(request, "The server is busy.", HTTPStatus.SERVICE_UNAVAILABLE)
            response.headers.update(_HEADERS)
            return response

        return endpoint

    def _open(self, request: Request, _: bytes) -> State:
        try:
            return self._door.visit(request).open()
        except Unnamed:
            return {"screen": "name"}

    def _name(self, request: Request, body: bytes) -> Response:
        if not isinstance(self._door, DashboardDoor):
            raise NotFound(WRONG_LINK)
        response = _json({})
        self._door.sign_in(request, response, _Name.model_validate_json(body).name)
        return response

    def _start(self, request: Request, body: bytes) -> State:
        visit = self._worker_visit(request)
        self._starts.count(_address(request))
        return visit.start(consents=_Start.model_validate_json(body).consents)

    def _refresh(self, request: Request, _: bytes) -> State:
        return self._door.visit(request).refresh(_session(request))

    def _save(self, request: Request, body: bytes) -> State:
        return self._door.visit(request).save(_session(request), Change.model_validate_json(body))

    def _move(self, request: Request, body: bytes) -> State:
        return self._door.visit(request).move(_session(request), Move.model_validate_json(body))

    def _check_sound(self, request: Request, body: bytes) -> State:
        visit, heard = self._worker_visit(request), _Heard.model_validate_json(body)
        return visit.check_sound(_session(request), heard.attempt, heard.beeps)

    def _beeps(self, request: Request, _: bytes) -> Response:
        return Response(
            beeps_wav(self._worker_visit(request).beeps(_session(request))), media_type="audio/wav"
        )

    def _recording(self, request: Request, _: bytes) -> Response:
        position = min(request.path_params["position"], 2**31 - 1)
        sha256 = self._door.visit(request).recording(
            _session(request), position, request.path_params["index"]
        )
        try:
            preview = preview_of(self._door.home, sha256)
        except MediaError:
            raise NotFound("The recording cannot be played.") from None
        return FileResponse(preview.path, media_type=preview.mime_type)

    def _worker_visit(self, request: Request) -> WorkerVisit:
        visit = self._door.visit(request)
        if not isinstance(visit, WorkerVisit):
            raise NotFound(WRONG_LINK)
        return visit


def refuse(request: Request, refusal: Refusal) -> Response:
    return _refused(request, str(refusal), refusal.status)


def _refused(request: Request, message: str, status: int) -> Response:
    if request.method == "POST":
        return JSONResponse({"refusal": message}, status)
    return refusal_page(message, status)


def _json(state: State) -> Response:
    """With the server's clock, by which the page stamps each answer."""
    return JSONResponse(state | {"now": round(time.time() * 1000)})


def _session(request: Request) -> str:
    """PostgreSQL cannot even look for a name with a NUL in it."""
    return request.path_params["session"].replace("\0", " ")


def _address(request: Request) -> str:
    return request.client.host if request.client else ""
