"""Ten-fold scores of the speech feature sets on the public studies, with callers kept apart.

    python benchmarks/embedding_accuracy.py speechocean fluency proficiency-fast embedding --cache DIR
    python benchmarks/embedding_accuracy.py emodb emotion embedding emobase2010+embedding --cache DIR

One set is fitted by `ridge`, and several joined with + by `auto`.
"""

import argparse
from dataclasses import replace

import numpy as np
import pandas as pd

from callgauge_workers.learning.folds import assign_folds
from callgauge_workers.learning.metrics import accuracy, confusion, qwk
from learners_data import Rated, add_data_arguments, load
from measuring import tuning_callers


def cross_validate(rated: Rated, learner: str) -> np.ndarray:
    """Each call's predicted class, and its expected value."""
    folds = assign_folds(rated.labels, rated.callers, 10, 0)
    estimates = np.empty((2, len(folds)))
    for fold in np.unique(folds):
        held_out = folds == fold
        estimates[:, held_out] = rated.take(~held_out).fit(learner).predict(rated.features[held_out])
    return estimates


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study")
    parser.add_argument("rubric")
    parser.add_argument("features", nargs="+")
    add_data_arguments(parser)
    arguments = parser.parse_args()
    rows = []
    for features in arguments.features:
        rated = load(arguments, arguments.study, arguments.rubric, features.split("+"))
        if rated.problem.ordered:
            rated = rated._replace(problem=replace(rated.problem, objective="qwk"))
        learner = "auto" if "+" in features else "ridge"
        predicted, expected = cross_validate(rated, learner)
        untuned = ~np.isin(rated.callers, list(tuning_callers(rated.callers)))
        for who, chosen in (("all", slice(None)), ("not tuned on", untuned)):
            counts = confusion(rated.labels[chosen], predicted[chosen].astype(int), rated.problem.classes)
            row = {"features": features, "learner": learner, "who": who, "accuracy": float(accuracy(counts))}
            if rated.problem.ordered:
                row["qwk"] = float(qwk(counts))
                row["pearson"] = np.corrcoef(expected[chosen], rated.means[chosen])[0, 1]
            rows.append(row)
    print(pd.DataFrame(rows).round(3).to_string(index=False))


if __name__ == "__main__":
    main()
