"""What a run is asked to do. Each field is a flag of ``run``, and a key of its TOML file."""

import tomllib
from collections.abc import Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import Annotated, Any, Literal, Protocol, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from callgauge.results.stored_runs import filters_of
from callgauge.study.filters import EVERY_CALL, Filters
from callgauge_workers.errors import CallgaugeError
from callgauge_workers.learners import LEARNERS
from callgauge_workers.learning.contract import Objective

Item = TypeVar("Item")
OneOrMore = Annotated[
    tuple[Item, ...],
    BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value]),
    AfterValidator(lambda values: tuple(dict.fromkeys(values))),
]
Level = Literal["call", "turn", "exchange"]
Role = Literal["caller", "expert", "crowd"]
Preset = Literal["ets", "behaviors"]
GroupBy = Literal["caller", "call", "none"]
MOST_FOLDS = 1000


class Estimator(Protocol):
    """A scikit-learn classifier or regressor, or a pipeline that ends in one."""

    def fit(self, features: Any, labels: Any, /) -> Any: ...

    def predict(self, features: Any, /) -> Any: ...


Learners = str | Estimator | Sequence[str | Estimator]


def _learner_name(given: Any) -> Any:
    """An estimator is kept in this process under a name, and only the name is stored with the run."""
    if isinstance(given, str | int | float):
        return given
    from callgauge_workers.learning.wrapping import as_learner

    name, learner = as_learner(given)
    LEARNERS.given[name] = learner
    return name


class Spec(BaseModel):
    """A run's settings. An empty list leaves the choice to the preset, or to the default run."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    preset: Preset | None = None
    rubric: OneOrMore[str] = ()
    role: OneOrMore[Role] = ()
    level: OneOrMore[Level] = ()
    features: OneOrMore[str] = ()
    learner: OneOrMore[Annotated[str, BeforeValidator(_learner_name)]] = ()
    folds: int = Field(default=10, ge=2, le=MOST_FOLDS)
    fold_column: str | None = None
    """A column of calls whose values are the folds."""
    test_set: Annotated[str, AfterValidator(lambda text: text if "=" in text else f"{text}=test")] | None = (
        None
    )
    """``COLUMN=VALUE``: those calls are scored, and all others only train."""
    group_by: GroupBy = "caller"
    objective: Objective = "accuracy"
    tune: bool = False
    scale: bool | None = None
    drop_label: OneOrMore[str] = ()
    learning_curve: bool = False
    seed: int = Field(default=0, ge=0, lt=2**31)
    task: OneOrMore[str] = ()
    version: OneOrMore[str] = ()
    batch: OneOrMore[str] = ()
    since: date | None = None
    until: date | None = None

    @property
    def filters(self) -> Filters:
        """The calls that the run learns from and is tested on."""
        return filters_of(self.model_dump(mode="json"))

    @model_validator(mode="after")
    def _one_source_of_folds(self) -> Self:
        if self.fold_column and self.test_set:
            raise CallgaugeError("A run takes its own folds or a fixed test set, not both.")
        return self


_FILTERS = ("task", "version", "batch", "since", "until")
_PRESET_DEFAULTS = {"behaviors": {"folds": 5, "objective": "harmonic_mean"}}


def settings_among(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Those of a function's arguments that are settings of a run, and were not left at None."""
    names = (*Spec.model_fields, "filters")
    return {name: arguments[name] for name in names if arguments.get(name) is not None}


def as_keywords(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings of flags or a file as ``run_experiment`` takes them, with the filters as one argument."""
    spec = make_spec({key: settings[key] for key in (*_FILTERS, "filters") if key in settings})
    return {key: value for key, value in settings.items() if key not in _FILTERS} | {"filters": spec.filters}


def make_spec(settings: dict[str, Any], source: str = "The run") -> Spec:
    """``settings`` may also hold ``filters``, which stand for those of task, version, batch and dates."""
    defaults = _PRESET_DEFAULTS.get(str(settings.get("preset")), {})
    settings = dict(settings)
    if isinstance(filters := settings.get("filters", EVERY_CALL), Filters):
        settings.pop("filters", None)
        chosen: dict[str, Any] = {
            "task": filters.tasks,
            "version": filters.system_versions,
            "batch": filters.batches,
        }
        chosen |= {"since": filters.since, "until": filters.until}
        settings |= {key: value for key, value in chosen.items() if value}
    try:
        return Spec.model_validate(defaults | settings)
    except ValidationError as error:
        fault = error.errors()[0]
        key = fault["loc"][0]
        if fault["type"] == "extra_forbidden":
            known = ", ".join([*Spec.model_fields, "study", "workers"])
            raise CallgaugeError(f"{source} has no setting {key!r}. The settings are: {known}.") from None
        raise CallgaugeError(f"{source} sets {key} to {fault['input']!r}. {fault['msg']}.") from None


def read_settings(path: Path) -> dict[str, Any]:
    """A spec file's settings, checked. Keys may be written with hyphens, as the flags are."""
    try:
        written = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeError) as error:
        raise CallgaugeError(f"{path} is not a TOML file in UTF-8: {error}.") from None
    settings = {key.lower().replace("-", "_"): value for key, value in written.items()}
    make_spec({key: value for key, value in settings.items() if key not in ("study", "workers")}, str(path))
    workers = settings.get("workers", 1)
    if not isinstance(workers, int) or workers < 1:
        raise CallgaugeError(f"{path} sets workers to {workers!r}. It should be a whole number from 1.")
    return settings


def describe_spec(stored: dict[str, Any]) -> str:
    """The settings of a stored spec that differ from the defaults, in a line."""
    defaults = make_spec({"preset": stored["preset"]}).model_dump(mode="json") | {"preset": None}
    changed = {key: value for key, value in stored.items() if value != defaults[key]}
    return (
        "; ".join(_describe_setting(key.replace("_", " "), value) for key, value in changed.items())
        or "defaults"
    )


def _describe_setting(name: str, value: Any) -> str:
    if isinstance(value, bool):
        return f"{name} {'on' if value else 'off'}"
    return f"{name} {', '.join(value) if isinstance(value, list) else value}"
