"""Comparisons in plain words, for the dashboard and the report."""

from typing import Any

import pandas as pd

from callgauge.decisions.differences import NOTES
from callgauge.decisions.explaining import Explanation, Finding
from callgauge.features.measure_names import Measure
from callgauge.phrases import joined
from callgauge.study.studies import ROLE_NAMES

ASSOCIATION = "This is association, not cause. Findings overlap, so their parts do not add up."
MANY_MEASURES = "Verdicts allow for the number of measures, so an interval that excludes 0 may not be enough."
LIKE_WITH_LIKE = (
    "Differences are taken like with like: within each task (or, between tasks, each version), and within "
    "the callers and raters who saw both sides. So they need not equal the gap between the plain averages."
)
_POINTS, _SHARE = Measure("", "points"), Measure("", "share")


def rated_name(row: Any) -> str:
    """Such as ``Audio quality, by experts``, for a row with a rubric, role and label."""
    name = row.rubric.replace("_", " ") + ("" if pd.isna(row.label) else f": {row.label}")
    return f"{name[:1].upper()}{name[1:]}, by {ROLE_NAMES[row.role].lower()}"


def rating_unit(row: Any) -> Measure:
    """Writes the means and differences of a row of ratings."""
    return _POINTS if pd.isna(row.label) else _SHARE


def standing(row: Any) -> str:
    """A word or two for a row of ``compare``."""
    if pd.isna(row.low):
        return "Cannot say"
    return "Not clear" if not row.clear else "Higher" if row.difference > 0 else "Lower"


def verdict(row: Any) -> str:
    """A rubric's row of ``compare``. Its verb and size are those of the adjusted difference."""
    unit, people, rubric = rating_unit(row), ROLE_NAMES[row.role], row.rubric.replace("_", " ")
    is_scale = pd.isna(row.label)
    does = f"rate {rubric}" if is_scale else f"answer “{row.label}” on {rubric}"
    differently = f"differently in {row.group} and {row.against}"
    if pd.isna(row.low):
        opening = f"The data cannot say whether {people.lower()} {does} {differently}."
        return " ".join([opening, *(NOTES[note] for note in row.notes)])
    interval = f"95% interval {unit.interval(row.low, row.high)}"
    if not row.clear:
        return (
            f"{people} do not clearly {does} {differently}: "
            f"the difference is {unit.change(row.difference)} ({interval})."
        )
    ways = ("higher", "lower") if is_scale else ("more often", "less often")
    return (
        f"{people} {does} {ways[row.difference < 0]} in {row.group} than in {row.against}, "
        f"by {unit.change(row.difference).lstrip('+-')} ({interval})."
    )


def basis(row: Any) -> str:
    """What a ``verdict`` rests on."""
    unit = rating_unit(row)
    held = [name.replace("_", " ") for name in row.within]
    plain = (
        f"The plain {'averages' if pd.isna(row.label) else 'shares'} are {unit.text(row.mean)} "
        f"in {row.group} ({row.n:,} ratings) and {unit.text(row.mean_against)} "
        f"in {row.against} ({row.n_against:,})."
        + (f" The difference holds {joined(held)} equal." if held and pd.notna(row.low) else "")
    )
    return " ".join([plain, *why_not_plain(row)])


def why_not_plain(row: Any) -> list[str]:
    """What a reader needs to square a rubric's adjusted difference with its plain means."""
    if pd.isna(row.low):
        return []
    reasons = []
    if row.clear and row.within and row.difference * (row.mean - row.mean_against) < 0:
        mix = " or ".join(f"{name.replace('_', ' ')}s" for name in row.within)
        reasons.append(f"The plain figures point the other way because the two had a different mix of {mix}.")
    if not row.clear and row.low * row.high > 0:
        reasons.append("The interval excludes 0, but the verdict allows for the number of comparisons.")
    return reasons + left_out(row)


def left_out(row: Any, noun: str = "Ratings") -> list[str]:
    """How many the difference does not rest on, if any."""
    total = row.n + row.n_against
    return [
        f"{noun} of tasks or people that only one side has ({total - row.n_compared:,} of {total:,}) "
        "are not in the difference."
    ] * (total > row.n_compared)


def what_differs(finding: Finding, found: Explanation) -> str:
    unit = Measure(finding.title, finding.unit)
    return (
        f"{unit.text(finding.mean)} in {found.candidate}, and {unit.text(finding.mean_against)} in "
        f"{found.baseline}. Like with like, {unit.change(finding.difference)} "
        f"({unit.interval(finding.low, finding.high)})."
    )


def link_to_ratings(finding: Finding, found: Explanation) -> str:
    """Empty where nothing is rated."""
    if found.gap.empty:
        return ""
    if not finding.goes_with_ratings:
        return "It does not clearly go with the ratings."
    part = f"It goes with {rating_unit(found.gap.iloc[0]).change(finding.gap_part)} in the rating"
    if pd.isna(finding.gap_share):
        return f"{part}."
    return f"{part}, " + (
        f"{finding.gap_share:.0%} of the gap." if finding.gap_share > 0 else "against the gap."
    )
