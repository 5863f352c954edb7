"""A collection: its settings from ``study.toml``, and its link, which works from opening to closing."""

import math
from dataclasses import dataclass

import pandas as pd
import sqlalchemy as sa

from callgauge.collect.catalog import Catalog, catalog_of
from callgauge.collect.experts import LINK_PREFIX
from callgauge.collect.parts import parts_of, ratable_calls
from callgauge.collect.sessions import Form, new_secret, writing
from callgauge.db.schema import now
from callgauge.db.tables.collecting import collections
from callgauge.home import Home
from callgauge.ingest.collection_settings import CollectionSettings
from callgauge.study.filters import Filters
from callgauge.study.studies import find_study
from callgauge_workers.errors import CallgaugeError

# Prolific fills these in. Another marketplace's placeholders go in their place.
_WORKER_QUERY = "?PROLIFIC_PID={{%PROLIFIC_PID%}}&SESSION_ID={{%SESSION_ID%}}"
_SURVEY_QUERY = "?call=CALL_ID&worker=WORKER_ID"
_FEWEST_SESSIONS_ALLOWED = 100
_SURVEYS_ALLOWED = 10_000
_SURVEYS_PER_WORKER = 100

_WITH_SECRET = sa.select(*collections.c["id", "study_id", "name"]).where(
    collections.c.secret == sa.bindparam("secret")
)


@dataclass(frozen=True)
class Collection:
    id: int | None
    """None until it is first opened."""
    name: str
    catalog: Catalog

    @property
    def settings(self) -> CollectionSettings:
        return self.catalog.collections[self.name]

    @property
    def is_survey(self) -> bool:
        return self.settings.role == "caller"

    @property
    def batch(self) -> str:
        """The name of the batch that holds its assignments."""
        return f"collection-{self.name}"

    @property
    def form(self) -> Form:
        settings, study = self.settings, self.catalog.study
        rubrics = tuple(dict.fromkeys(map(study.rubric, settings.rubrics))) or self.catalog.rubrics
        listen = 0 if self.is_survey else settings.listen
        return Form(self.catalog, settings.role, settings.level, rubrics, settings.comment, listen)

    @property
    def sessions_per_worker(self) -> int:
        return self.settings.sessions_per_worker or (_SURVEYS_PER_WORKER if self.is_survey else 1)

    def pool(self, connection: sa.Connection) -> pd.DataFrame:
        """The calls to draw from, as ``ratable_calls`` gives them. Gold items are not among them."""
        settings = self.settings

        def read() -> pd.DataFrame:
            filters = Filters(tasks=tuple(settings.tasks), system_versions=tuple(settings.versions))
            found = ratable_calls(connection, self.catalog, settings.level, filters)
            return found[found["passes"] & ~found["name"].isin([each.call for each in settings.gold])]

        return self.catalog.remember(("pool", self.name), read)

    def calls_wanted(self, connection: sa.Connection) -> int:
        size = len(self.pool(connection))
        return min(size, self.settings.calls or size)

    def max_sessions(self, connection: sa.Connection) -> int:
        """By default three times what the target needs, which leaves room for those who give up."""
        settings = self.settings
        if settings.max_sessions or self.is_survey:
            return settings.max_sessions or _SURVEYS_ALLOWED
        rounds = math.ceil(self.calls_wanted(connection) / settings.calls_per_session)
        return max(_FEWEST_SESSIONS_ALLOWED, 3 * rounds * settings.ratings_per_call)

    def link(self, secret: str) -> str:
        return LINK_PREFIX + secret + (_SURVEY_QUERY if self.is_survey else _WORKER_QUERY)


