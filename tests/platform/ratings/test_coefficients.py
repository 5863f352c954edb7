import tracemalloc

import krippendorff
import numpy as np
import pandas as pd
import pytest
from scipy.stats import f_oneway
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats.inter_rater import aggregate_raters, fleiss_kappa

from callgauge.ratings.coefficients import rater_agreement
from callgauge.ratings.labels import consensus
from callgauge.study.studies import Rubric
from rating_simulations import LABELS, SCALE, crowd


def frame(table):
    """From a table of items by raters, with NaN where there is no rating."""
    codes = pd.DataFrame(table).stack().dropna().astype(int)
    return codes.rename_axis(["item", "rater"]).reset_index(name="code")


def simulated(rubric, kept=1.0, **design):
    panel, _ = crowd(rubric, **design)
    whole = pd.DataFrame({"item": panel.items, "rater": panel.raters, "code": panel.codes})
    return whole.sample(frac=kept, random_state=0)


def test_kappa_is_that_of_statsmodels_where_raters_are_equally_many():
    ratings = simulated(LABELS)
    table, _ = aggregate_raters(ratings.sort_values("item")["code"].to_numpy().reshape(-1, 5))
    assert rater_agreement(ratings, LABELS)["fleiss_kappa"] == pytest.approx(fleiss_kappa(table))


def test_ratings_missing_at_random_leave_kappa_and_icc_about_the_same():
    whole, thinned = (rater_agreement(simulated(SCALE, kept, each=300), SCALE) for kept in (1, 0.6))
    for name in ("fleiss_kappa", "icc"):
        assert thinned[name] == pytest.approx(whole[name], abs=0.015)


@pytest.mark.parametrize(("rubric", "level"), [(SCALE, "ordinal"), (LABELS, "nominal")])
def test_alpha_in_slices_is_the_alpha_of_the_whole(rubric, level, monkeypatch):
    monkeypatch.setattr("callgauge.ratings.coefficients._ALPHA_SLICE_CELLS", 50)
    ratings = simulated(rubric, 0.6)
    table = ratings.pivot(index="rater", columns="item", values="code")
    expected = krippendorff.alpha(table.to_numpy(), level_of_measurement=level)
    assert rater_agreement(ratings, rubric)["krippendorff_alpha"] == pytest.approx(expected)


def test_a_slider_from_0_to_100_takes_little_memory():
    ratings = frame(np.random.default_rng(0).integers(0, 101, (3000, 3)))
    tracemalloc.start()
    found = rater_agreement(ratings, Rubric(1, "slider", 0, 100, (), None))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found["krippendorff_alpha"] == pytest.approx(0, abs=0.04)
    assert peak < 50e6


def test_icc_is_the_one_that_shrout_and_fleiss_published():
    table = [[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]]
    icc = rater_agreement(frame(table), Rubric(1, "judged", 1, 10, (), None))["icc"]
    ratio = f_oneway(*table).statistic
    assert icc == pytest.approx((ratio - 1) / (ratio + 3))
    assert round(icc, 2) == 0.17


@pytest.mark.parametrize("rubric", [SCALE, LABELS])
def test_the_human_level_is_each_rater_held_out_in_turn(rubric):
    ratings = simulated(rubric, 0.7, raters=6, each=40, careless=0)
    held_out = pd.concat(
        own.join(consensus(ratings[ratings["rater"] != rater], rubric), on="item").dropna()
        for rater, own in ratings.groupby("rater")
    )
    found = rater_agreement(ratings, rubric)
    assert found["human_accuracy"] == pytest.approx((held_out["code"] == held_out["label"]).mean())
    if rubric.ordered:
        labels = held_out["label"].astype(int)
        qwk = cohen_kappa_score(held_out["code"], labels, labels=list(rubric.classes), weights="quadratic")
        own = held_out.groupby("rater").apply(lambda rows: rows["code"].corr(rows["mean"]) * len(rows))
        assert (found["human_qwk"], found["human_pearson"]) == pytest.approx((qwk, own.sum() / len(held_out)))
    else:
        assert found["icc"] is found["human_qwk"] is found["human_pearson"] is None


def test_raters_with_one_rating_each_are_correlated_together():
    ratings = frame([[1, 2], [3, 3], [5, 4], [2, 4]]).assign(rater=range(8))
    expected = np.corrcoef(ratings["code"], [2, 1, 3, 3, 4, 5, 4, 2])[0, 1]
    assert rater_agreement(ratings, SCALE)["human_pearson"] == pytest.approx(expected)


def test_only_a_raters_first_rating_of_an_item_is_used():
    ratings = simulated(SCALE)
    again = pd.concat([ratings, ratings.assign(code=1)])
    assert rater_agreement(again, SCALE) == rater_agreement(ratings, SCALE)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("table", "defined"),
    [
        (np.zeros((0, 2)), set()),
        ([[1], [2]], set()),
        ([[3, 3], [3, 3]], {"human_accuracy"}),
        ([[1, 2]], {"fleiss_kappa", "krippendorff_alpha", "human_accuracy", "human_qwk", "human_pearson"}),
    ],
)
def test_what_is_undefined_is_none(table, defined):
    assert {
        name for name, value in rater_agreement(frame(table), SCALE).items() if value is not None
    } == defined
