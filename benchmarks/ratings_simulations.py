"""On synthetic ratings: how often 95% intervals hold the truth, and how well careless raters are found."""

import sys
from pathlib import Path

import pandas as pd

sys.path.append(str(Path(__file__).parents[1] / "tests" / "support"))

from rating_simulations import LABELS, SCALE, coverage, precision_and_recall

CROWDS = {
    "30 ratings each, 5 raters an item, 10% careless": {},
    "60 ratings each": {"each": 60},
    "15 ratings each": {"each": 15},
    "3 raters an item": {"per_item": 3},
    "20% careless": {"careless": 0.2},
    "noisier honest raters": {"noise": 0.8},
}


def main() -> None:
    covered = {
        f"{callers} callers, {name}": coverage(callers, centre=centre, trials=4000, seed=callers)
        for callers in (15, 30, 100, 300)
        for name, centre in (("mid-scale", 3.3), ("near the top", 4.4))
    }
    print("Coverage of 95% intervals with repeat callers (target 0.93 to 0.97)")
    print(pd.DataFrame(covered).T.round(3).to_string())
    found = {
        name: [
            figure
            for rubric in (SCALE, LABELS)
            for figure in precision_and_recall(rubric, trials=50, **design)
        ]
        for name, design in CROWDS.items()
    }
    columns = pd.MultiIndex.from_product([["scale", "labels"], ["precision", "recall"]])
    print("\nPlanted careless raters, from their answers alone (target 0.9)")
    print(pd.DataFrame(found, columns).T.round(3).to_string())


if __name__ == "__main__":
    main()
