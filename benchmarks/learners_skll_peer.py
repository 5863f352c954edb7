"""The SKLL side of ``learners.py``, run by an interpreter that has SKLL: FOLD.npz in, JSON out."""

import json
import sys
import time
import warnings

import numpy as np
from skll.data import FeatureSet
from skll.learner import Learner

NAMES = {
    "svc": "LinearSVC",
    "knn": "KNeighborsClassifier",
    "tree": "DecisionTreeClassifier",
    "boosting": "GradientBoostingClassifier",
    "adaboost": "AdaBoostClassifier",
    "forest": "RandomForestClassifier",
}
DEFAULT_STAGES = 500


def feature_set(features: np.ndarray, labels: np.ndarray) -> FeatureSet:
    rows = [{f"f{column:05}": value for column, value in enumerate(row)} for row in features.tolist()]
    return FeatureSet("fold", [f"r{row}" for row in range(len(rows))], labels=labels, features=rows)


def main(path: str, stages: int) -> None:
    fold = np.load(path)
    training = feature_set(fold["training"], fold["training_labels"])
    test = feature_set(fold["test"], fold["test_labels"])
    results = {}
    for name, skll_name in NAMES.items():
        learner = Learner(skll_name, model_kwargs={"n_estimators": stages} if name == "boosting" else None)
        started = time.process_time()
        learner.train(training, grid_search=False)
        predicted = learner.predict(test, class_labels=True)
        seconds = (time.process_time() - started) * (DEFAULT_STAGES / stages if name == "boosting" else 1)
        results[name] = [seconds, float(np.mean(predicted == fold["test_labels"]))]
    print(json.dumps(results))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(sys.argv[1], int(sys.argv[2]))
