from typing import TYPE_CHECKING, Any

import click

from callgauge.cli.bars import progress_bars
from callgauge.cli.decision_options import rubric_options, sides_options
from callgauge.cli.difference_output import decimals, interval, signed, subject
from callgauge.cli.options import filter_options, json_option, study_option, workers_option
from callgauge.cli.output import print_json, printable

if TYPE_CHECKING:
    from callgauge.decisions.examples import Example
    from callgauge.decisions.explaining import Explanation, Finding

_MOST_SHOWN = 8
_LONGEST_QUOTE = 100


@click.command()
@sides_options
@rubric_options
@study_option
@filter_options
@workers_option
@json_option
def explain(workers: int | None, as_json: bool, **question: Any) -> None:
    """Show what differs between two versions, how it goes with the ratings, and example turns.

    Without --rubric, it takes the scale on which they differ most clearly.
    """
    from callgauge.cluster.connecting import ALL_CORES
    from callgauge.decisions.explaining import explain as find_explanation
    from callgauge.home import Home

    with progress_bars() as progress:
        found = find_explanation(Home(), workers=workers or ALL_CORES, progress=progress, **question)
    if as_json:
        print_json(vars(found) | {"gap": next(iter(found.gap.to_dict("records")), None)})
        return
    lines = _gap(found)
    for number, finding in enumerate(found.findings[:_MOST_SHOWN], 1):
        lines += ["", f"{number}. {_difference(finding, found)}"]
        lines += [f"   {_link(finding)}"] * len(found.gap) + [
            f"   {_quote(each)}" for each in finding.examples
        ]
    if len(found.findings) > _MOST_SHOWN:
        lines += ["", f"{len(found.findings) - _MOST_SHOWN} more differ, which --json lists."]
    if found.findings:
        lines += ["", "This is association, not cause. Findings overlap, so their parts do not add up."]
    elif found.tested:
        lines.append(f"None of the {found.tested} measures and dialog states clearly differs.")
    else:
        lines.append(
            "No measure can be compared. That takes turns or recordings, of like calls on both sides."
        )
    click.echo(printable("\n".join(lines)))


def _gap(found: "Explanation") -> list[str]:
    from callgauge.decisions.differences import NOTES
    from callgauge.decisions.sentences import why_not_plain

    for row in found.gap.itertuples():
        if row.low != row.low:
            return [
                f"The ratings of {subject(row)} cannot be compared.",
                *(NOTES[note] for note in row.notes),
            ]
        verdict = (
            "not clearly apart from"
            if not row.clear
            else "higher than"
            if row.difference > 0
            else "lower than"
        )
        size = f"{signed(row.difference, decimals(row))}, 95% interval {interval(row)}"
        return [
            f"On {subject(row)}, {found.candidate} is {verdict} {found.baseline}: {size}.",
            *why_not_plain(row),
        ]
    return ["There are no ratings of both sides, so this shows only what differs."]


def _difference(finding: "Finding", found: "Explanation") -> str:
    from callgauge.features.measure_names import Measure

    text = Measure(finding.title, finding.unit).text
    name = f" ({finding.measure})" if finding.measure and not finding.dialog_state else ""
    ends = (finding.difference, finding.low, finding.high)
    size, low, high = (
        signed(100 * end, 1) if finding.unit == "share" else signed(end, decimals(finding)) for end in ends
    )
    return (
        f"{finding.title}{name}: {text(finding.mean)} in {found.candidate}, "
        f"{text(finding.mean_against)} in {found.baseline}. "
        f"Like with like, {size}{' points' * (finding.unit == 'share')} ({low} to {high})."
    )


def _link(finding: "Finding") -> str:
    if not finding.goes_with_ratings:
        return "Among calls of one side, it does not clearly go with the ratings."
    part = f"It goes with {signed(finding.gap_part, 2)} in the rating"
    if finding.gap_share != finding.gap_share:
        return f"{part}."
    return f"{part}, " + (
        f"{finding.gap_share:.0%} of the gap." if finding.gap_share > 0 else "against the gap."
    )


def _quote(example: "Example") -> str:
    def quoted(text: str) -> str:
        text = " ".join(text.split())
        return f'"{text[:_LONGEST_QUOTE]}{"..." * (len(text) > _LONGEST_QUOTE)}"'

    if example.turn is None:
        return f"- {example.call_id}"
    time = "" if example.start is None else f" at {example.start:.1f} s"
    words = f": {quoted(example.transcript)}" if example.transcript else ""
    heard = (
        f", heard as {quoted(example.heard)}" if example.heard and example.heard != example.transcript else ""
    )
    return f"- {example.call_id}, turn {example.turn}{time}, {example.speaker}{words}{heard}"
