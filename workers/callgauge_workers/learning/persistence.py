"""The classes that a model file may hold, by the names that it knows them by."""

PARTS = {
    "AdaBoost": "callgauge_workers.learners.adaboost.AdaBoost",
    "Bag": "callgauge_workers.learning.bag.Bag",
    "BagSettings": "callgauge_workers.extractors.contract.BagSettings",
    "Calibrator": "callgauge_workers.learning.calibration.Calibrator",
    "Familiarity": "callgauge_workers.learning.familiarity.Familiarity",
    "FisherVector": "callgauge_workers.learning.codebooks.FisherVector",
    "Fitted": "callgauge_workers.learning.fitting.Fitted",
    "Histogram": "callgauge_workers.learning.codebooks.Histogram",
    "KernelMachine": "callgauge_workers.learning.kernel_machine.KernelMachine",
    "KernelRidge": "callgauge_workers.learning.regressions.KernelRidge",
    "LabelForest": "callgauge_workers.learners.forest.LabelForest",
    "LinearRidge": "callgauge_workers.learning.regressions.LinearRidge",
    "Member": "callgauge_workers.learning.stacking.Member",
    "Neighbours": "callgauge_workers.learners.knn.Neighbours",
    "Preparation": "callgauge_workers.learning.preparation.Preparation",
    "Problem": "callgauge_workers.learning.contract.Problem",
    "Projection": "callgauge_workers.learning.bag.Projection",
    "Rounding": "callgauge_workers.learning.rounding.Rounding",
    "ScaleForest": "callgauge_workers.learners.forest.ScaleForest",
    "Stack": "callgauge_workers.learning.stacking.Stack",
    "Trees": "callgauge_workers.learning.regressions.Trees",
    "Vocabulary": "callgauge_workers.learning.vocabulary.Vocabulary",
    "VocabularySettings": "callgauge_workers.extractors.contract.VocabularySettings",
    "WrappedClassifier": "callgauge_workers.learning.wrapping.WrappedClassifier",
    "WrappedRegressor": "callgauge_workers.learning.wrapping.WrappedRegressor",
    # Searches and ensembles keep these, which skops does not know.
    "Bunch": "sklearn.utils._bunch.Bunch",
    "KFold": "sklearn.model_selection._split.KFold",
    "StratifiedKFold": "sklearn.model_selection._split.StratifiedKFold",
    "PassthroughScorer": "sklearn.metrics._scorer._PassthroughScorer",
    # These two run no code, but scikit-learn follows their node indices unchecked.
    "Tree": "sklearn.tree._tree.Tree",
    "TreePredictor": "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
}
"""A class that is moved or renamed keeps its name here. A field that is added to one needs a default, which
the instances in older files are given."""
