"""What a run is asked to do. Each field is a flag of ``run``, and a key of its TOML file."""

import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from callgauge_workers.errors import CallgaugeError
from callgauge_workers.learning.contract import Objective

Item = TypeVar("Item")
OneOrMore = Annotated[
    tuple[Item, ...],
    BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value]),
    AfterValidator(lambda values: tuple(dict.fromkeys(values))),
]
Level = Literal["call", "turn", "exchange"]


class Spec(BaseModel):
    """An empty list leaves the choice to the preset, or to the default run."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    preset: Literal["ets", "behaviors"] | None = None
    rubric: OneOrMore[str] = ()
    role: OneOrMore[Literal["caller", "expert", "crowd"]] = ()
    level: OneOrMore[Level] = ()
    features: OneOrMore[str] = ()
    learner: OneOrMore[str] = ()
    folds: int = Field(default=10, ge=2, le=1000)
    group_by: Literal["caller", "call", "none"] = "caller"
    objective: Objective = "accuracy"
    tune: bool = False
    scale: bool | None = None
    drop_label: OneOrMore[str] = ()
    learning_curve: bool = False
    seed: int = Field(default=0, ge=0, lt=2**31)


_PRESET_DEFAULTS = {"behaviors": {"folds": 5, "objective": "harmonic_mean"}}


def make_spec(settings: dict[str, Any], source: str = "The run") -> Spec:
    defaults = _PRESET_DEFAULTS.get(str(settings.get("preset")), {})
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
