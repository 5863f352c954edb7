"""The further columns of a study's tables that it lists as attributes."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from math import isfinite

from callgauge_workers.extractors.contract import (
    CallContext,
    FeatureSet,
    Outcome,
    Unusable,
    VocabularySettings,
)
from callgauge_workers.extractors.routing import WithoutMedia
from callgauge_workers.extractors.terms import as_terms
from callgauge_workers.levels import Timetable
from callgauge_workers.spans import Span


def as_number(value: float | str) -> float | None:
    try:
        return number if isfinite(number := float(value)) else None
    except ValueError:
        return None


def _describe(context: CallContext, timetable: Timetable, span: Span) -> Outcome:
    """The call's values, or the mean of the turns that start in the span."""
    of_turns = [own for at in timetable.turns_in(span) if (own := context.turns[at].attributes)]
    values = defaultdict(list)
    for own in of_turns or [()]:
        for name, value in dict((*context.attributes, *own)).items():
            values[name].append(value)
    if not values:
        return Unusable("it has no attributes")
    return as_terms(term for name, given in values.items() for term in attribute_terms(name, given))


def attribute_terms(name: str, given: list[float | str]) -> Iterator[tuple[str, str, float]]:
    """Numbers give their mean, and each text its share."""
    numbers = [number for value in given if (number := as_number(value)) is not None]
    if numbers:
        yield name, name, sum(numbers) / len(numbers)
    for text in dict.fromkeys(value for value in given if as_number(value) is None):
        yield f"{name}={text}", name, given.count(text) / len(given)


FEATURE_SET = FeatureSet(
    version=1,
    needs=("attributes",),
    columns=("*",),
    start=lambda spans, context: WithoutMedia(spans, partial(_describe, context, Timetable(context.turns))),
    vocabulary=VocabularySettings(),
)
