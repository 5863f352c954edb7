import math
import statistics

import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from callgauge.ratings.labels import consensus
from callgauge.study.studies import Rubric
from rating_simulations import LABELS

SIGNED = Rubric(1, "preference", -3, 3, (), None)


def frame(items):
    return pd.DataFrame(
        [(item, code) for item, codes in items.items() for code in codes], columns=["item", "code"]
    )


@given(st.dictionaries(st.integers(0, 50), st.lists(st.integers(-3, 3), min_size=1, max_size=7)))
def test_a_scale_takes_the_median_with_halves_rounded_up(items):
    found = consensus(frame(items), SIGNED)
    assert found["label"].to_dict() == {i: math.floor(statistics.median(c) + 0.5) for i, c in items.items()}
    assert found["mean"].to_dict() == {item: sum(codes) / len(codes) for item, codes in items.items()}


def test_labels_take_the_majority_and_a_tie_has_none():
    found = consensus(frame({"clear": [2, 0, 2], "single": [1], "tied": [0, 0, 1, 1, 2]}), LABELS)
    assert found["label"].to_dict() == {"clear": 2, "single": 1, "tied": None}
