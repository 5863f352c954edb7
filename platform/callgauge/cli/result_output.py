"""Prints a run's results for people."""

from typing import TYPE_CHECKING

import click

from callgauge.cli.output import print_table, printable

if TYPE_CHECKING:
    import pandas as pd

    from callgauge.results.reading import RunResults

_MOST_ROWS = 100
_CALLS_NAMED = 20
_RATES = {
    "accuracy": "accuracy",
    "accuracy_interval": "95% interval",
    "baseline": "baseline",
    "harmonic_mean": "harmonic",
}


def print_results(found: "RunResults", *, everything: bool = False) -> None:
    """A large run is shortened, unless ``everything`` is asked for."""
    from callgauge.results.tables import footnotes, readable_table

    click.echo(printable(f"Run {found.run} of {found.study}"))
    table = readable_table(found)
    shown_rows = _rows_to_show(found.results, found.spec["objective"]) | everything
    # Where a cell has one task, that task's row only repeats the cell's.
    repeats = found.results["task"].notna() & (
        found.results["n"] == found.results.groupby("cell")["n"].transform("max")
    )
    table = table[shown_rows & (~repeats | everything)]
    if found.spec["objective"] != "harmonic_mean" and not everything:
        table = table.drop(columns="harmonic", errors="ignore")
    for (rubric, role, level), part in (
        table.groupby(["rubric", "role", "level"], sort=False) if len(table) else ()
    ):
        click.echo(
            printable(f"\n{rubric}, rated by {'the crowd' if role == 'crowd' else role + 's'}, per {level}")
        )
        shown = part.drop(columns=["rubric", "role", "level"])
        shown = shown.loc[:, (shown != "").any()]
        print_table(list(shown.columns), shown.to_numpy().tolist(), text_columns=3)
    if len(pooled := found.pooled_calls[found.pooled_calls["cell"].isin(found.results["cell"][shown_rows])]):
        click.echo("\nWhole calls, pooled from their turns' predictions")
        print_scores(pooled, ["rubric", "role", "features", "learner"])
    if len(found.learning_curve):
        click.echo("\nLearning curve: scores with a share of the training callers")
        curve = found.learning_curve
        curve = curve.assign(trained_on=curve["training_spans"].round().astype(int))
        print_scores(curve, ["rubric", "role", "features", "learner", "trained_on"])

    lines = footnotes(found) + _left_out(found, everything)
    if not shown_rows.all():
        lines.append(f"`callgauge results {found.run} --all` shows every cell and task.")
    click.echo(printable("\n" + "\n".join(lines)))


def print_scores(rows: "pd.DataFrame", names: list[str]) -> None:
    """The main scores, with rates in percent, after the columns ``names``."""

    def percent(rates: float | list[float]) -> str:
        return "-".join(f"{100 * rate:.1f}" for rate in (rates if isinstance(rates, list) else [rates]))

    shown = rows[[*names, "n"]].join(rows[list(_RATES)].map(percent, na_action="ignore"))
    shown = shown.join(rows[["qwk", "pearson"]]).dropna(axis=1, how="all")
    headings = [
        (_RATES | {"qwk": "QWK", "pearson": "Pearson"}).get(name, name.replace("_", " ")) for name in shown
    ]
    print_table(headings, shown.astype(object).to_numpy().tolist(), text_columns=len(names))


def _rows_to_show(rows: "pd.DataFrame", objective: str) -> "pd.Series":
    """As much as fits: tasks give way to cells, and other cells to each rubric's best."""
    alone = rows.groupby(["rubric", "role", "level"])["cell"].transform("nunique") == 1
    best, overall = rows["picked_afterwards"] | alone, rows["task"].isna()
    # Such as the best of each condition of the behaviors preset, over the sizes of its codebooks.
    method = [rows[name] for name in ("rubric", "role", "level", "learner")]
    method.append(rows["features"].str.replace(r":\d+", "", regex=True))
    best_sizes = rows[objective].where(overall).groupby(method).rank("first", ascending=False) == 1
    choices = (overall | ~overall, overall | best, overall, best_sizes)
    return next((choice for choice in choices if choice.sum() <= _MOST_ROWS), overall & best)


def _left_out(found: "RunResults", everything: bool) -> list[str]:
    if found.left_out.empty:
        return []
    listed = [
        f"  {call} ({', '.join(part['feature_set'].unique())}"
        + (
            ""
            if (part["level"] == "call").any()
            else f"; {part['spans'].max()} of its {part['level'].iloc[0]}s"
        )
        + f"): {reason}"
        # The calls that simply have no recording come last, so that broken files are among those named.
        for (call, reason), part in sorted(
            found.left_out.groupby(["call_id", "reason"]),
            key=lambda group: group[0][1].startswith("it has no"),
        )[: None if everything else _CALLS_NAMED]
    ]
    more = len(found.left_out.drop_duplicates(["call_id", "reason"])) - len(listed)
    return [
        *listed,
        *([f"  and {more} more: see `callgauge results {found.run} --all`"] if more else []),
    ]
