"""One expert's way through the calls, for as long as the tab is open."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import streamlit as st

from callgauge.collect.queue import Queue, rating_queue
from callgauge_dashboard.view import View, the_home


@dataclass
class Sitting:
    read_queue: Callable[[], Queue]
    queue: Queue
    rated: list[int]
    current: int | None = None
    passed: set[int] = field(default_factory=set)
    """Calls moved on from, rated or not. The queue may not know yet of an answer that is being saved."""

    @property
    def total(self) -> int:
        return len(self.queue.rated) + len(self.queue.waiting)

    def move_on(self) -> None:
        """The queue is read again, since other experts may have rated in the meantime."""
        if self.current is not None:
            self.passed.add(self.current)
        self.queue = self.read_queue()
        self.rated = list(dict.fromkeys(self.queue.rated + self.rated))
        self.take_next()

    def take_next(self) -> None:
        left = self.queue.waiting[~np.isin(self.queue.waiting, [*self.passed, *self.rated])]
        self.current = int(left[0]) if len(left) else None

    def go_to(self, call: int) -> None:
        self.current = call

    def note(self, call: int, answered: bool) -> None:
        if answered != (call in self.rated):
            self.rated.append(call) if answered else self.rated.remove(call)


def find_sitting(view: View, rater: str, rubrics: list[str], level: str) -> Sitting:
    asked: dict[str, Any] = {
        "rubrics": rubrics,
        "level": level,
        "study": view.study.name,
        "filters": view.filters,
    }
    sittings = st.session_state.setdefault("sittings", {})
    key = repr((view.study.id, rater, asked))
    if key not in sittings:

        def read_queue() -> Queue:
            return rating_queue(the_home(), rater, **asked)

        queue = read_queue()
        sittings[key] = sitting = Sitting(read_queue, queue, list(queue.rated))
        # After a reload, go on with the call that was half done.
        begun = {str(call): call for call in queue.rated}.get(st.query_params.get("item", ""))
        sitting.take_next() if begun is None else sitting.go_to(begun)
    elif sittings[key].current is None:
        sittings[key].move_on()
    return sittings[key]
