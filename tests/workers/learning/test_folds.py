import numpy as np
import pytest

from callgauge_workers.learning.folds import assign_folds, inner_splits

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("seed", range(60))
def test_groups_stay_whole_and_folds_shrink_only_for_too_few_groups(seed):
    random = np.random.default_rng(seed)
    rows, folds = random.integers(1, 80), random.integers(2, 11)
    labels = random.geometric(random.uniform(0.05, 0.9), rows)
    groups = random.geometric(random.uniform(0.02, 0.5), rows)
    assigned = assign_folds(labels, groups, folds, seed)
    assert len(set(zip(groups, assigned, strict=True))) == len(set(groups))
    assert set(assigned) == set(range(min(folds, len(set(groups)))))
    np.testing.assert_array_equal(assigned, assign_folds(labels, groups, folds, seed))


def test_ungrouped_folds_share_out_every_class_evenly_and_follow_the_seed():
    labels = np.repeat([1, 2, 5], [53, 20, 3])
    assigned = assign_folds(labels, None, 10, 0)
    for label in (1, 2, 5):
        assert np.ptp(np.bincount(assigned[labels == label], minlength=10)) <= 1
    assert (assigned != assign_folds(labels, None, 10, 1)).any()


@pytest.mark.parametrize(("rows", "callers"), [(1_000, 90), (100_000, 30_000)])
def test_grouped_folds_are_stratified_and_spread_a_rare_class(rows, callers):
    random = np.random.default_rng(0)
    groups = random.integers(0, callers, rows)
    labels = np.clip(random.integers(0, 3, callers)[groups] + random.integers(0, 2, rows), 0, 2)
    labels[:4] = 9
    assigned = assign_folds(labels, groups, 10, 0)
    for label in range(3):
        counts = np.bincount(assigned[labels == label])
        assert np.ptp(counts) < 0.35 * counts.mean()
    assert len(set(assigned[:4])) > 1


def test_a_search_within_one_group_splits_its_rows():
    splits = inner_splits(np.arange(9) % 2, np.zeros(9, dtype=int), seed=0)
    assert [(len(training), len(rest)) for training, rest in splits] == [(6, 3)] * 3
