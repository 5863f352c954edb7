"""What a dialog manager needs, for export from ``callgauge``. None of it loads the database's libraries."""

from callgauge_workers.live.estimator import LiveEstimator
from callgauge_workers.models.card import Card
from callgauge_workers.models.model import Estimate, Model
from callgauge_workers.models.model_file import load_model

__all__ = ["Card", "Estimate", "LiveEstimator", "Model", "load_model"]
