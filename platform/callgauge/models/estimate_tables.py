"""Estimates as rows of a table, and what to say of those that may be worse than the model's score."""

import logging
from collections import Counter
from collections.abc import Mapping
from typing import Any

import pandas as pd

from callgauge_workers.extractors.contract import Unusable
from callgauge_workers.models.cautions import describe_cautions
from callgauge_workers.models.model import Estimate

logger = logging.getLogger("callgauge")

COLUMNS = ["value", "probabilities", "expected", "missing", "cautions", "reason"]
_CALLS_NAMED = 20


def as_row(found: Estimate | Unusable) -> dict[str, Any]:
    if isinstance(found, Unusable):
        return dict.fromkeys(COLUMNS) | {"reason": found.reason}
    return {name: getattr(found, name, None) for name in COLUMNS} | {
        "cautions": describe_cautions(found.cautions)
    }


def as_table(rows: list[dict[str, Any]], columns: list[str]) -> pd.DataFrame:
    # As objects, or one missing value would turn the points of a scale into floats.
    kept = {name: pd.Series([row[name] for row in rows], dtype=object) for name in ("value", "reason")}
    return pd.DataFrame(rows, columns=columns).assign(**kept)


def flat(table: pd.DataFrame, classes: list[str]) -> pd.DataFrame:
    """For a terminal or a spreadsheet: a column ``p(CLASS)`` for each class."""
    shares = {f"p({name})": [each and each[name] for each in table["probabilities"]] for name in classes}
    names = {name: [" ".join(each or ()) for each in table[name]] for name in ("missing", "cautions")}
    shown = table.drop(columns=["probabilities", "spans", "reason", *names], errors="ignore")
    values = ["" if each is None else each for each in table["value"]]
    return shown.assign(value=values, **shares, **names, reason=table["reason"])


def warn_of(found: Mapping[str, Estimate | Unusable], noun: str) -> None:
    """Name the calls or files that have no estimate, and count those that the score does not hold for."""
    reasons = {name: each.reason for name, each in found.items() if isinstance(each, Unusable)}
    # Those that share a reason, such as having no recording, come after those that have one of their own.
    shared = Counter(reasons.values())
    for name in sorted(reasons, key=lambda name: shared[reasons[name]])[:_CALLS_NAMED]:
        logger.warning("%s: %s", name, reasons[name])
    if len(reasons) > _CALLS_NAMED:
        logger.warning("More %s that were not scored: %d.", noun, len(reasons) - _CALLS_NAMED)
    doubts: Counter[str] = Counter()
    for each in found.values():
        if isinstance(each, Estimate):
            doubts.update(f"it has no {stream} ({why})" for stream, why in each.missing.items())
            doubts.update(describe_cautions(each.cautions).values())
    for doubt, number in doubts.most_common(_CALLS_NAMED):
        logger.warning("The model's score does not hold for %d of the %s: %s.", number, noun, doubt)
