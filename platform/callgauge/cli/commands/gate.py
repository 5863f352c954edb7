from typing import TYPE_CHECKING, Any

import click

from callgauge.cli.bars import progress_bars
from callgauge.cli.decision_options import all_calls_options, rubric_options, sides_options
from callgauge.cli.difference_output import decimals, interval, signed, subject
from callgauge.cli.options import filter_options, json_option, study_option, workers_option
from callgauge.cli.output import print_json, printable

if TYPE_CHECKING:
    from callgauge.decisions.gating import GateResult

_EXIT_CODES = {"pass": 0, "fail": 3, "inconclusive": 4}


@click.command()
@sides_options
@rubric_options
@click.option("--measure", metavar="NAME", help="Test this measure instead of a rubric.")
@click.option(
    "--margin",
    type=float,
    default=0.0,
    show_default=True,
    metavar="X",
    help="How much worse B may be: in points, as a share, or in the measure's unit.",
)
@click.option(
    "--better",
    type=click.Choice(["higher", "lower"]),
    help="[default: higher on a scale, more of a label such as yes, and for a measure its own way]",
)
@all_calls_options
@study_option
@filter_options
@workers_option
@json_option
def gate(workers: int | None, as_json: bool, **question: Any) -> None:
    """Test for a release pipeline that version B is not worse than A.

    Exits 0 if B is not worse by the margin, 3 if it is, and 4 if the data cannot say.
    """
    from callgauge.cluster.connecting import ALL_CORES
    from callgauge.decisions.gating import gate as run_gate
    from callgauge.home import Home

    with progress_bars() as progress:
        found = run_gate(Home(), workers=workers or ALL_CORES, progress=progress, **question)
    if as_json:
        print_json(found)
    else:
        click.echo(printable("\n".join(_sentences(found))))
    raise SystemExit(_EXIT_CODES[found.verdict])


def _sentences(found: "GateResult") -> list[str]:
    from callgauge.decisions.differences import NOTES, Note
    from callgauge.decisions.sentences import left_out

    worse = f"worse than {found.baseline}" + (f" by more than {found.margin:g}" if found.margin else "")
    verdicts = {
        "pass": f"Pass: {found.candidate} is not {worse}.",
        "fail": f"Fail: {found.candidate} is {worse}.",
        "inconclusive": f"Inconclusive: the data cannot say whether {found.candidate} is {worse}.",
    }
    lines = [verdicts[found.verdict]]
    if found.low == found.low:
        noun = "calls" if found.measure else "ratings"
        lines.append(
            f"{subject(found)}: {signed(found.difference, decimals(found))}, 95% interval {interval(found)}, "
            f"from {found.n:,} and {found.n_against:,} {noun}. "
            f"{found.better.capitalize()} is better."
        )
        lines += left_out(found, noun.capitalize())
        if found.predictor:
            lines.append(
                f"With {found.predictor}'s predictions, that is worth {found.worth_ratings:,.0f} ratings."
            )
        is_too_wide = found.verdict == "inconclusive" and Note.MOSTLY_OTHER_TASKS not in found.notes
        if is_too_wide and not found.margin:
            lines.append(
                "With no margin, only a clearly better version passes. --margin says what loss is bearable."
            )
        elif is_too_wide and found.rubric:
            lines.append("`callgauge plan` says how many calls would settle it.")
    return lines + [NOTES[note] for note in found.notes]
