"""On synthetic studies: whether compare's intervals hold the truth, plan's power, and what explain finds.

python benchmarks/compare_simulations.py [coverage] [all-calls] [plan] [explain]
"""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import pandas as pd

from callgauge import Home, explain

sys.path.append(str(Path(__file__).parents[1] / "tests" / "support"))

from dialog_simulations import FAULTS, logged_study, names_fault
from rated_studies import load_study
from version_simulations import DESIGNS, coverage, planned_power, powered_coverage

MAIN_DESIGNS = (
    "one call a caller, uneven tasks",
    "repeat callers on both sides",
    "repeat callers on one side each",
    "5 shared raters",
    "5 separate raters a side",
)


def of_coverage() -> pd.DataFrame:
    """How often 95% intervals hold the truth, in 2,000 studies (target 0.93 to 0.98)"""
    return pd.DataFrame({name: coverage(design, trials=2000) for name, design in DESIGNS.items()}).T


def of_all_calls() -> pd.DataFrame:
    """The same with --all-calls and a quarter of the calls rated, by predictor, in 1,000 studies"""
    found = {}
    for name in MAIN_DESIGNS:
        design = replace(DESIGNS[name], callers=round(480 / DESIGNS[name].calls_each))
        found[name] = {kind: held for kind, (held, _) in powered_coverage(design, trials=1000).items()}
    return pd.DataFrame(found).T


def of_plan() -> pd.DataFrame:
    """How often a study of the planned size comes out clear, over 1,000 pilots (target: within 0.05)"""
    return pd.DataFrame(
        {
            name: {f"planned {power}": planned_power(DESIGNS[name], power=power) for power in (0.5, 0.8)}
            for name in MAIN_DESIGNS
        }
    ).T


def of_explain() -> pd.DataFrame:
    """What explain says of studies of 240 calls"""
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for fault, trials in (dict.fromkeys(FAULTS, 10) | {None: 40}).items():
            for seed in range(trials):
                place = Path(folder) / f"{fault}-{seed}"
                home = Home(
                    place / "home", database_url=f"sqlite:///{place}/home/db", store_url=f"{place}/store"
                )
                # With no fault, every other study still has a gap in its ratings.
                load_study(
                    home, **logged_study(fault, callers=80, lift=0.5 * (seed % 2) * (not fault), seed=seed)
                )
                found = explain(home, baseline="A", candidate="B").findings
                first = bool(fault and found and names_fault(found[0], fault))
                linked = any(each.goes_with_ratings for each in found)
                rows.append((fault or "no fault", first, bool(found), linked))
    columns = ["fault", "the fault comes first", "any finding", "any that goes with the ratings"]
    return pd.DataFrame(rows, columns=columns).groupby("fault", sort=False).mean()


if __name__ == "__main__":
    parts = {"coverage": of_coverage, "all-calls": of_all_calls, "plan": of_plan, "explain": of_explain}
    for part in sys.argv[1:] or parts:
        print(parts[part].__doc__, parts[part]().round(3).to_string(), "", sep="\n", flush=True)
