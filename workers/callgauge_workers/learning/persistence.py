"""What skops must be told to trust in order to load a ``Fitted``, a ``Bag`` or a ``Calibrator``."""

TRUSTED_TYPES = (
    "callgauge_workers.extractors.contract.BagSettings",
    "callgauge_workers.learners.adaboost.AdaBoost",
    "callgauge_workers.learning.contract.Problem",
    "callgauge_workers.learners.forest.LabelForest",
    "callgauge_workers.learners.forest.ScaleForest",
    "callgauge_workers.learning.kernel_machine.KernelMachine",
    "callgauge_workers.learners.knn.Neighbours",
    "callgauge_workers.learning.regressions.KernelRidge",
    "callgauge_workers.learning.regressions.LinearRidge",
    "callgauge_workers.learning.stacking.Member",
    "callgauge_workers.learning.stacking.Stack",
    "callgauge_workers.learning.bag.Bag",
    "callgauge_workers.learning.bag.Projection",
    "callgauge_workers.learning.calibration.Calibrator",
    "callgauge_workers.learning.codebooks.FisherVector",
    "callgauge_workers.learning.codebooks.Histogram",
    "callgauge_workers.learning.fitting.Fitted",
    "callgauge_workers.learning.preparation.Preparation",
    "callgauge_workers.learning.rounding.Rounding",
    # These two run no code, but scikit-learn follows their node indices unchecked.
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.tree._tree.Tree",
)
