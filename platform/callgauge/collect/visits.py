"""What a request to the rating page can do, whoever makes it. Each method returns what the page shows."""

from abc import ABC, abstractmethod
from typing import Annotated, Any, Literal

import sqlalchemy as sa
from pydantic import BaseModel, Field

from callgauge.collect.answers import Change, own_answers, save_change
from callgauge.collect.display import questions, saved_state
from callgauge.collect.refusals import NotFound
from callgauge.collect.sessions import Form, Item, Session, change_session, opened_item, writing
from callgauge.home import Home

State = dict[str, Any]
"""JSON for the page. Its ``screen`` says which of the page's screens shows it."""


class Move(BaseModel):
    """Going to another call. It is ignored unless the rater is still at ``origin``, so it can be repeated."""

    origin: int | None
    to: Literal["next", "skip", "skipped"] | Annotated[int, Field(ge=1)]


class Visit(ABC):
    """One request, from an expert or through a collection's link."""

    def __init__(self, home: Home, form: Form) -> None:
        self.home, self.form = home, form

    @abstractmethod
    def open(self) -> State:
        """What the page shows when it is loaded."""

    @abstractmethod
    def move(self, name: str, move: Move) -> State:
        """Go to another call, or past the last."""

    @abstractmethod
    def session(self, connection: sa.Connection, name: str, *, lock: bool = False) -> Session:
        """The session of that name. Raises a ``Refusal`` unless it is this visitor's, and open."""

    @abstractmethod
    def state(self, connection: sa.Connection, session: Session) -> State:
        """What the page shows of an open session."""

    def note_activity(self, connection: sa.Connection, session: Session, item: Item) -> None:
        """Called with each change, while the session is locked."""
        change_session(connection, session)

    def refresh(self, name: str) -> State:
        with self.home.reading() as connection:
            return self.state(connection, self.session(connection, name))

    def save(self, name: str, change: Change) -> State:
        """Commit one change, and return the item's answers as they are now stored, with their questions."""
        form = self.form
        with writing(self.home) as connection:
            session = self.session(connection, name, lock=True)
            item = opened_item(connection, form.catalog, session, change.position)
            self.note_activity(connection, session, item)
            save_change(connection, form, session, item, change)
            item = opened_item(connection, form.catalog, session, change.position)
            answers = own_answers(connection, form, session, item.call.id)
            saved = saved_state(connection, form, session, item, answers)
        return saved | {"version": session.version + 1, "questions": questions(form)}

    def recording(self, name: str, position: int, index: int) -> str:
        """The SHA-256 of one of the recordings of a call that the rater has come to."""
        with self.home.reading() as connection:
            item = opened_item(connection, self.form.catalog, self.session(connection, name), position)
        # A survey's link may name any call, so it must never play one.
        if self.form.role == "caller" or index >= len(item.call.recordings):
            raise NotFound("There is no such recording.")
        return item.call.recordings[index].sha256