def open_collection(home: Home, name: str | None = None, *, study: str | None = None) -> str:
    """Start taking ratings from crowd workers or callers.

    An open collection keeps its link. One that was closed gets a new one.

    Args:
        name: The collection's name in study.toml. It is needed only if there are several.
        home, study: See ``help(callgauge)``.

    Returns:
        The path of the link, to put after the address of the rating server.

    Example:
        >>> open_collection(home, "first").startswith("/")
        True
    """
    with writing(home) as connection:
        collection = find_collection(home, connection, name, study)
        _check(connection, collection)
        which = {"study_id": collection.catalog.study.id, "name": collection.name}
        secret = connection.scalar(sa.select(collections.c.secret).filter_by(**which))
        if secret is None:
            secret = new_secret()
            opening = collections.update().filter_by(**which) if collection.id else collections.insert()
            connection.execute(opening.values(secret=secret, opened_at=now(), closed_at=None, **which))
        return collection.link(secret)


def close_collection(home: Home, name: str | None = None, *, study: str | None = None) -> None:
    """End a collection's link at once, even for sessions under way. All answers stay.

    Args:
        name: The collection's name. It is needed only if there are several.
        home, study: See ``help(callgauge)``.

    Example:
        >>> _ = open_collection(home)
        >>> close_collection(home)
        >>> collection_status(home)["state"].tolist()
        ['closed']
    """
    with writing(home) as connection:
        collection = find_collection(home, connection, name, study)
        is_open = (collections.c.id == collection.id, collections.c.secret.is_not(None))
        closing = collections.update().where(*is_open).values(secret=None, closed_at=now())
        if not connection.execute(closing).rowcount:
            raise CallgaugeError(f"The collection {collection.name} is not open.")


def find_collection(home: Home, connection: sa.Connection, name: str | None, study: str | None) -> Collection:
    """The collection of that name, or with no name, the study's only one."""
    catalog = catalog_of(home, connection, find_study(connection, study).id)
    names = list(catalog.collections)
    if not names:
        raise CallgaugeError(
            f"The study {catalog.study.name} has no collection. "
            "Add a section [collections.NAME] to its study.toml, and ingest the folder again."
        )
    if name not in names and (name is not None or len(names) > 1):
        problem = "Name a collection" if name is None else f"There is no collection {name!r}"
        raise CallgaugeError(f"{problem}. The collections are: {', '.join(names)}.")
    name = name or names[0]
    stored = sa.select(collections.c.id).filter_by(study_id=catalog.study.id, name=name)
    return Collection(connection.scalar(stored), name, catalog)


def collection_with_secret(home: Home, connection: sa.Connection, secret: str) -> Collection | None:
    row = connection.execute(_WITH_SECRET, {"secret": secret}).first()
    if row is None:
        return None
    catalog = catalog_of(home, connection, row.study_id)
    return Collection(row.id, row.name, catalog) if row.name in catalog.collections else None


def _check(connection: sa.Connection, collection: Collection) -> None:
    """What only the stored study can show to be wrong, so that no worker finds it."""
    settings, catalog = collection.settings, collection.catalog
    at_fault = f"study.toml, collections.{collection.name}"
    if not collection.form.rubrics:
        raise CallgaugeError(f"{at_fault}: the study has no rubric to ask. Add a section [rubrics.NAME].")
    if collection.is_survey:
        return
    ratable = ratable_calls(connection, catalog, settings.level)
    for key in ("tasks", "versions"):
        known = set(ratable[key.removesuffix("s")])
        for unknown in sorted(set(getattr(settings, key)) - known):
            raise CallgaugeError(
                f"{at_fault}: {key} names {unknown!r}, which no call that can be rated has. "
                f"They have: {', '.join(sorted(known - {''})) or 'none'}."
            )
    needs = "a recording or a transcript" + ("" if settings.level == "call" else ", and turns")
    if collection.pool(connection).empty:
        raise CallgaugeError(f"{at_fault}: there is no call to rate. A call needs {needs}.")
    for check in settings.gold + settings.traps:
        found = catalog.calls(connection, ratable.index[ratable["name"] == check.call].tolist())
        if not found:
            raise CallgaugeError(f"{at_fault}: the study has no call {check.call!r} with {needs}.")
        if not parts_of(next(iter(found.values())), settings.level, check.turn):
            raise CallgaugeError(
                f"{at_fault}: turn {check.turn} of {check.call!r} is not rated at the level {settings.level}."
            )
