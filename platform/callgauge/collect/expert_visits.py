"""An expert at the rating page: their current call, the calls behind them, and what comes next."""

from collections.abc import Sequence
from datetime import timedelta

import sqlalchemy as sa

from callgauge.collect.answers import Answers, is_complete, own_answers
from callgauge.collect.catalog import Catalog
from callgauge.collect.display import question_text, rating_state
from callgauge.collect.expert_queue import calibration_set, offered_calls, usual_level, waiting_calls
from callgauge.collect.experts import LINK_PREFIX
from callgauge.collect.parts import ratable_calls
from callgauge.collect.refusals import Invalid, Refusal
from callgauge.collect.sessions import (
    Form,
    Item,
    Session,
    change_item,
    change_session,
    current_item,
    go_to,
    items_of,
    session_named,
    writing,
)
from callgauge.collect.visits import Move, State, Visit
from callgauge.db.schema import now
from callgauge.db.tables.collecting import items
from callgauge.home import Home
from callgauge.study.filters import EVERY_CALL, Filters

USUAL_GOAL = 40
_SKIP_LASTS = timedelta(hours=1)


def default_level(connection: sa.Connection, catalog: Catalog, expert: Session | None) -> str:
    """The level at which the expert last opened a call, or else the study's usual one."""
    opened = sa.select(items.c.level).where(
        items.c.session_id == (expert.id if expert else None), items.c.opened_at.is_not(None)
    )
    latest = connection.scalar(opened.order_by(items.c.opened_at.desc(), items.c.id.desc()).limit(1))
    return latest or usual_level(connection, catalog.study)


class ExpertVisit(Visit):
    def __init__(
        self,
        home: Home,
        catalog: Catalog,
        expert: Session,
        *,
        level: str = "call",
        rubrics: Sequence[str] = (),
        filters: Filters = EVERY_CALL,
        goal: int = USUAL_GOAL,
    ) -> None:
        asked = tuple(dict.fromkeys(map(catalog.study.rubric, rubrics))) or catalog.rubrics
        if not asked:
            raise Refusal("This study has no questions yet. Add a rubric to its study.toml, and ingest it.")
        super().__init__(home, Form(catalog, "expert", level, asked, "Comment"))
        self.expert, self._filters, self._goal = expert, filters, goal

    def session(self, connection: sa.Connection, name: str, *, lock: bool = False) -> Session:
        session = session_named(connection, name, lock=lock)
        if session is None or session.id != self.expert.id:
            raise Refusal("This session is not yours.")
        return session

    def open(self) -> State:
        with self.home.reading() as connection:
            session = self.session(connection, self.expert.name)
            current = current_item(self._items(connection, session))
            offered = offered_calls(connection, self.form, session.rater, self._filters)
            if current and current.call.id in offered:
                return self.state(connection, session)
        return self._go(session.name, current.row.position if current else None, "next", skipping=False)

    def move(self, name: str, move: Move) -> State:
        return self._go(name, move.origin, move.to, skipping=move.to in ("next", "skip"))

    def state(self, connection: sa.Connection, session: Session) -> State:
        form, study = self.form, self.form.catalog.study
        own, answers = self._items(connection, session), own_answers(connection, form, session)
        current = current_item(own)
        listed = [item for item in own if item is current or _is_begun(item, answers) or _is_skipped(item)]
        shared = calibration_set(connection, form)
        offered = offered_calls(connection, form, session.rater, self._filters)
        available = len(offered) + sum(item.call.id not in offered for item in listed)
        offerable = (*form.catalog.rubrics, *form.rubrics)
        return rating_state(connection, form, session, current, answers) | {
            "items": [
                {"position": item.row.position, "complete": is_complete(form, item, answers)}
                for item in listed
            ],
            "expert": {
                "name": session.rater,
                "study": study.name,
                "goal": min(self._goal, available),
                "calibration": [shared.index(current.call.id) + 1, len(shared)]
                if current and current.call.id in shared
                else None,
                "rubrics": {rubric.name: question_text(rubric) for rubric in offerable},
                "link": session.secret and LINK_PREFIX + session.secret,
            },
        }

    def _items(self, connection: sa.Connection, session: Session) -> list[Item]:
        every = items_of(connection, self.form.catalog, session)
        return [item for item in every if item.row.level == self.form.level and item.parts]

    def _go(self, name: str, origin: int | None, to: str | int, *, skipping: bool) -> State:
        # The queue of a large study is slow to read, so it is read before the database is locked.
        with self.home.reading() as connection:
            rater = self.session(connection, name).rater
            waiting = (
                [] if isinstance(to, int) else waiting_calls(connection, self.form, rater, self._filters)
            )
        with writing(self.home) as connection:
            session = self.session(connection, name, lock=True)
            answers = own_answers(connection, self.form, session)
            current = current_item(self._items(connection, session))
            if (current and current.row.position) == origin:
                if current and skipping and not is_complete(self.form, current, answers):
                    change_item(connection, current, skipped_at=now())
                if to == "skipped":
                    connection.execute(
                        items.update().filter_by(session_id=session.id).values(skipped_at=None)
                    )
                self._list_rated_calls(connection, session, answers)
                go_to(connection, current, self._destination(connection, session, to, answers, waiting))
                change_session(connection, session)
        return self.refresh(name)

    def _destination(
        self,
        connection: sa.Connection,
        session: Session,
        to: str | int,
        answers: dict[int, Answers],
        waiting: list[int],
    ) -> Item | None:
        """A call that is partly answered comes back before any new one."""
        own = self._items(connection, session)
        if isinstance(to, int):
            for item in own:
                if item.row.position == to:
                    return item
            raise Invalid("This call is not in your session.")
        offered = offered_calls(connection, self.form, session.rater, self._filters)
        for item in own:
            unfinished = _is_begun(item, answers) and not is_complete(self.form, item, answers)
            if unfinished and not _is_skipped(item) and item.call.id in offered:
                return item
        passed = {item.call.id for item in own if _is_skipped(item) or _is_begun(item, answers)}
        call_id = next((each for each in waiting if each not in passed), None)
        if call_id is None:
            return None
        self._add_items(connection, session, [call_id])
        return next((item for item in self._items(connection, session) if item.call.id == call_id), None)

    def _list_rated_calls(
        self, connection: sa.Connection, session: Session, answers: dict[int, Answers]
    ) -> None:
        """Calls that the expert rated in a file, or before there were sessions, can be corrected too."""
        ratable = ratable_calls(connection, self.form.catalog, self.form.level).index
        whole = self.form.level == "call"
        at_level = [call for call, given in answers.items() if any((key == "call") == whole for key in given)]
        self._add_items(connection, session, [call for call in at_level if call in ratable])

    def _add_items(self, connection: sa.Connection, session: Session, call_ids: list[int]) -> None:
        rows = connection.execute(items.select().filter_by(session_id=session.id)).all()
        known = {row.call_id for row in rows if row.level == self.form.level}
        first = max((row.position for row in rows), default=0) + 1
        new = [
            {"session_id": session.id, "position": position, "call_id": call_id, "level": self.form.level}
            for position, call_id in enumerate((each for each in call_ids if each not in known), first)
        ]
        if new:
            connection.execute(items.insert(), new)


def _is_begun(item: Item, answers: dict[int, Answers]) -> bool:
    return not item.parts.keys().isdisjoint(answers.get(item.call.id, ()))


def _is_skipped(item: Item) -> bool:
    return item.row.skipped_at is not None and now() - item.row.skipped_at < _SKIP_LASTS
