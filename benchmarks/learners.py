"""One fold of the six learners on real 1,582-column features, beside SKLL and plain scikit-learn.

    python benchmarks/learners.py --skll PYTHON_WITH_SKLL

The labels are speechocean's fluency, folded to five classes as in the ETS study. The peers' boosting
runs a few stages only: its time is extrapolated to their default, and its accuracy is of those stages.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin
from sklearn.ensemble import AdaBoostClassifier, GradientBoostingClassifier, RandomForestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

from callgauge_workers.learners import LEARNERS
from callgauge_workers.learning.folds import assign_folds
from callgauge_workers.learning.threads import one_quiet_thread
from learners_data import Rated, add_data_arguments, load

PLAIN_STAGES = 100


def one_fold(arguments: argparse.Namespace) -> tuple[Rated, Rated]:
    rated = load(arguments, "speechocean", "fluency", ["emobase2010"])
    rated = rated._replace(
        problem=replace(rated.problem, classes=(1, 2, 3, 4, 5)),
        labels=np.clip(rated.labels - 5, 1, 5),
        means=np.clip(rated.means - 5, 1, 5),
    )
    held_out = assign_folds(rated.labels, rated.callers, 4, seed=0) == 0
    return rated.take(~held_out), rated.take(held_out)


def measure(predict: Callable[[], np.ndarray], test: Rated) -> list[float]:
    started = time.process_time()
    predicted = predict()
    return [time.process_time() - started, float(np.mean(predicted == test.labels))]


def ours(name: str, training: Rated, test: Rated) -> np.ndarray:
    return training.fit(name).predict(test.features).predicted


def plain(estimator: ClassifierMixin, training: Rated, test: Rated) -> np.ndarray:
    with one_quiet_thread():
        return estimator.fit(training.features, training.labels).predict(test.features)


def skll(arguments: argparse.Namespace, training: Rated, test: Rated) -> dict[str, list[float]]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "fold.npz")
        np.savez(
            path,
            training=training.features,
            training_labels=training.labels,
            test=test.features,
            test_labels=test.labels,
        )
        command = [
            arguments.skll,
            Path(__file__).with_name("learners_skll_peer.py"),
            path,
            str(arguments.stages),
        ]
        one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        return json.loads(subprocess.check_output(command, env=one_thread))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add_data_arguments(parser)
    parser.add_argument("--skll", default=sys.executable, help="an interpreter that has SKLL 5.1")
    parser.add_argument("--stages", type=int, default=10, help="stages of the peers' boosting to run")
    arguments = parser.parse_args()
    training, test = one_fold(arguments)
    defaults = {
        "svc": LinearSVC(random_state=0),
        "knn": KNeighborsClassifier(),
        "tree": DecisionTreeClassifier(random_state=0),
        "boosting": GradientBoostingClassifier(n_estimators=arguments.stages, random_state=0),
        "adaboost": AdaBoostClassifier(random_state=0),
        "forest": RandomForestClassifier(random_state=0),
    }
    for name in defaults:
        LEARNERS[name]  # Imports are outside every side's time.
    sides = {
        "callgauge": {name: measure(partial(ours, name, training, test), test) for name in defaults},
        "SKLL": skll(arguments, training, test),
        "scikit-learn": {
            name: measure(partial(plain, each, training, test), test) for name, each in defaults.items()
        },
    }
    sides["scikit-learn"]["boosting"][0] *= PLAIN_STAGES / arguments.stages

    tables = {side: pd.DataFrame(rows, index=["CPU s", "accuracy"]).T for side, rows in sides.items()}
    print(f"{len(training.labels)} training rows, {len(test.labels)} test rows of other callers")
    print(pd.concat(tables, axis=1).round(3))
    print(f"The peers' boosting: time extrapolated from, and accuracy after, {arguments.stages} stages")
    for title, names in (
        ("all six", list(defaults)),
        ("without boosting", sorted(set(defaults) - {"boosting"})),
    ):
        own = tables["callgauge"].loc[names]
        for peer in ("SKLL", "scikit-learn"):
            theirs = tables[peer].loc[names]
            print(
                f"{title}: {theirs['CPU s'].sum() / own['CPU s'].sum():.0f}x {peer}; "
                f"mean accuracy {own['accuracy'].mean():.3f} against {theirs['accuracy'].mean():.3f}"
            )


if __name__ == "__main__":
    main()
