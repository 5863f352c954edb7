"""Loads a small synthetic study, written by ``study_folders.write_study``, into a home."""

from callgauge.ingest.study import ingest_study
from study_folders import write_study


def load_study(home, name="pilot", **contents):
    ingest_study(home, write_study(home.path.parent / name, name=name, **contents))
