import numpy as np

from callgauge_workers.learning.importance import group_importance
from learning_problems import synthetic


def test_groups_rank_by_their_signal_and_the_rows_are_left_alone():
    rows = synthetic(500, signals=(0.0, 1.0, 0.5))
    fitted, held_out = rows[:300].fit("ridge"), rows[300:]
    before = held_out.features.copy()
    groups = {"noise": range(6), "strong": np.arange(6, 12), "weak": slice(12, 18)}
    drops = group_importance(fitted, held_out.features, held_out.labels, groups, rows.problem)
    assert drops["strong"] > 0.3 > drops["weak"] > drops["noise"] > -0.03
    np.testing.assert_array_equal(held_out.features, before)


def test_one_row_has_nothing_to_be_shuffled_with():
    rows = synthetic(40)
    drops = group_importance(rows.fit("svc"), rows.features[:1], rows.labels[:1], {"all": [0]}, rows.problem)
    assert drops == {"all": 0}
