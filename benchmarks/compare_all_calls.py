"""What --all-calls is worth with a tenth of the calls rated, and its intervals beside ppi_py's.

    python benchmarks/compare_all_calls.py peer
    python benchmarks/compare_all_calls.py dstc2|speechocean [HOME]

HOME is a folder that already holds the study, and perhaps its features. ``peer`` needs
``pip install ppi-python``. speechocean has no versions, so its groups are drawn at random.
"""

import sys
import tempfile
from dataclasses import replace

import numpy as np
import pandas as pd

from callgauge import Filters, Home, ingest_study
from callgauge.decisions.differences import Difference, Pair
from callgauge.decisions.groups import Grouping, group_calls, pairs_of
from callgauge.decisions.outcomes import Work, choose_outcome
from callgauge.decisions.predictors import Predictor
from callgauge.progress import no_progress
from callgauge.ratings.contrasts import Contrast
from callgauge.ratings.powered import AllCalls, estimate_powered
from measuring import DATA

RUBRICS = {"dstc2": "understood", "speechocean": "fluency"}
DRAWS = 12
SPLITS = 10
RATED = 0.1
TIMES = [1, 1.5, 2, 3, 4.5, 10]
"""The multiples of the rated calls that are kept, to see how many give the same width."""


def with_snapshot(grouping: Grouping, **changes: object) -> Grouping:
    return replace(
        grouping,
        selection=replace(grouping.selection, snapshot=replace(grouping.selection.snapshot, **changes)),
    )


def groupings(everything: Grouping, random: np.random.Generator) -> list[tuple[str, Grouping]]:
    versions = everything.selection.snapshot.groups["system_version"]
    if len(versions.categories):
        names = pd.Series(versions, dtype=str).str.split("-")
        columns = {"six versions": versions, "three managers": names.str[0], "two recognisers": names.str[1]}
        return [(name, replace(everything, groups=pd.Categorical(each))) for name, each in columns.items()]
    found, size = [], len(versions)
    for _ in range(SPLITS):
        drawn = pd.Categorical(random.choice(["A", "B"], size))
        by_call = replace(everything, groups=drawn)
        found += [
            ("calls taken as independent", with_snapshot(by_call, callers=np.arange(size))),
            ("callers on both sides", by_call),
            ("callers on one side each", replace(everything, groups=drawn[everything.callers])),
        ]
    return found


def worth(home: Home, study: str) -> pd.DataFrame:
    everything = group_calls(home, None, study, Filters())
    full = choose_outcome(everything, RUBRICS[study], None, None)
    rows = []
    for random in map(np.random.default_rng, range(DRAWS)):
        lots = np.empty(len(everything.groups))
        lots[everything.call_names.argsort()] = random.random(len(lots)) / RATED
        panels = [panel.only(lots[panel.calls] < 1) for panel in everything.selection.snapshot.panels]
        tenth = full.only(lots[full.calls] < 1)
        predictor = Predictor(with_snapshot(everything, panels=panels), None, Work(None, None, no_progress))
        predictions = predictor.predict(tenth)
        for name, grouping in groupings(everything, random):
            for pair in pairs_of(list(grouping.groups.categories), None):
                sides = Pair(grouping, tenth, grouping.rows(tenth.calls), *pair)
                powered = sides.with_all_calls(tenth, predictions)
                said = powered.worth_ratings / powered.n_compared
                if np.isfinite(said):
                    kept = (full.only(lots[full.calls] < times) for times in (said, *TIMES))
                    alone = [
                        Pair(grouping, some, grouping.rows(some.calls), *pair).difference(some)
                        for some in kept
                    ]
                    rows.append((name, said, *(width(powered) / width(each) for each in alone)))
    table = pd.DataFrame(rows, columns=["groups", "said", "that many", *TIMES]).set_index("groups")
    typical = np.exp(np.log(table).groupby("groups", sort=False).mean())
    ratios = np.log(typical[TIMES].to_numpy(float))
    return pd.DataFrame(
        {
            "worth, as said": typical["said"],
            "worth, by keeping more ratings": [np.exp(np.interp(0, row, np.log(TIMES))) for row in ratios],
            "width over that of as many ratings as said": typical["that many"],
            "width over that of the tenth alone": typical[1],
            "width of all ratings over the tenth's": typical[1] / typical[TIMES[-1]],
        }
    )


def width(found: Difference) -> float:
    return found.estimate.high - found.estimate.low


def beside_ppi_py() -> pd.DataFrame:
    """On independent synthetic calls, a tenth of them rated."""
    from ppi_py import ppi_ols_ci

    random, rows = np.random.default_rng(0), []
    for rated in (100, 400, 2000):
        for task_gap in (0, 1):
            for _ in range(300 if rated < 1000 else 60):
                side, task = random.integers(2, size=(2, 10 * rated))
                signal = 0.3 * side + task_gap * task + random.normal(0, 0.7, len(side))
                values, some = (signal + random.normal(0, 0.7, len(side)))[:rated], np.arange(rated)
                calls = AllCalls(side > 0, task * task_gap, np.arange(len(side)), signal)
                ours = estimate_powered(
                    Contrast(calls.side[some], calls.strata[some], some), values, some, calls
                )
                terms = np.column_stack([side, np.ones(len(side))])
                ends = ppi_ols_ci(
                    terms[some], values, signal[some], terms[rated:], signal[rated:], 0.05, coord=0
                )
                (low, *_), (high, *_) = ends
                held = ours.low < 0.3 < ours.high, low < 0.3 < high
                rows.append((rated, 1 + task_gap, (ours.high - ours.low) / (high - low), *held))
    columns = ["ratings", "tasks", "our width over ppi_py's", "ours holds", "ppi_py's holds"]
    return pd.DataFrame(rows, columns=columns).groupby(["tasks", "ratings"]).mean()


def main(what: str, folder: str | None = None) -> pd.DataFrame:
    if what == "peer":
        return beside_ppi_py()
    if folder:
        return worth(Home(folder), what)
    with tempfile.TemporaryDirectory() as scratch:
        home = Home(scratch, database_url=f"sqlite:///{scratch}/db", store_url=f"{scratch}/store")
        ingest_study(home, DATA / what)
        return worth(home, what)


if __name__ == "__main__":
    print(main(*sys.argv[1:]).round(3).to_string())
