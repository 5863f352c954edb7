"""Estimates as rows of a table, and what to say of those that may be worse than the model's score."""

import logging
from collections import Counter
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from callgauge_workers.extractors.contract import Unusable
from callgauge_workers.models.cautions import describe_cautions
from callgauge_workers.models.model import Estimate

if TYPE_CHECKING:
    import pandas as pd

logger = logging.getLogger("callgauge")

COLUMNS = ["value", "probabilities", "expected", "missing", "cautions", "reason"]
_CALLS_NAMED = 20


def as_row(found: Estimate | Unusable) -> dict[str, Any]:
    if isinstance(found, Unusable):
        return dict.fromkeys(COLUMNS) | {"reason": found.reason}
    return {name: getattr(found, name, None) for name in COLUMNS} | {
        "cautions": describe_cautions(found.cautions)
    }


class EstimateTable(NamedTuple):
    """Plain rows, so that ``predict`` can print them without the time that pandas takes to load."""

    columns: list[str]
    rows: list[dict[str, Any]]

    def frame(self) -> "pd.DataFrame":
        import pandas as pd

        # As objects, or one missing value would turn the points of a scale into floats.
        kept = {
            name: pd.Series([row[name] for row in self.rows], dtype=object) for name in ("value", "reason")
        }
        return pd.DataFrame(self.rows, columns=self.columns).assign(**kept)

    def flat(self, classes: list[str]) -> "EstimateTable":
        """For a terminal or a spreadsheet: a column ``p(CLASS)`` for each class."""
        shares, lists = {f"p({name})": name for name in classes}, ("missing", "cautions")
        rows = [
            row
            | {column: row["probabilities"] and row["probabilities"][name] for column, name in shares.items()}
            | {column: " ".join(row[column] or ()) for column in lists}
            | {"value": "" if row["value"] is None else row["value"]}
            for row in self.rows
        ]
        plain = [name for name in self.columns if name not in ("probabilities", "spans", "reason", *lists)]
        return EstimateTable([*plain, *shares, *lists, "reason"], rows)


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
