"""What a dialog manager needs, for export from ``callgauge``. None of it loads the database's libraries."""

from callgauge_workers.live.estimator import LiveEstimator
from callgauge_workers.models.model_file import load_model

__all__ = ["LiveEstimator", "load_model"]
