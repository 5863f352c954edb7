"""A crowd worker or a caller at the rating page: consent, the sound check, each call, and the code."""

import sqlalchemy as sa

from callgauge.collect.answers import is_complete, own_answers
from callgauge.collect.collections import Collection
from callgauge.collect.crowd_queue import barred_calls, drop_own_calls, lock_queue, reclaim_calls
from callgauge.collect.display import rating_state
from callgauge.collect.enrolment import (
    Worker,
    check_admission,
    enrol,
    held_until,
    latest_session,
    new_beeps,
    rater_of,
)
from callgauge.collect.finishing import finish_session
from callgauge.collect.refusals import Finished, Invalid, NotFound, Refusal
from callgauge.collect.sessions import (
    OVER_THE_TARGET,
    OWN_CALL,
    SKIPPED,
    WITHDRAWN,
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
from callgauge.home import Home


class WorkerVisit(Visit):
    def __init__(self, home: Home, collection: Collection, worker: Worker) -> None:
        super().__init__(home, collection.form)
        self._collection, self._worker = collection, worker

    def session(self, connection: sa.Connection, name: str, *, lock: bool = False) -> Session:
        session = session_named(connection, name, lock=lock)
        if session is None or session.collection_id != self._collection.id or not self._worker.owns(session):
            raise Refusal("This session is not yours.")
        if session.finished_at:
            raise Finished("This session is finished.")
        return session

    def open(self) -> State:
        collection, worker = self._collection, self._worker
        if not (worker.id or collection.is_survey):
            return {"screen": "identify"}
        with self.home.reading() as connection:
            session = latest_session(connection, collection, worker)
            if session and worker.owns(session) and not self._is_new_submission(session):
                return self.state(connection, session)
            check_admission(connection, collection, worker)
            settings = collection.settings
            size = 1 if collection.is_survey else collection.calls_wanted(connection)
            return {
                "screen": "welcome",
                "role": settings.role,
                "instructions": settings.instructions,
                "consent": settings.consent,
                "calls": min(size, settings.calls_per_session) + bool(settings.gold) + bool(settings.traps),
            }

    def start(self, *, consents: bool) -> State:
        """Reserve a session's calls. With a session already open, as after a double click, return that."""
        collection, worker = self._collection, self._worker
        if not (worker.id or collection.is_survey) or not worker.browser:
            raise Invalid("This page needs cookies. Please allow them for this site, and reload it.")
        if collection.settings.consent and not consents:
            raise Invalid("You can take part only if you agree.")
        with self.home.reading() as connection:
            # These are slow to read in a large study, so they are read before the database is locked.
            rater = rater_of(connection, collection.catalog, worker)
            barred = set() if collection.is_survey else barred_calls(connection, collection, rater)
            collection.max_sessions(connection)
        with writing(self.home) as connection:
            lock_queue(connection, collection)
            session = latest_session(connection, collection, worker)
            if not session or not worker.owns(session) or session.finished_at:
                session = enrol(connection, collection, worker, barred)
                if session.beeps is None:
                    self._advance(connection, session, "next")
        return self._latest_state(session.name)

    def beeps(self, name: str) -> int:
        """How many beeps the session's sound check plays."""
        with self.home.reading() as connection:
            beeps = self.session(connection, name).beeps
        if beeps is None:
            raise NotFound("There is no sound check.")
        return beeps

    def check_sound(self, name: str, attempt: int, heard: int) -> State:
        """A wrong count gets new beeps. ``attempt`` keeps a repeated request from counting twice."""
        with writing(self.home) as connection:
            session = self.session(connection, name, lock=True)
            if session.beeps is not None and attempt == session.sound_failures:
                if heard == session.beeps:
                    self._advance(connection, session, "next", beeps=None)
                else:
                    change_session(connection, session, beeps=new_beeps(), sound_failures=attempt + 1)
        return self._latest_state(name)

    def move(self, name: str, move: Move) -> State:
        if not self._collection.is_survey:
            with self.home.reading() as connection:
                # Slow after an ingest into a large study, so it is read before the database is locked.
                self.form.catalog.people(connection)
        with writing(self.home) as connection:
            session = self.session(connection, name, lock=True)
            current = current_item(self._present(items_of(connection, self.form.catalog, session)))
            if session.beeps is None and (current and current.row.position) == move.origin:
                self._advance(connection, session, move.to)
        return self._latest_state(name)

    def note_activity(self, connection: sa.Connection, session: Session, item: Item) -> None:
        self._reclaim_if_lapsed(connection, session)
        change_session(connection, session, held_until=held_until(self._collection, item.call.duration))

    def state(self, connection: sa.Connection, session: Session) -> State:
        if session.finished_at:
            return self._finished(connection, session)
        shown = {"session": session.name, "version": session.version}
        if session.beeps is not None:
            return shown | {"screen": "sound", "attempt": session.sound_failures}
        own = self._present(items_of(connection, self.form.catalog, session))
        answers = own_answers(connection, self.form, session)
        return rating_state(connection, self.form, session, current_item(own), answers) | {
            "instructions": self._collection.settings.instructions,
            "items": [
                {"position": item.row.position, "complete": is_complete(self.form, item, answers)}
                for item in own
                if item.row.current or _is_asked(item)
            ],
        }

    def _present(self, own: list[Item]) -> list[Item]:
        """Without withdrawn calls. A survey shows nothing of its call, and so needs nothing."""
        return [item for item in own if self._collection.is_survey or not item.is_withdrawn]

    def _latest_state(self, name: str) -> State:
        with self.home.reading() as connection:
            session = session_named(connection, name)
            if session is None:
                raise Refusal("This session is not yours.")
            return self.state(connection, session)

    def _is_new_submission(self, session: Session) -> bool:
        """The marketplace has sent the worker again, so they must not be handed their old code."""
        return bool(session.finished_at and self._worker.submission not in (None, session.submission))

    def _reclaim_if_lapsed(self, connection: sa.Connection, session: Session) -> None:
        if session.held_until <= now() and not self._collection.is_survey:
            reclaim_calls(connection, self._collection, session)

    def _advance(self, connection: sa.Connection, session: Session, to: str | int, **changes: None) -> None:
        """Go back to an earlier call, or on to the next, or after the last, finish."""
        self._reclaim_if_lapsed(connection, session)
        if not self._collection.is_survey:
            drop_own_calls(connection, self._collection, session)
        own = items_of(connection, self.form.catalog, session)
        answers = own_answers(connection, self.form, session)
        for item in own:
            # What was answered in full before its call was withdrawn stays.
            answered = item.parts and is_complete(self.form, item, answers)
            if not answered and not self._present([item]):
                change_item(connection, item, excluded=WITHDRAWN)
        current, asked = current_item(own), [item for item in self._present(own) if _is_asked(item)]
        unanswered = [item for item in asked if not is_complete(self.form, item, answers)]
        if to == "skip" and current and current.call.recordings and not self._collection.is_survey:
            change_item(connection, current, excluded=SKIPPED, skipped_at=now())
            unanswered = [item for item in unanswered if item is not current]
        elif isinstance(to, str) and any(item is current for item in unanswered):
            raise Invalid("Please answer every question first.")
        if isinstance(to, int):
            onward = [item for item in asked if item.row.position == to and item.row.opened_at]
            if not onward:
                raise Invalid("This call is not in your session.")
        else:
            onward = [item for item in asked if current and item.row.position > current.row.position]
        reaching = next(iter(onward or unanswered), None)
        go_to(connection, current, reaching)
        if reaching:
            lapse = held_until(self._collection, reaching.call.duration)
            change_session(connection, session, held_until=lapse, **changes)
        else:
            finish_session(connection, self._collection, session)

    def _finished(self, connection: sa.Connection, session: Session) -> State:
        settings = self._collection.settings
        try:
            check_admission(connection, self._collection, self._worker)
            may_go_on = True
        except Refusal:
            may_go_on = False
        # With neither a code nor a link of its own, the assignment's name proves the work.
        own_code = None if settings.return_link or self._collection.is_survey else session.name
        return {
            "screen": "finished",
            "session": session.name,
            "version": session.version,
            "code": settings.completion_code or own_code,
            "link": settings.return_link,
            "more": may_go_on,
        }


def _is_asked(item: Item) -> bool:
    return item.row.excluded not in (SKIPPED, OVER_THE_TARGET, OWN_CALL, WITHDRAWN)
