"""Settles the one cell that a model is made of, by a real run."""

import logging
from typing import TYPE_CHECKING, Any, NamedTuple

import sqlalchemy as sa

from callgauge.cluster.pool import Pool
from callgauge.db.tables.ratings import ratings
from callgauge.db.tables.runs import cells
from callgauge.home import Home
from callgauge.progress import Progress
from callgauge.results.reading import RunResults, leading_cells
from callgauge.runs.cell_inputs import ReadyCell, prepare_cells
from callgauge.runs.execution import run_experiment
from callgauge.runs.inventory import Inventory, take_inventory
from callgauge.runs.spec import Spec, as_keywords, make_spec
from callgauge.study.counted import counts
from callgauge.study.studies import Rubric, Study, find_study
from callgauge_workers.errors import CallgaugeError

if TYPE_CHECKING:
    from distributed import Client

logger = logging.getLogger("callgauge")

_PREFERRED_ROLES = ("expert", "crowd", "caller")
_FAR_FEWER = 0.5


class Choice(NamedTuple):
    study: Study
    found: RunResults
    result: dict[str, Any]
    """The cell's row of ``found.results`` over all tasks."""
    cell: ReadyCell


def choose_cell(
    home: Home,
    study: str | None,
    settings: dict[str, Any],
    workers: int | None,
    client: "Client | None",
    progress: Progress,
) -> Choice:
    spec = make_spec(settings)
    with home.reading() as connection:
        inventory = take_inventory(connection, find_study(connection, study))
        spec = narrowed(connection, spec, inventory)
    about = inventory.study
    found = run_experiment(
        home,
        study=about.name,
        workers=workers,
        client=client,
        progress=progress,
        **as_keywords(spec.model_dump()),
    )
    # Only a preset can have given several levels, whose scores do not compare.
    result = leading_cells(found).sort_values("level").to_dict("records")[0]
    with home.reading() as connection:
        stored = connection.execute(cells.select().where(cells.c.id == result["cell"])).all()
    prepared = prepare_cells(home, about, found.run, spec, stored, Pool(), progress)
    return Choice(about, found, {str(key): value for key, value in result.items()}, prepared.cells[0])


def narrowed(connection: sa.Connection, spec: Spec, inventory: Inventory) -> Spec:
    """The spec with one rubric, role and level, chosen by default where it names none."""
    for name in ("rubric", "role", "level"):
        if len(given := getattr(spec, name)) > 1:
            raise CallgaugeError(f"A model has one {name}. Choose one of {', '.join(given)}.")
    rubric = _rubric(spec, inventory)
    role = spec.role[0] if spec.role else _role(connection, inventory.study, rubric)
    chosen: dict[str, tuple[str, ...]] = {"rubric": (rubric.name,), "role": (role,)}
    if not spec.preset:
        levels = [*spec.level, *inventory.rated.get((rubric, role), [])]
        chosen["level"] = tuple(levels[:1])
        chosen |= {"features": spec.features or ("auto",), "learner": spec.learner or ("auto",)}
    return spec.model_copy(update=chosen)


def _rubric(spec: Spec, inventory: Inventory) -> Rubric:
    if spec.rubric:
        return inventory.study.rubric(spec.rubric[0])
    rated = list(dict.fromkeys(rubric for rubric, _ in inventory.rated))
    if not rated:
        raise CallgaugeError(
            f"The study {inventory.study.name} has no ratings that count. Ingest some first."
        )
    if len(rated) > 1:
        raise CallgaugeError(f"Choose a rubric with --rubric: {', '.join(each.name for each in rated)}.")
    return rated[0]


def _role(connection: sa.Connection, study: Study, rubric: Rubric) -> str:
    query = sa.select(ratings.c.role, sa.func.count(ratings.c.call_id.distinct())).group_by(ratings.c.role)
    rated = dict(connection.execute(query.where(ratings.c.rubric_id == rubric.id, counts(study.id))).all())
    if not rated:
        raise CallgaugeError(f"{rubric.name} has no ratings that count. Choose another rubric.")
    role = next(role for role in _PREFERRED_ROLES if rated.get(role, 0) >= _FAR_FEWER * max(rated.values()))
    if len(rated) > 1:
        tally = ", ".join(f"{name} {number:,}" for name, number in sorted(rated.items()))
        logger.info("Using the %s ratings (calls rated: %s). --role chooses others.", role, tally)
    return role
