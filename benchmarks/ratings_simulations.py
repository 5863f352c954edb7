"""On synthetic ratings: how well careless raters are found."""

import sys
from pathlib import Path

import pandas as pd

sys.path.append(str(Path(__file__).parents[1] / "tests" / "support"))

from rating_simulations import LABELS, SCALE, precision_and_recall

CROWDS = {
    "30 ratings each, 5 raters an item, 10% careless": {},
    "60 ratings each": {"each": 60},
    "15 ratings each": {"each": 15},
    "3 raters an item": {"per_item": 3},
    "20% careless": {"careless": 0.2},
    "noisier honest raters": {"noise": 0.8},
}


def main() -> None:
    found = {
        name: [
            figure
            for rubric in (SCALE, LABELS)
            for figure in precision_and_recall(rubric, trials=50, **design)
        ]
        for name, design in CROWDS.items()
    }
    columns = pd.MultiIndex.from_product([["scale", "labels"], ["precision", "recall"]])
    print("Planted careless raters, from their answers alone (target 0.9)")
    print(pd.DataFrame(found, columns).T.round(3).to_string())


if __name__ == "__main__":
    main()
