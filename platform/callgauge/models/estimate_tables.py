"""Estimates as rows of a table, and what to say of those that were made with less than the model knows."""

import logging
from collections import Counter
from collections.abc import Iterable
from typing import Any

import pandas as pd

from callgauge_workers.models.model import Card, Estimate

logger = logging.getLogger("callgauge")

COLUMNS = ["value", "probabilities", "expected", "missing"]


def as_row(estimate: Estimate | None) -> dict[str, Any]:
    return {name: getattr(estimate, name, None) for name in COLUMNS}


def as_table(rows: list[dict[str, Any]], columns: list[str]) -> pd.DataFrame:
    # As objects, or one missing value would turn the points of a scale into floats.
    return pd.DataFrame(rows, columns=columns).assign(
        value=pd.Series([row["value"] for row in rows], dtype=object)
    )


def flat(table: pd.DataFrame, classes: list[str]) -> pd.DataFrame:
    """For a terminal or a spreadsheet: a column ``p(CLASS)`` for each class."""
    shares = {f"p({name})": [each and each[name] for each in table["probabilities"]] for name in classes}
    missing = [" ".join(each or ()) for each in table["missing"]]
    shown = table.drop(columns=["probabilities", "missing", "spans"], errors="ignore")
    return shown.assign(**shares, missing=missing)


def warn_of_missing(estimates: Iterable[Estimate], noun: str) -> None:
    for (stream, why), number in Counter(pair for each in estimates for pair in each.missing.items()).items():
        logger.warning(
            "%s scored without %s (%s): %d. The model's cross-validated score does not hold for them.",
            noun,
            stream,
            why,
            number,
        )


def warn_of_bands(card: Card, sample_rates: Iterable[int], noun: str) -> None:
    for warning, number in Counter(filter(None, map(card.unfamiliar_band, sample_rates))).items():
        logger.warning("%s %s at that rate: %d.", warning, noun, number)
