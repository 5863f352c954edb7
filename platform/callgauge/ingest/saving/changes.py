"""What saving a study changed, and which runs and models that makes stale."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd
import sqlalchemy as sa

from callgauge.db.tables.ratings import ratings
from callgauge.db.tables.studies import calls, rubrics, turns
from callgauge.ingest.deriving.doubts import Doubts
from callgauge.ingest.frames import differs, looked_up
from callgauge.ingest.saving.rows import Difference
from callgauge.ingest.settings import RubricSettings
from callgauge.study.people import is_id_column
from callgauge.study.staleness import (
    mark_calls_changed,
    mark_estimates_stale,
    mark_models_stale,
    mark_ratings_changed,
)

# What a run's labels, folds, breakdown or features rest on.
_OF_CALLS = [
    "caller",
    "task",
    "system_version",
    "recording_id",
    "video_id",
    "caller_channel",
    "voices",
    "language",
    "transcript",
]
_OF_RATINGS = ["code", "excluded", "role", "rater_key", "speaker", "start", "end", "untimed_turn"]
_LABEL = ["rubric_id", "role", "call_id"]


def definition_of(rubric: pd.Series) -> RubricSettings:
    """What the answers mean, from a row of ``rubrics``."""
    scale = None if pd.isna(rubric["low"]) else [int(rubric["low"]), int(rubric["high"])]
    return RubricSettings(scale=scale, labels=rubric["labels"] if isinstance(rubric["labels"], list) else [])


@dataclass
class Changes:
    doubts: Doubts
    of: dict[sa.Table, Difference] = field(default_factory=dict)
    settings: tuple[dict[str, Any] | None, dict[str, Any]] = (None, {})
    """Before and after."""
    ids: dict[str, pd.Series] = field(default_factory=dict)
    """Of each ``call``, ``rubric``, ``assignment`` and ``batch`` by name, those that went included."""
    renamed: dict[str, str] = field(default_factory=dict)
    """The new id of each call that has one, by its old id."""
    stale_runs: list[int] = field(default_factory=list)

    @property
    def any(self) -> bool:
        rows = (len(each.added) + len(each.after) + len(each.removed) for each in self.of.values())
        return any(rows) or bool(self.renamed) or self.settings[0] != self.settings[1]

    def named(self, rows: pd.DataFrame) -> pd.DataFrame:
        """With the name beside each id of a call, rubric, assignment or batch."""
        names = {
            kind: pd.Series(ids.index, ids.array) for kind, ids in self.ids.items() if f"{kind}_id" in rows
        }
        return rows.assign(**{kind: looked_up(rows[f"{kind}_id"], names[kind]) for kind in names})

    def mark_stale(self, connection: sa.Connection, reason: str | None) -> None:
        """Call this while the rows that go are still there. New calls and ratings make nothing stale."""
        rated, called, cut, defined = (self.of[table] for table in (ratings, calls, turns, rubrics))
        altered = differs(rated.before, rated.after, _OF_RATINGS)
        withdrawn = _labels(rated.removed)
        corrected = _labels(rated.before[altered]) + _labels(rated.after[altered])
        details = differs(called.before, called.after, _OF_CALLS) | self._used_columns_differ(called)
        recut = {*cut.added["call_id"].unique(), *cut.after["call_id"], *cut.removed["call_id"].unique()}
        gone = called.removed["id"].tolist()
        stale = {
            *mark_ratings_changed(connection, corrected, reason or "a rating was corrected"),
            *mark_ratings_changed(connection, withdrawn, reason or "a rating was withdrawn"),
            *mark_calls_changed(
                connection,
                called.before["id"][details],
                reason or "a call's recording, caller or details changed",
            ),
            *mark_calls_changed(connection, recut, reason or "a call's turns changed"),
            *mark_calls_changed(connection, gone, reason or "a call was withdrawn"),
        }
        for rubric in defined.after[
            differs(defined.before, defined.after, ["low", "high", "labels"])
        ].itertuples():
            used = connection.execute(
                sa.select(*ratings.c[*_LABEL]).distinct().filter_by(rubric_id=rubric.id)
            ).all()
            stale.update(
                mark_ratings_changed(connection, used, reason or f"the rubric {rubric.name} was redefined")
            )
        mark_models_stale(
            connection, withdrawn + corrected, gone, reason or "its ratings were corrected or withdrawn"
        )
        mark_estimates_stale(connection, {*called.before["id"][details], *recut} - {*gone})
        self.stale_runs = sorted(stale)

    def _used_columns_differ(self, called: Difference) -> pd.Series:
        """Further columns may be attributes, ids or folds, so any that is changed or dropped counts."""
        pairs = zip(called.before["extra"], called.after["extra"], strict=True)
        attributes = self.settings[1].get("attributes", [])

        def differ(before: Any, after: Any) -> bool:
            old, new = (extra if isinstance(extra, dict) else {} for extra in (before, after))
            added = (name for name in new.keys() - old.keys() if name in attributes or is_id_column(name))
            return any(old.get(name) != new.get(name) for name in (*old, *added))

        return pd.Series([differ(*pair) for pair in pairs], called.before.index, dtype=bool)


def _labels(rows: pd.DataFrame) -> list[tuple[int, str, int]]:
    return list(zip(*(column.tolist() for _, column in rows[_LABEL].drop_duplicates().items()), strict=True))
