"""``study.toml``: what a study's rubrics are, and which columns of its batches hold what."""

# ruff: noqa: RUF012 (pydantic copies defaults)

import re
import tomllib
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    ValidationError,
    model_validator,
)

from callgauge.ingest.collection_settings import CollectionSettings
from callgauge.ingest.sections import LOWER_CASE, ONE_OR_MANY, Section, Text
from callgauge.ingest.tables.spelling import answer_key, name_key
from callgauge.languages import language_code
from callgauge_workers.errors import CallgaugeError

MAX_SCALE_POINTS = 1001
MAX_NAME_LENGTH = 200

# What stands in a column's name for a call's number in its row, for the call itself, or for the rater.
MARKERS = ("{n}", "{call}", "{rater}")

Name = Annotated[Text, Field(max_length=MAX_NAME_LENGTH)]
Voices = Literal["system-first", "caller-first", "caller-only"]
_Answer = Annotated[Text, BeforeValidator(lambda value: str(value) if isinstance(value, bool) else value)]


def _as_language_code(language: str) -> str:
    if code := language_code(language):
        return code
    raise ValueError(f'{language!r} is no language. Give its ISO 639-1 code, such as "en" or "de"')


class RubricSettings(Section):
    scale: Annotated[list[Annotated[int, Field(ge=-(10**6), le=10**6)]], Field(min_length=2)] | None = None
    labels: list[Text] = []
    question: Text | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len(set(map(answer_key, self.labels))) < len(self.labels):
            raise ValueError("labels holds one label twice (letter case does not count)")
        if self.scale is None:
            if len(self.labels) < 2:
                raise ValueError('give it scale = [1, 5], or two or more labels = ["A", "B"]')
            return self
        points = self.scale[-1] - self.scale[0] + 1
        if len(self.scale) > 2 or not 2 <= points <= MAX_SCALE_POINTS:
            raise ValueError(f"scale is [lowest, highest], as in [1, 5], with 2 to {MAX_SCALE_POINTS} points")
        if self.labels and len(self.labels) != points:
            raise ValueError(f"labels has {len(self.labels)} words for a scale of {points} points")
        return self


class CheckSettings(Section):
    """A gold or trap item, which has a ``call``, or else a plain ``question``."""

    call: Text | None = None
    question: Text | None = None
    expected: Annotated[list[_Answer], ONE_OR_MANY, Field(min_length=1)]
    tolerance: float = Field(0, ge=0)
    rubric: Text | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if bool(self.call) == bool(self.question):
            raise ValueError("give it either call, for a gold or trap item, or question")
        if self.call and len(self.expected) > 1:
            raise ValueError("a gold or trap item has one expected answer. Give it a tolerance")
        return self


class Constants(Section):
    rater: Name | None = None
    task: Text | None = None
    system_version: Text | None = None


class BatchSettings(Section):
    files: Annotated[list[Text], ONE_OR_MANY, Field(min_length=1)]
    role: Annotated[Literal["caller", "expert", "crowd", "model"], LOWER_CASE]
    call: Text
    ratings: dict[Text, Text] = {}
    rubric: Text | None = None
    value: Text | None = None
    calls: Annotated[list[Text], ONE_OR_MANY] = []
    raters: Annotated[list[Text], ONE_OR_MANY] = []
    turn: Text | None = None
    start: Text | None = None
    end: Text | None = None
    comments: Annotated[list[Text], ONE_OR_MANY] | None = None
    rater: Text | None = None
    assignment: Text | None = None
    status: Text | None = None
    submitted_at: Text | None = None
    work_seconds: Text | None = None
    participants: Annotated[list[Text], ONE_OR_MANY] = []
    participant: Text | None = None
    task: Text | None = None
    system_version: Text | None = None
    recording: Text | None = None
    video: Text | None = None
    constants: Constants = Constants()
    checks: list[CheckSettings] = []

    @property
    def answer_columns(self) -> list[str]:
        return [self.value] if self.value else list(self.ratings.values())

    @property
    def marker(self) -> str | None:
        """The one of ``MARKERS`` in the names of its answers' columns, if a row holds several ratings."""
        return next((marker for marker in MARKERS if marker in "".join(self.answer_columns)), None)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if bool(self.rubric) != bool(self.value) or bool(self.ratings) == bool(self.rubric):
            raise ValueError(
                'give it either [batches.ratings], with a line RUBRIC = "COLUMN" for each rubric, '
                "or, for a table with one rating a row, both the keys rubric and value"
            )
        for rubric, column in self.ratings.items():
            for marker in MARKERS:
                if marker not in column and (marker == self.marker or marker in self.call):
                    raise ValueError(f"ratings.{rubric} must hold {marker} too")
        if self.marker == "{call}" and self.call != "{call}":
            raise ValueError('where columns are named after calls, write call = "{call}"')
        for key, marker in (("calls", "{call}"), ("raters", "{rater}")):
            if getattr(self, key) and marker != self.marker:
                raise ValueError(f'{key} needs {marker} in the ratings\' columns, as in RUBRIC = "{marker}"')
            if marker in self.answer_columns and not getattr(self, key):
                raise ValueError(f'say which columns are {key}: {key} = ["A", "B"], or a pattern such as "*"')
        if bool(self.start) != bool(self.end) or (self.start and self.turn):
            raise ValueError("give it both start and end, or turn, or none of them")
        if len(self.ratings) != 1 and not all(check.rubric for check in self.checks if check.call):
            raise ValueError('each of its checks needs rubric = "NAME", to say which answer is checked')
        return self


