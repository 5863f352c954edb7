"""Gives each person and each rubric one spelling, and names the lookalikes that stay apart."""

from collections.abc import Collection
from dataclasses import replace

import pandas as pd

from callgauge.ingest.deriving.doubts import Doubts
from callgauge.ingest.frames import looked_up
from callgauge.ingest.ledger.claims import has_exact_ids
from callgauge.ingest.ledger.ledger import Ledger
from callgauge.ingest.sources.assignments import made_up_name
from callgauge.ingest.tables.spelling import listed, name_key
from callgauge.study.people import id_keys, loose_key

_PEOPLE = ("rater", "caller")


def with_one_spelling(
    ledger: Ledger, entered: Collection[str], rubrics: Collection[str], doubts: Doubts
) -> Ledger:
    """A person goes by the spelling that was ``entered`` in callgauge, or else by their commonest."""
    frames = [*ledger.rows.values(), ledger.inherited]
    uses = pd.concat(rows[name].value_counts() for rows in frames for name in _PEOPLE if name in rows)
    uses = pd.concat([uses, pd.Series(float("inf"), pd.Index(list(entered), dtype="str"))])
    ids = uses.groupby(level=0).sum().sort_values(ascending=False, kind="stable").index.to_series()
    usual = ids.groupby(id_keys(ids, exact=has_exact_ids(ledger))).transform("first")
    people = usual[usual != ids]
    if len(people):
        pairs = listed(f"{person!r} and {other!r}" for other, person in people.items())
        doubts.notes.append(
            f"Taken as one person: {pairs}. If they are two, add exact_ids = true to study.toml."
        )
    _note_lookalikes(ledger, doubts)

    by_key = {name_key(name): name for name in rubrics}
    spelled = pd.concat(ledger.rows[kind]["rubric"].drop_duplicates() for kind in ("ratings", "checks"))
    changes = dict.fromkeys(_PEOPLE, people) | {
        "rubric": pd.Series(
            {name: by_key.get(name_key(name)) for name in spelled if name not in rubrics}, dtype="str"
        ),
        "assignment": _renamed_assignments(ledger.rows["ratings"], people),
    }

    def respelled(rows: pd.DataFrame) -> pd.DataFrame:
        wanted = (name for name in rows if len(changes.get(name, ())))
        return rows.assign(
            **{name: looked_up(rows[name], changes[name]).fillna(rows[name]) for name in wanted}
        )

    rows = {kind: respelled(frame) for kind, frame in ledger.rows.items()}
    return replace(ledger, rows=rows, inherited=respelled(ledger.inherited))


def _renamed_assignments(ratings: pd.DataFrame, people: pd.Series) -> pd.Series:
    """An assignment that has no id is named after its rater and call, so it follows the rater's spelling."""
    theirs = ratings.loc[ratings["rater"].isin(people.index), ["assignment", "rater", "call"]].dropna()
    names = {
        assignment: made_up_name(people[rater], call)
        for assignment, rater, call in theirs.drop_duplicates().itertuples(index=False)
        if assignment == made_up_name(rater, call)
    }
    return pd.Series(names, dtype="str")


def _note_lookalikes(ledger: Ledger, doubts: Doubts) -> None:
    def distinct(column: str, *kinds: str) -> pd.Series:
        return (
            pd.concat(ledger.rows[kind][column].drop_duplicates() for kind in kinds)
            .dropna()
            .drop_duplicates()
        )

    raters = distinct("rater", "ratings")
    for kind, names in {
        "raters": raters[raters.str.fullmatch(r"\d+([.,]0)?")],
        "tasks": distinct("task", "calls", "claims"),
        "system versions": distinct("system_version", "calls", "claims"),
    }.items():
        keys = names.map(loose_key).to_numpy()
        alike = pd.Series(names.to_numpy(), keys)[pd.Index(keys).duplicated(keep=False)].groupby(
            level=0, sort=False
        )
        if groups := [" and ".join(map(repr, spellings)) for _, spellings in alike]:
            doubts.notes.append(
                f"Taken as different {kind}: {listed(groups)}. If they are the same, spell them alike."
            )
