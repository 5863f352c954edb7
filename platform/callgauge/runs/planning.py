"""Expands a spec into the cells that a study can have, and the reasons why it cannot have others."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import product
from typing import NamedTuple

from callgauge.runs.automatic import COMBINATIONS, sets_meant
from callgauge.runs.inventory import Inventory
from callgauge.runs.presets import PRESETS, dropped_labels, narrow
from callgauge.runs.spec import Spec
from callgauge.study.studies import Rubric
from callgauge_workers.errors import CallgaugeError
from callgauge_workers.extraction import require_installed
from callgauge_workers.features import FEATURE_SETS
from callgauge_workers.learners import LEARNERS
from callgauge_workers.learning.streams import Stream, parse_streams, split_outside_brackets
from callgauge_workers.pretrained import locate

CURVE_SHARES = (0.125, 0.25, 0.5, 0.75)
MAX_CELLS = 20_000
_HOW_TO_ADD_INPUTS = "Add turns or recordings to the study, and ingest it again."


class Target(NamedTuple):
    rubric: Rubric
    role: str
    level: str


class Cell(NamedTuple):
    features: str
    streams: tuple[Stream, ...]
    learner: str
    share: float = 1.0

    @property
    def sets(self) -> list[str]:
        return [name for stream in self.streams for name in stream.sets]


@dataclass
class Plan:
    cells: dict[Target, list[Cell]] = field(default_factory=dict)
    skipped: list[dict[str, str]] = field(default_factory=list)

    def skip(self, what: str, reason: str) -> None:
        if (entry := {"what": what, "reason": reason}) not in self.skipped:
            self.skipped.append(entry)


def plan_run(spec: Spec, inventory: Inventory, *, fetch_models: bool) -> Plan:
    """Without ``fetch_models`` this is quick, and serves to refuse a spec before a run is made of it."""
    plan = Plan()
    obstacle = cache(lambda name: inventory.lacks(name) or _not_ready(name, fetch_models))
    for name in {name for expression in spec.features for name in _sets_named(expression)}:
        if reason := _not_ready(name, fetch_models and not inventory.lacks(name)):
            raise CallgaugeError(reason)

    expand = cache(lambda features, level: _streams(features, inventory, level, obstacle, plan))
    for target, features, learner in _requests(spec, inventory, plan):
        cell = Cell(features, expand(features, target.level), learner)
        if blocked := next((name for name in cell.sets if obstacle(name)), None):
            plan.skip(blocked, str(obstacle(blocked)))
        elif LEARNERS[learner].needs_order and not target.rubric.ordered:
            plan.skip(f"{learner} for {target.rubric.name}", "it needs a scale")
        elif not any(cell[1:] == other[1:] for other in plan.cells.setdefault(target, [])):
            shares = (1.0, *CURVE_SHARES) if spec.learning_curve else (1.0,)
            plan.cells[target] += [cell._replace(share=share) for share in shares]

    if not plan.cells:
        reasons = "".join(f"\n  {entry['what']}: {entry['reason']}" for entry in plan.skipped)
        hint = "" if inventory.inputs else f"\n{_HOW_TO_ADD_INPUTS}"
        raise CallgaugeError(f"There is nothing to run on {inventory.study.name}.{reasons}{hint}")
    if (size := sum(map(len, plan.cells.values()))) > MAX_CELLS:
        raise CallgaugeError(
            f"That is {size:,} cells; a run takes up to {MAX_CELLS:,}. Choose fewer rubrics."
        )
    return plan


def _sets_named(expression: str) -> list[str]:
    """Those that it names itself, and not through a combination."""
    known = [*COMBINATIONS, *FEATURE_SETS.names()]
    if expression.isalnum() and expression not in known:
        raise CallgaugeError(
            f"There is no feature set called {expression!r}. Choose from: {', '.join(known)}."
        )
    parts = [part.replace("text(", "sentences(", 1) for part in split_outside_brackets(expression, "+")]
    return [name for part in parts if part not in COMBINATIONS for name in parse_streams(part)[0].sets]


def _requests(spec: Spec, inventory: Inventory, plan: Plan) -> Iterator[tuple[Target, str, str]]:
    for learner in spec.learner:
        LEARNERS[learner]
    rubrics = [inventory.study.rubric(name) for name in spec.rubric] or list(inventory.study.rubrics)
    for label in spec.drop_label:
        if not any(dropped_labels(Spec(drop_label=(label,)), rubric) for rubric in rubrics):
            raise CallgaugeError(f"No rubric of this run has the label {label!r}, so it cannot be dropped.")
    if spec.objective == "qwk":
        for rubric in rubrics:
            if not rubric.ordered:
                plan.skip(rubric.name, "qwk needs a scale; choose another objective for it")
        rubrics = [rubric for rubric in rubrics if rubric.ordered]
    chosen = {
        (rubric, role): levels
        for (rubric, role), levels in inventory.rated.items()
        if rubric in rubrics and role in (spec.role or [role])
    }
    for rubric in rubrics:
        if not any(rated == rubric for rated, _ in chosen) and (spec.rubric or not chosen or not spec.role):
            plan.skip(
                rubric.name,
                f"it has no {' or '.join(spec.role) + ' ' if spec.role else ''}ratings that count",
            )
    for (rubric, role), rated in chosen.items():
        grids = list(PRESETS[spec.preset](spec, inventory, rubric, tuple(rated)))
        for grid in narrow(grids, spec) if spec.preset else grids:
            for level, expression, learner in product(*grid):
                yield Target(rubric, role, level), expression, learner


def _streams(
    features: str, inventory: Inventory, level: str, obstacle: Callable[[str], str | None], plan: Plan
) -> tuple[Stream, ...]:
    """A combination does without the sets that cannot be had, unless that is all of them."""
    parts = []
    for part in split_outside_brackets(features, "+"):
        meant = sets_meant(part, inventory, level)
        if meant is None:
            parts.append(part)
        elif usable := [name for name in meant if not obstacle(name)]:
            parts += usable
            for name in filter(obstacle, meant):
                plan.skip(f"{name} in {part}", str(obstacle(name)))
        else:
            parts += meant or ["emobase2010"]
    return tuple(dict.fromkeys(parse_streams("+".join(parts))))


def _not_ready(name: str, fetch_models: bool) -> str | None:
    """Why this installation cannot compute the set, if so."""
    try:
        require_installed(name)
        for model in FEATURE_SETS[name].models if fetch_models else ():
            locate(model)
    except CallgaugeError as error:
        return str(error)
    return None