class StudySettings(Section):
    name: Name
    synthetic: bool = False
    exact_ids: bool = False
    attributes: Annotated[list[Text], ONE_OR_MANY] = []
    caller_channel: Annotated[int, Field(ge=0, le=63)] | None = None
    voices: Annotated[Voices, LOWER_CASE] | None = None
    language: Annotated[Text, AfterValidator(_as_language_code)] | None = None
    speakers: dict[Text, Annotated[Literal["caller", "system"], LOWER_CASE]] = {}
    recordings: Text | None = None
    call_per_recording: bool | None = None
    logs: Annotated[list[Text], ONE_OR_MANY] = ["**/*"]
    paths: Annotated[list[Text], ONE_OR_MANY] = []
    time_zone: ZoneInfo = ZoneInfo("UTC")
    date_order: Annotated[Literal["day-first", "month-first"], LOWER_CASE] | None = None
    rubrics: dict[Name, RubricSettings] = {}
    batches: list[BatchSettings] = []
    collections: dict[Name, CollectionSettings] = {}

    def path_patterns(self) -> list[re.Pattern[str]]:
        """``paths`` as patterns for a file's path without its extension, with a group for each column."""
        return [re.compile(_PATH_PART.sub(_as_pattern, path), re.IGNORECASE) for path in self.paths]

    def rubric_named(self, spelling: str) -> str | None:
        return next((name for name in self.rubrics if name_key(name) == name_key(spelling)), None)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len(set(map(name_key, self.rubrics))) < len(self.rubrics):
            raise ValueError("two rubrics have the same name but for letter case, spaces or underscores")
        try:
            self.path_patterns()
        except re.error:
            raise ValueError('paths names each column once, as in "{system_version}/{task}/*"') from None
        for name, collection in self.collections.items():
            self._check_collection(collection, f"collections.{name}")
        for number, batch in enumerate(self.batches, 1):
            where = f"batches[{number}]"
            batch.ratings = {self._known(name, where): column for name, column in batch.ratings.items()}
            for check in (check for check in batch.checks if check.call):
                check.rubric = self._known(check.rubric or next(iter(batch.ratings)), where)
        return self

    def _check_collection(self, collection: CollectionSettings, where: str) -> None:
        collection.rubrics = [self._known(name, where) for name in collection.rubrics]
        asked = collection.rubrics or list(self.rubrics)
        for check in collection.gold + collection.traps:
            if not check.rubric and len(asked) != 1:
                raise ValueError(f'{where}: each gold and trap item needs rubric = "NAME"')
            check.rubric = self._known(check.rubric or asked[0], where)
            rubric = self.rubrics[check.rubric]
            if check.rubric not in asked:
                raise ValueError(f"{where} checks {check.rubric}, which is not among its rubrics")
            if check.code(rubric.scale, rubric.labels) is None:
                raise ValueError(f"{where} expects {check.expected!r}, which is no answer to {check.rubric}")

    def _known(self, spelling: str, where: str) -> str:
        if name := self.rubric_named(spelling):
            return name
        raise ValueError(
            f"{where} names the unknown rubric {spelling!r}. "
            f"Add [rubrics.{spelling}], or use one of: {', '.join(self.rubrics)}"
        )


_PATH_PART = re.compile(r"\{(\w+)\}|\*\*/|\*+|(?<=[*}])\.\w{2,5}$|.")


def _as_pattern(part: re.Match[str]) -> str:
    if part[1]:
        return f"(?P<{part[1]}>[^/]+?)"
    if part[0].startswith("*"):
        return "(?:.*/)?" if part[0] == "**/" else "[^/]*"
    # An extension is left out, so that one pattern serves a recording and its transcript.
    return re.escape(part[0]) if len(part[0]) == 1 else ""


def parse_settings(text: str, file: str) -> StudySettings:
    try:
        return StudySettings.model_validate(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        raise CallgaugeError(
            f"{file} is not valid TOML: {error}. Text goes in straight quotes, and paths use /."
        ) from None
    except ValidationError as error:
        raise CallgaugeError("\n".join(f"{file}: {_explain(fault)}" for fault in error.errors())) from None


_WANTED = {
    **dict.fromkeys(
        ("dict_type", "model_type", "model_attributes_type"), "a section, with a heading in brackets"
    ),
    **dict.fromkeys(("list_type", "tuple_type"), "a list, in square brackets"),
    **dict.fromkeys(("int_type", "int_parsing", "int_from_float"), "a whole number"),
    **dict.fromkeys(("float_type", "float_parsing"), "a number"),
    **dict.fromkeys(("bool_type", "bool_parsing"), "true or false"),
    "string_type": "text, in quotes",
    "literal_error": "{expected}",
    "greater_than": "more than {gt}",
    "greater_than_equal": "at least {ge}",
    "less_than_equal": "at most {le}",
}
"""By pydantic's type of error."""


def _explain(fault: Mapping[str, Any]) -> str:
    key = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in fault["loc"])[1:]
    if fault["type"] == "missing":
        return f"the key {key} is missing. Add it."
    if key == "batches" and fault["type"] == "list_type":
        return "write [[batches]] with double brackets."
    if fault["type"] == "value_error":
        problem = str(fault["ctx"]["error"])
    elif wanted := _WANTED.get(fault["type"]):
        problem = "it should be " + wanted.format_map(fault.get("ctx", {}))
    else:
        problem = fault["msg"]
    return (f"{key}: {problem}" if key else problem) + ("" if problem.endswith(("?", ".")) else ".")
