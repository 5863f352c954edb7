"""Nothing fitted may see a held-out span: no scaler, codebook, vocabulary, search or choice of model."""

import numpy as np
import pytest

from callgauge_workers.extractors.terms import as_terms
from callgauge_workers.features import FEATURE_SETS
from callgauge_workers.learners import LEARNERS
from callgauge_workers.learning.contract import Problem
from callgauge_workers.learning.splits import ROW, Split
from callgauge_workers.learning.streams import Stream
from callgauge_workers.store import Store
from callgauge_workers.tasks import BuildBlocks, FitFold

SPANS = 48
HELD_OUT = np.arange(SPANS) >= 36
CHANGED = np.arange(SPANS) >= 40
"""The other held-out spans keep their features, and so show what the fitted model does."""


def features_of(name, label, random, *, strange):
    feature_set = FEATURE_SETS[name]
    if feature_set.vocabulary:
        words = [
            f"word {label}",
            *(f"word {n + 50 * strange}" for n in random.choice(range(4, 20), 5, False)),
        ]
        return as_terms((word, feature_set.columns[-1], random.integers(1, 4)) for word in words)
    shape = (12, len(feature_set.columns)) if feature_set.bag else len(feature_set.columns)
    return (random.normal(label + 9 * strange, 1 + 9 * strange, shape)).astype(np.float32)


def one_fold(folder, names, learner, *, changed):
    """What the workers' own tasks make of the spans that did not change."""
    store, split = Store(str(folder)), Split(fold=1)
    rows = np.zeros(SPANS, ROW)
    labels = 1 + np.arange(SPANS) % 3
    rows["label"] = rows["mean"] = np.where(HELD_OUT & changed, 3, labels)
    rows["group"], rows["fold"] = np.arange(SPANS) // 2, HELD_OUT
    store.write_array("rows.npy", rows)
    blocks = {}
    for name in names:
        stream = Stream((name,), 4 if FEATURE_SETS[name].bag else None)
        paths = [f"{name}/{span}.npy" for span in range(SPANS)]
        for span, path in enumerate(paths):
            random = np.random.default_rng(span)
            store.write_array(
                path, features_of(name, labels[span], random, strange=changed and CHANGED[span])
            )
        store.write_array(f"{name}/paths.npy", np.array(paths, bytes)[:, None])
        blocks[stream] = f"{name}/block.npy"
        BuildBlocks(store.url, stream, f"{name}/paths.npy", "rows.npy", {blocks[stream]: split}).run()
    problem = Problem((1, 2, 3), True, (), "qwk", tune=learner in ("svc", "knn"))
    found = FitFold(store.url, learner, problem, "rows.npy", blocks, split).run()
    kept = ~CHANGED[HELD_OUT]
    return {
        "columns": [store.read_array(path)[~CHANGED] for path in blocks.values()],
        "predicted": found.predicted[kept],
        "expected": found.expected[kept],
        "chosen": {key: value for key, value in found.details.items() if key != "importance"},
    }


@pytest.mark.parametrize(
    ("names", "learner"),
    [((name,), "ridge") for name in FEATURE_SETS.names()]
    + [(("timing", "voice", "ngrams"), learner) for learner in LEARNERS.names()],
    ids=lambda value: "+".join(value) if isinstance(value, tuple) else value,
)
def test_changing_held_out_spans_changes_nothing_that_was_fitted(tmp_path, names, learner):
    before, after = (one_fold(tmp_path / str(each), names, learner, changed=each) for each in (False, True))
    assert np.nanstd(before["expected"] if len(names) > 1 else before["columns"][0]) > 0
    np.testing.assert_equal(after, before)
