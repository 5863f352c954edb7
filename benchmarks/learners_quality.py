"""How well learners predict the public studies, in ten folds with callers kept apart.

    python benchmarks/learners_quality.py --features emobase2010 --learner forest

Settings were chosen on the tuning third of the callers, so the rest are also scored on their own.
"""

import argparse
import time

import numpy as np
import pandas as pd

from callgauge_workers.learning.folds import assign_folds
from callgauge_workers.learning.metrics import accuracy, confusion, qwk
from learners_data import Rated, add_data_arguments, load
from measuring import tuning_callers

RUBRICS = {"speechocean": "fluency", "emodb": "emotion"}


def cross_validate(rated: Rated, learner: str) -> dict[str, dict[str, float]]:
    folds = assign_folds(rated.labels, rated.callers, 10, seed=0)
    predicted, expected = np.empty_like(rated.labels), np.empty(len(folds))
    started = time.process_time()
    for fold in np.unique(folds):
        rows = folds == fold
        predicted[rows], expected[rows] = rated.take(~rows).fit(learner).predict(rated.features[rows])
    seconds = (time.process_time() - started) / len(np.unique(folds))

    untouched = ~np.isin(rated.callers, list(tuning_callers(rated.callers)))
    scores = {}
    for name, rows in (("all", np.full(len(folds), True)), ("not tuned on", untouched)):
        counts = confusion(rated.labels[rows], predicted[rows], rated.problem.classes)
        scores[name] = {"n": rows.sum(), "CPU s a fold": seconds, "accuracy": float(accuracy(counts))}
        if rated.problem.ordered:
            scores[name]["qwk"] = float(qwk(counts))
            scores[name]["pearson"] = np.corrcoef(expected[rows], rated.means[rows])[0, 1]
    return scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add_data_arguments(parser)
    parser.add_argument("--study", action="append", choices=RUBRICS)
    parser.add_argument("--features", default="emobase2010", help="sets of vectors, joined by +")
    parser.add_argument("--learner", action="append")
    arguments = parser.parse_args()
    table = {}
    for study in arguments.study or RUBRICS:
        rated = load(arguments, study, RUBRICS[study], arguments.features.split("+"))
        for learner in arguments.learner or ["forest"]:
            for callers, scores in cross_validate(rated, learner).items():
                table[study, learner, callers] = scores
    print(pd.DataFrame(table).T.round(3).to_string(na_rep=""))


if __name__ == "__main__":
    main()
