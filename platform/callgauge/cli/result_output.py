"""Prints a run's results for people."""

from typing import TYPE_CHECKING

import click

from callgauge.cli.output import print_table, printable

if TYPE_CHECKING:
    import pandas as pd

    from callgauge.results.reading import RunResults

_CALLS_NAMED = 20
_SCORES = ("n", "accuracy", "accuracy_interval", "baseline", "harmonic_mean", "qwk", "pearson")


def print_results(found: "RunResults", *, everything: bool = False) -> None:
    """A line for each rubric, or with ``everything``, for each cell and task."""
    from callgauge.results.reading import leading_cells
    from callgauge.results.tables import footnotes

    click.echo(printable(f"Run {found.run} of {found.study}"))
    leading, curve = leading_cells(found), found.learning_curve
    if len(leading):
        click.echo()
        _print_leading(leading, found.spec["objective"])
    if everything:
        _print_every_row(found)
    else:
        model = ["rubric", "role", "level", "features", "learner"]
        curve = curve.merge(leading[model], on=model)
    if len(curve):
        click.echo("\nLearning curve: scores with a share of the training callers")
        curve = curve.assign(trained_on=curve["training_spans"].round().astype(int))
        print_scores(curve, ["rubric", "role", "features", "learner", "trained_on"])

    lines = footnotes(found) + _left_out(found, everything)
    if not everything and len(leading):
        lines.append(f"`callgauge results {found.run} --all` shows every cell, task and score.")
    click.echo(printable("\n" + "\n".join(lines)))


def print_scores(rows: "pd.DataFrame", names: list[str]) -> None:
    """The main scores, after the columns ``names``."""
    from callgauge.results.tables import score_columns

    named = rows[names].rename(columns=lambda name: name.replace("_", " "))
    _print_frame(named.join(score_columns(rows, _SCORES)), len(names))


def _print_frame(table: "pd.DataFrame", text_columns: int) -> None:
    print_table(list(table.columns), table.astype(object).to_numpy().tolist(), text_columns=text_columns)


def _print_leading(leading: "pd.DataFrame", objective: str) -> None:
    from callgauge.results.tables import readable_table

    scores = ("n", "accuracy", "baseline", "informed_baseline", objective, "pearson", "gain", "gain_interval")
    table = readable_table(leading, list(dict.fromkeys(scores))).drop(columns="task")
    _print_frame(table, 5)


def _print_every_row(found: "RunResults") -> None:
    from callgauge.results.frozen import TARGET
    from callgauge.results.tables import readable_table

    for (rubric, role, level), part in found.results.groupby(TARGET, sort=False):
        raters = "the crowd" if role == "crowd" else f"{role}s"
        click.echo(printable(f"\n{rubric}, rated by {raters}, per {level}"))
        _print_frame(readable_table(part).drop(columns=TARGET), 3)
    if len(found.pooled_calls):
        click.echo("\nWhole calls, pooled from their turns' predictions")
        print_scores(found.pooled_calls, ["rubric", "role", "features", "learner"])


def _left_out(found: "RunResults", everything: bool) -> list[str]:
    if found.left_out.empty:
        return []
    # The rarest reasons come first, so that a broken file is named among a thousand calls with no recording.
    sharing = found.left_out.groupby("reason")["call_id"].nunique()
    groups = sorted(found.left_out.groupby(["call_id", "reason"]), key=lambda group: sharing[group[0][1]])
    listed = []
    for (call, reason), part in groups[: None if everything else _CALLS_NAMED]:
        whole = (part["level"] == "call").any()
        spans = "" if whole else f"; {part['spans'].max()} of its {part['level'].iloc[0]}s"
        listed.append(f"  {call} ({', '.join(part['feature_set'].unique())}{spans}): {reason}")
    if more := len(groups) - len(listed):
        listed.append(f"  and {more} more: see `callgauge results {found.run} --all`")
    return listed
