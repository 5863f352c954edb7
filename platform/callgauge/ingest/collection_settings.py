"""``[collections.NAME]`` in ``study.toml``: what crowd workers or callers are asked on the rating page."""

# ruff: noqa: RUF012 (pydantic copies defaults)

from collections.abc import Sequence
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from callgauge.ingest.sections import LOWER_CASE, ONE_OR_MANY, Section, Text
from callgauge.ingest.tables.spelling import answer_key

Count = Annotated[int, Field(ge=1, le=1_000_000)]
Names = Annotated[list[Text], ONE_OR_MANY]

_NOT_FOR_SURVEYS = (
    *("level", "tasks", "versions", "calls", "ratings_per_call", "calls_per_session"),
    *("gold", "traps", "sound_check", "listen"),
)


class KnownAnswer(Section):
    """A gold or trap item: a call, and what an attentive worker answers."""

    call: Text
    expected: Text
    tolerance: float = Field(0, ge=0)
    rubric: Text | None = None
    turn: Count | None = None

    def code(self, scale: Sequence[int] | None, labels: Sequence[str]) -> int | None:
        """The expected answer's code on a rubric, or None if the rubric has no such answer."""
        codes = {answer_key(str(point)): point for point in range(scale[0], scale[1] + 1)} if scale else {}
        codes |= {answer_key(label): code for code, label in enumerate(labels, scale[0] if scale else 0)}
        return codes.get(answer_key(self.expected))


class CollectionSettings(Section):
    role: Annotated[Literal["crowd", "caller"], LOWER_CASE] = "crowd"
    rubrics: Names = []
    level: Annotated[Literal["call", "turn", "exchange"], LOWER_CASE] = "call"
    instructions: Text | None = None
    consent: Text | None = None
    comment: Text | None = None
    tasks: Names = []
    versions: Names = []
    calls: Count | None = None
    ratings_per_call: Count = 3
    calls_per_session: Annotated[int, Field(ge=1, le=200)] = 10
    gold: list[KnownAnswer] = []
    traps: list[KnownAnswer] = []
    sound_check: bool = True
    listen: float = Field(0.9, gt=0, le=1)
    completion_code: Text | None = None
    return_link: Text | None = None
    sessions_per_worker: Count | None = None
    max_sessions: Count | None = None
    idle_minutes: float = Field(30, gt=0, le=7 * 24 * 60)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.return_link and not self.return_link.startswith(("https://", "http://")):
            raise ValueError("return_link must start with https://")
        for key in _NOT_FOR_SURVEYS if self.role == "caller" else ():
            if getattr(self, key) != type(self).model_fields[key].default:
                raise ValueError(f"a caller's survey asks about their own call, so it takes no {key}")
        if self.level == "call" and any(check.turn for check in self.gold + self.traps):
            raise ValueError('a gold or trap item has a turn only with level = "turn" or "exchange"')
        return self
