"""Puts the sections together."""

from dataclasses import replace
from importlib.metadata import version

import jinja2

from callgauge.colours import MODEL, ROLE_COLOURS
from callgauge.db.schema import now
from callgauge.decisions.outcomes import Work
from callgauge.home import Home
from callgauge.progress import Progress, no_progress
from callgauge.report.behavior_sections import behavior_sections
from callgauge.report.comparison_sections import groups_section, roles_section, versions_section
from callgauge.report.grid_sections import grid_sections, learning_curve_section
from callgauge.report.parts import Entry, Section, Table
from callgauge.report.study_sections import ratings_section, rubrics_section, tasks_section
from callgauge.report.time_sections import by_time_section
from callgauge.report.verdict_sections import verdict_section
from callgauge.results.reading import RunResults, run_results
from callgauge.results.stored_runs import find_run, scored_runs
from callgauge.results.tables import legend, weight_notes
from callgauge.runs.records import list_runs
from callgauge.runs.spec import describe_spec
from callgauge.study.filters import EVERY_CALL, Filters
from callgauge.study.studies import find_study


def html_report(
    home: Home,
    run: int | None = None,
    *,
    study: str | None = None,
    filters: Filters = EVERY_CALL,
    workers: int | None = None,
    progress: Progress = no_progress,
) -> str:
    """Make a self-contained report on a study. It loads nothing, and names no worker or call.

    To compare two versions, it first measures their calls if that has not been done.

    Args:
        run: The run to show. By default, each rubric's latest.
        home, study, filters, workers, progress: See ``help(callgauge)``.

    Returns:
        The page's HTML.

    Example:
        >>> "experience" in html_report(home)
        True
    """
    with home.reading() as connection:
        about = find_study(connection, study if run is None else find_run(connection, run, study).study)
        filters.check(connection, about.id)
    latest = sorted({runs[0] for runs in scored_runs(home, study=about.name).values()}, reverse=True)
    if run is not None or not latest:
        latest = [run] if run is not None else list_runs(home, study=about.name)["run"].tolist()[:1]
    sections = [
        *versions_section(home, about.name, filters, Work(workers, None, progress)),
        tasks_section(home, about, filters),
        *rubrics_section(about),
        ratings_section(home, about, filters),
        *groups_section(home, about.name, filters),
        *roles_section(home, about.name, filters),
    ]
    subtitle = f"callgauge {version('callgauge')}, {now():%Y-%m-%d}"
    subtitle += f". Only the calls with {filters.describe()}" if filters != EVERY_CALL else ""
    notes = []
    if not latest:
        notes = ["This study has no run yet. For predictions, run `callgauge run` and make the report again."]
        notes += ["This study is synthetic."] if about.synthetic else []
    for number in latest:
        found = run_results(home, number, study=about.name, filters=filters)
        named = f"Run {number}: " if len(latest) > 1 else ""
        sections += [replace(each, title=named + each.title) for each in _run_sections(home, found)]
        subtitle += f". Run {number}: {describe_spec(found.spec)}"
        notes += [named + note for note in found.notes]
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("callgauge.report"), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    return templates.get_template("report.html").render(
        title=about.name,
        subtitle=subtitle,
        notes=notes,
        sections=sections,
        colours=ROLE_COLOURS | {"model": MODEL},
    )


def _run_sections(home: Home, found: RunResults) -> list[Section]:
    layout = behavior_sections if found.spec["preset"] == "behaviors" else grid_sections
    return [
        verdict_section(found),
        *layout(found),
        *learning_curve_section(found),
        *by_time_section(home, found),
        _method_section(found),
    ]


def _method_section(found: RunResults) -> Section:
    tables = []
    if found.skipped:
        rows = [[Entry(entry["what"]), Entry(entry["reason"])] for entry in found.skipped]
        tables.append(Table("Skipped", ["What", "Why"], rows, text_columns=2))
    if len(found.left_out):
        counts = found.left_out.groupby(["feature_set", "level"]).agg(
            calls=("call_id", "nunique"), spans=("spans", "sum")
        )
        rows = [[Entry(str(value)) for value in row] for row in counts.reset_index().to_numpy()]
        caption = f"Left out (`callgauge results {found.run} --all` names the calls and the reasons)"
        tables.append(Table(caption, ["Feature set", "Level", "Calls", "Spans"], rows, text_columns=2))
    return Section("Method", " ".join([legend(found), *weight_notes(found)]), tables=tables)
