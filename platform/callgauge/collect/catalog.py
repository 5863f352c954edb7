"""What the rating page needs of a study, read once and kept until something other than an answer changes."""

import threading
from collections.abc import Callable, Collection, Hashable
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import sqlalchemy as sa

from callgauge.db.frames import chunks
from callgauge.db.tables.studies import calls, studies
from callgauge.home import Home
from callgauge.ingest.collection_settings import CollectionSettings
from callgauge.study.calls import Call, load_calls
from callgauge.study.people import People, load_people
from callgauge.study.studies import Study, find_study

Value = TypeVar("Value")

_MOST_CALLS_KEPT = 20_000
_MOST_VALUES_KEPT = 50
_REVISION = sa.select(studies.c.name, studies.c.base_revision).where(studies.c.id == sa.bindparam("study"))


class Catalog:
    """A study's rubrics, collections and calls at one ``base_revision``."""

    def __init__(self, connection: sa.Connection, study: Study) -> None:
        self.study = study
        settings = connection.scalar(sa.select(studies.c.settings).where(studies.c.id == study.id)) or {}
        self.collections = {
            name: CollectionSettings.model_validate(section)
            for name, section in settings.get("collections", {}).items()
        }
        # A rubric that has left study.toml stays in the study for its ratings, but is asked no more.
        declared = tuple(rubric for rubric in study.rubrics if rubric.name in settings.get("rubrics", ()))
        self.rubrics = declared or study.rubrics
        self._calls: dict[int, Call] = {}
        self._values: dict[Hashable, Any] = {}
        self._reading = threading.RLock()

    def calls(self, connection: sa.Connection, ids: Collection[int]) -> dict[int, Call]:
        """Those of these calls that exist, by id."""
        if len(self._calls) > _MOST_CALLS_KEPT:
            self._calls = {}
        known = self._calls
        for chunk in chunks({each for each in ids if each not in known}):
            known.update(load_calls(connection, self.study.id, calls.c.id.in_(chunk)))
        return {each: known[each] for each in ids if each in known}

    def people(self, connection: sa.Connection) -> People:
        return self.remember("people", lambda: load_people(connection, self.study.id))

    def remember(self, key: Hashable, read: Callable[[], Value]) -> Value:
        """What ``read`` returns, which must not depend on answers from the rating page."""
        if len(self._values) > _MOST_VALUES_KEPT:
            self._values = {}
        known = self._values
        if key not in known:
            # Workers come in a rush when a link is published, and one read serves them all.
            with self._reading:
                if key not in known:
                    known[key] = read()
        return known[key]


_catalogs: WeakKeyDictionary[Home, dict[int, Catalog]] = WeakKeyDictionary()


def catalog_of(home: Home, connection: sa.Connection, study_id: int) -> Catalog:
    name, revision = connection.execute(_REVISION, {"study": study_id}).one()
    known = _catalogs.setdefault(home, {})
    catalog = known.get(study_id)
    if catalog is None or catalog.study.base_revision != revision:
        catalog = known[study_id] = Catalog(connection, find_study(connection, name))
    return catalog
