"""Pretrained models, fetched from their makers on first use and pinned by SHA-256."""

from callgauge_workers.pretrained.catalogue import MODELS, Model
from callgauge_workers.pretrained.fetching import is_present, locate, models_folder

__all__ = ["MODELS", "Model", "is_present", "locate", "models_folder"]
