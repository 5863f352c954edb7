"""Learners. To add one, copy the shortest module here and add a line below."""

from callgauge_workers.learners.contract import Learner
from callgauge_workers.registry import Registry

LEARNERS: Registry[Learner] = Registry(
    "learner",
    "callgauge.learners",
    {
        "svc": "callgauge_workers.learners.svc:LEARNER",
        "knn": "callgauge_workers.learners.knn:LEARNER",
        "tree": "callgauge_workers.learners.tree:LEARNER",
        "boosting": "callgauge_workers.learners.boosting:LEARNER",
        "adaboost": "callgauge_workers.learners.adaboost:LEARNER",
        "forest": "callgauge_workers.learners.forest:LEARNER",
        "rbf-svm": "callgauge_workers.learners.rbf_svm:LEARNER",
        "mkl-svm": "callgauge_workers.learners.mkl_svm:LEARNER",
        "mlp": "callgauge_workers.learners.mlp:LEARNER",
        "ridge": "callgauge_workers.learners.ridge:LEARNER",
        "late-fusion": "callgauge_workers.learners.late_fusion:LEARNER",
        "auto": "callgauge_workers.learners.auto:LEARNER",
    },
)
