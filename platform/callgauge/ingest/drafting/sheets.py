"""Sheets whose columns are named after raters or calls, such as ``anna`` or ``anna_pace``."""

import re
from collections import defaultdict
from collections.abc import Iterator

from callgauge.ingest.drafting.questions import name_qualities
from callgauge.ingest.tables.spelling import words_of

_SUMMARY = re.compile(
    r"\b(mean|avg|average|median|total|sum|sd|std|stdev|consensus|majority|final|gold|mos)\b"
)
_SEPARATOR = re.compile(r"\s*[_.:/-]\s*|\s+")

Sheet = dict[str, dict[str, str]]
"""For each template, such as ``{rater}_pace``, the column of each rater or call."""


def without_summaries(columns: list[str]) -> list[str]:
    return [column for column in columns if not _SUMMARY.search(words_of(column))]


def as_sheet(columns: list[str], marker: str, known: set[str], wording: dict[str, str]) -> Sheet:
    """The likeliest reading of the columns as one or more rubrics for each rater or call.

    ``known`` are the calls of the study, in lower case.
    """

    def likelihood(sheet: Sheet) -> tuple[bool, bool, bool]:
        slots = list(next(iter(sheet.values())))
        asks_alike = all(len({wording.get(name) for name in each.values()}) == 1 for each in sheet.values())
        names_rubrics = name_qualities(template.replace(marker, "") for template in sheet)
        return all(slot.lower() in known for slot in slots), bool(wording) and asks_alike, names_rubrics

    plain = {marker: {column: column for column in columns}}
    return max([plain, *_grids(columns, marker)], key=likelihood)


def _grids(columns: list[str], marker: str) -> Iterator[Sheet]:
    """Each way to cut the names in two, so that every rubric is asked about the same raters or calls."""
    cuts = [list(_SEPARATOR.finditer(column)) for column in columns]
    for which in (0, -1) if all(cuts) else ():
        before: Sheet = defaultdict(dict)
        after: Sheet = defaultdict(dict)
        for column, found in zip(columns, cuts, strict=True):
            start, end = found[which].span()
            before[marker + column[start:]][column[:start]] = column
            after[column[:end] + marker][column[end:]] = column
        for sheet in (before, after):
            slots = {frozenset(each) for each in sheet.values()}
            if len(slots) == 1 and len(slots.pop()) > 1:
                yield dict(sheet)
