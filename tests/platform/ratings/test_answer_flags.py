from dataclasses import replace

import numpy as np
import pytest

from callgauge.ratings.answer_flags import against_others, same_answers
from rating_simulations import LABELS, SCALE, crowd, precision_and_recall


@pytest.mark.parametrize("rubric", [SCALE, LABELS])
def test_planted_careless_raters_are_found(rubric):
    assert min(precision_and_recall(rubric, each=40, trials=20)) >= 0.9


def test_a_harsh_rater_is_biased_and_does_not_disagree():
    panel, _ = crowd(SCALE, each=60, careless=0)
    harsh = replace(panel, codes=np.where(panel.raters == 0, np.maximum(panel.codes - 2, 1), panel.codes))
    rater = against_others([harsh], 100).iloc[0]
    assert (rater["biased"], rater["disagrees"]) == (True, False)
    assert -2 < rater["bias"] < -1


def test_a_handful_of_ratings_flags_nobody():
    panel, _ = crowd(SCALE, raters=10, each=5, per_item=9, careless=0.5)
    assert not against_others([panel], 10)[["disagrees", "biased"]].any(axis=None)
    assert not same_answers([panel], np.bincount(panel.raters))["same_answer"].any()


def test_giving_the_answer_that_nearly_everyone_gives_is_no_fault():
    panel, _ = crowd(SCALE, careless=0)
    pleased = replace(panel, codes=np.where(panel.raters == 0, 1, np.minimum(panel.codes + 3, 5)))
    found = same_answers([pleased], np.bincount(panel.raters))
    assert (found["same_answer_share"] == 1).sum() > 5
    assert found.index[found["same_answer"]].tolist() == [0]


def test_ratings_that_do_not_count_are_judged_but_are_no_yardstick():
    panel, _ = crowd(SCALE, raters=6, each=50, careless=0)
    counted = panel.raters != 0
    before, after = (
        against_others([replace(panel, counted=counted, codes=codes)], 6)["correlation"]
        for codes in (panel.codes, np.where(counted, panel.codes, 6 - panel.codes))
    )
    assert after.tolist() == pytest.approx([-before[0], *before[1:]])
