"""The two ways to the rating page, which each say who a request is from: a secret link, or the dashboard."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from typing import Any, NamedTuple
from urllib.parse import urlencode

from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from callgauge.collect.catalog import Catalog, catalog_of
from callgauge.collect.collections import Collection, collection_with_secret
from callgauge.collect.enrolment import MARKETPLACE_ID, Worker
from callgauge.collect.expert_visits import USUAL_GOAL, ExpertVisit, default_level
from callgauge.collect.experts import LINK_PREFIX, expert_with_secret, register_expert, signed_in_expert
from callgauge.collect.refusals import Invalid, NotFound, Refusal
from callgauge.collect.sessions import Session, new_secret
from callgauge.collect.visits import Visit
from callgauge.collect.web.html import rating_page
from callgauge.collect.worker_visits import WorkerVisit
from callgauge.digests import digest
from callgauge.home import Home
from callgauge.ingest.tables.spelling import name_key
from callgauge.study.filters import Filters
from callgauge.study.studies import find_study, study_names
from callgauge.text_files import plain_text
from callgauge_workers.errors import CallgaugeError
from callgauge_workers.levels import SPEAKER_OF_LEVEL

BROWSER_COOKIE = "callgauge_browser"
WRONG_LINK = "This link does not work. It may be mistyped, or its study may have closed."

_COOKIE_SECONDS = 365 * 24 * 3600
_SECRET = re.compile("[0-9a-f]{32}")
_LONGEST_NAME = 200
# As Prolific and other marketplaces name them, in any letter case, with or without underscores.
_WORKER_KEYS = ("worker", "prolific_pid", "worker_id", "participant_id", "participant", "pid")
_SUBMISSION_KEYS = ("session_id", "assignment_id")
# What a link holds where its marketplace filled nothing in.
_PLACEHOLDERS = ("WORKER_ID", "CALL_ID", "ASSIGNMENT_ID_NOT_AVAILABLE")


@dataclass(frozen=True)
class LinkDoor:
    """``/collect/SECRET``, where the secret is a collection's or an expert's."""

    home: Home
    path = LINK_PREFIX + "{secret}"

    def visit(self, request: Request) -> Visit:
        secret = request.path_params["secret"]
        if _SECRET.fullmatch(secret):
            with self.home.reading() as connection:
                if collection := collection_with_secret(self.home, connection, secret):
                    return WorkerVisit(self.home, collection, _worker(request, collection))
                if expert := expert_with_secret(connection, secret):
                    catalog = catalog_of(self.home, connection, expert.study_id)
                    return _expert_visit(self.home, catalog, expert, request.query_params)
        raise NotFound(WRONG_LINK)

    def page(self, request: Request) -> Response:
        visit = self.visit(request)
        if isinstance(visit, ExpertVisit):
            response = _fixed_address(self.home, request, visit.form.catalog, visit.expert) or rating_page({})
            # So that the dashboard on this machine knows them too.
            _set_cookie(request, response, _expert_cookie(visit.form.catalog), visit.expert.secret)
            return response
        # It writes nothing, and a worker who cannot take part is told so with no script.
        visit.open()
        response = rating_page({})
        _set_cookie(request, response, BROWSER_COOKIE, request.cookies.get(BROWSER_COOKIE) or new_secret())
        return response


class Login(NamedTuple):
    """Who the dashboard says is visiting."""

    name: str | None
    """None without a proxy. The expert then types a new name, or is known by a cookie."""
    may_rate: bool
    may_read: bool


class Unnamed(Refusal):
    """The visitor has yet to say who they are."""


@dataclass(frozen=True)
class DashboardDoor:
    """``/rate``. The login is asked for at each request, so a change of role applies to the next answer."""

    home: Home
    login_of: Callable[[Request], Login]
    path = "/rate"

    def visit(self, request: Request) -> Visit:
        catalog, expert = self._find(request)
        if expert is None:
            raise Unnamed("Give your name first.")
        return _expert_visit(self.home, catalog, expert, request.query_params)

    def page(self, request: Request) -> Response:
        (catalog, expert), login = self._find(request), self.login_of(request)
        with self.home.reading() as connection:
            setup = {"dashboard": login.may_read, "studies": study_names(connection), "typed": not login.name}
        return _fixed_address(self.home, request, catalog, expert, study=True) or rating_page(setup)

    def sign_in(self, request: Request, response: Response, name: str | None) -> None:
        """Take a new name, or with None, leave the browser to someone else."""
        catalog, _ = self._find(request)
        if self.login_of(request).name:
            raise Refusal("You rate under the name that you signed in with.")
        if name is None:
            response.delete_cookie(_expert_cookie(catalog))
        else:
            secret = register_expert(self.home, name, catalog.study.name)
            _set_cookie(request, response, _expert_cookie(catalog), secret)

    def _find(self, request: Request) -> tuple[Catalog, Session | None]:
        login = self.login_of(request)
        if not login.may_rate:
            raise Refusal("You are signed in as a viewer, and viewers cannot rate.")
        with self.home.reading() as connection:
            names = study_names(connection)
            name = request.query_params.get("study") or next(iter(names), None)
            if name not in names:
                raise NotFound(f"There is no study {name!r}." if name else "There is no study here yet.")
            catalog = catalog_of(self.home, connection, find_study(connection, name).id)
            if not login.name:
                secret = request.cookies.get(_expert_cookie(catalog), "")
                known = expert_with_secret(connection, secret) if _SECRET.fullmatch(secret) else None
                return catalog, known if known and known.study_id == catalog.study.id else None
        return catalog, signed_in_expert(self.home, login.name, catalog.study)


def _worker(request: Request, collection: Collection) -> Worker:
    given = {
        name_key(key): text
        for key, value in request.query_params.items()
        if (text := plain_text(value).strip())
        and text not in _PLACEHOLDERS
        and not text.startswith(("{", "$"))
    }

    def first(*keys: str) -> str | None:
        return next((given[name_key(key)] for key in keys if name_key(key) in given), None)

    worker, submission, call = first(*_WORKER_KEYS), first(*_SUBMISSION_KEYS), first("call", "call_id")
    # A caller's id is the team's own, such as a phone number or a name.
    if worker and not (_is_name(worker) if collection.is_survey else MARKETPLACE_ID.fullmatch(worker)):
        raise Invalid("The worker id in this link is not valid. Please open the link that you were given.")
    if collection.is_survey and not (call and _is_name(call)):
        raise Invalid(
            "This link does not say which call it is about. Please open the link that you were given."
        )
    browser = request.cookies.get(BROWSER_COOKIE)
    return Worker(
        worker,
        browser and digest(browser),
        submission and digest(worker and worker.lower(), submission),
        call if collection.is_survey else None,
    )


def _is_name(text: str) -> bool:
    return text.isprintable() and len(text) <= _LONGEST_NAME


def _expert_visit(home: Home, catalog: Catalog, expert: Session, query: QueryParams) -> ExpertVisit:
    """The address says what to rate, in the dashboard's own parameters."""
    level, goal = query.get("level", "call"), query.get("goal", str(USUAL_GOAL))
    if level not in SPEAKER_OF_LEVEL:
        raise NotFound(f"The level in this address must be one of: {', '.join(SPEAKER_OF_LEVEL)}.")
    if not re.fullmatch("[1-9][0-9]{0,6}", goal):
        raise NotFound("The goal in this address must be a number of calls.")
    try:
        days: dict[str, Any] = {
            key: date.fromisoformat(query[key]) for key in ("since", "until") if query.get(key)
        }
    except ValueError:
        raise NotFound("A date in this address is not written as YYYY-MM-DD.") from None
    tasks, batches, versions, rubrics = (
        tuple(filter(None, query.getlist(key))) for key in ("task", "batch", "version", "ask")
    )
    filters = Filters(tasks, batches, versions, **days)
    try:
        return ExpertVisit(
            home, catalog, expert, level=level, rubrics=rubrics, filters=filters, goal=int(goal)
        )
    except CallgaugeError as error:
        raise NotFound(str(error)) from None


def _fixed_address(
    home: Home, request: Request, catalog: Catalog, expert: Session | None, *, study: bool = False
) -> Response | None:
    """Write the defaults into the address, so that a reload or a sent link asks for the same work."""
    missing = {}
    if study and not request.query_params.get("study"):
        missing["study"] = catalog.study.name
    if not request.query_params.get("level"):
        with home.reading() as connection:
            missing["level"] = default_level(connection, catalog, expert)
    kept = [(key, value) for key, value in request.query_params.multi_items() if key not in missing]
    return RedirectResponse(f"?{urlencode([*kept, *missing.items()])}") if missing else None


def _expert_cookie(catalog: Catalog) -> str:
    return f"callgauge_expert_{catalog.study.id}"


def _set_cookie(request: Request, response: Response, name: str, value: str) -> None:
    response.set_cookie(name, value, _COOKIE_SECONDS, secure=request.url.scheme == "https", httponly=True)
