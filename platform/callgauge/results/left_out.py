"""What a run could not do: the cells that it skipped, and the calls that lack a feature set."""

from typing import Any

import pandas as pd
import sqlalchemy as sa

from callgauge.db.frames import read_frame
from callgauge.db.tables.runs import examples, left_out, targets
from callgauge.db.tables.studies import calls
from callgauge.results.frozen import StoredTarget
from callgauge.study.filters import EVERY_CALL, Filters

_REASONS_NAMED = 3


def skipped_cells(stored: Any, of_run: dict[int, StoredTarget]) -> list[dict[str, str]]:
    """Of ``stored`` rows of ``cells``. Those with one target and one reason are listed together."""
    together: dict[tuple[int, str], list[Any]] = {}
    for cell in stored:
        if cell.status in ("skipped", "failed") and cell.share == 1:
            together.setdefault((cell.target_id, cell.reason), []).append(cell)
    entries = []
    for (target_id, reason), found in together.items():
        features = list(dict.fromkeys(cell.features for cell in found))
        named = ", ".join(features) if len(features) < 6 else f"{len(features)} choices of features"
        learners = ", ".join(dict.fromkeys(cell.learner for cell in found))
        entries.append({"what": f"{of_run[target_id].title} from {named} with {learners}", "reason": reason})
    return entries


def left_out_calls(connection: sa.Connection, run: int, filters: Filters = EVERY_CALL) -> pd.DataFrame:
    keys = (calls.c.name.label("call_id"), targets.c.level, left_out.c.feature_set, left_out.c.reason)
    query = (
        sa.select(
            *keys,
            sa.func.count(sa.func.coalesce(examples.c.turn, examples.c.start).distinct()).label("spans"),
        )
        .select_from(left_out.join(examples).join(targets).join(calls))
        .where(targets.c.run_id == run, *filters.conditions())
        .group_by(*keys)
    )
    return read_frame(connection, query).sort_values(["call_id", "level", "feature_set"], ignore_index=True)


def why_nothing_scored(skipped: list[dict[str, str]], missing: pd.DataFrame) -> list[str]:
    """The causes, a line each. What the calls lack comes first: a cell's reason often follows from it."""
    lines = []
    if len(missing):
        calls_of = missing.groupby("reason")["call_id"].nunique().sort_values(ascending=False, kind="stable")
        examples = "; ".join(
            f"{reason} ({number:,} calls)" if number > 1 else str(reason)
            for reason, number in calls_of.head(_REASONS_NAMED).items()
        )
        more = "; and so on" * (len(calls_of) > _REASONS_NAMED)
        sets = " or ".join(missing["feature_set"].unique())
        lines.append(f"Rated calls that gave no {sets} ({missing['call_id'].nunique():,}): {examples}{more}")
    return lines + [f"{entry['what']}: {entry['reason']}" for entry in skipped]
