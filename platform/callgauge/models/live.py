"""What a dialog manager needs, for export from ``callgauge``. None of it loads the database's libraries."""

from callgauge_workers.trained.live import LiveEstimator
from callgauge_workers.trained.model_file import load_model

__all__ = ["LiveEstimator", "load_model"]
