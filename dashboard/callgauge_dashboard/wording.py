"""Plain words for names and numbers."""

from typing import Any

import pandas as pd

from callgauge.study.studies import ROLE_NAMES, Rubric

NOTHING = "\N{EN DASH}"
ROLES = ROLE_NAMES
LEVELS = {"call": "whole calls", "turn": "caller turns", "exchange": "exchanges"}
UNITS = LEVELS | {"call": "calls"}
_LEARNERS = {
    "svc": "linear SVM",
    "knn": "nearest neighbours",
    "tree": "decision tree",
    "adaboost": "AdaBoost",
    "forest": "extra trees",
    "rbf-svm": "RBF SVM",
    "mkl-svm": "multi-kernel SVM",
    "mlp": "neural network",
    "late-fusion": "late fusion",
    "auto": "automatic choice",
}
_FEATURE_SETS = {
    "emobase2010": "acoustics (emobase2010)",
    "emobase": "acoustics (emobase)",
    "embedding": "speech embedding",
    "embedding-fast": "speech embedding",
    "ngrams": "words and phrases (ngrams)",
    "sentences": "meaning (sentences)",
    "sift3d": "movement (sift3d)",
    "hog": "picture (hog)",
    "auto": "automatic features",
}


def words(name: str) -> str:
    """``audio_quality`` as it reads inside a sentence."""
    return name.replace("_", " ")


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def title(name: str) -> str:
    return capital(words(name))


def who(role: str) -> str:
    return ROLES[role].lower()


def learner_name(learner: str) -> str:
    return _LEARNERS.get(learner, learner)


def features_name(features: str) -> str:
    return " + ".join(_FEATURE_SETS.get(stream, stream) for stream in features.split("+"))


def answer_names(rubric: Rubric) -> dict[int, str]:
    """Each code's text: a label, a point, or a point with its word."""
    if rubric.ordered and rubric.labels:
        return {code: f"{code}: {word}" for code, word in zip(rubric.classes, rubric.labels, strict=True)}
    return rubric.classes


def on_scale(mean: float, rubric: Rubric) -> str:
    return (
        f"{mean:.1f} out of {rubric.high}"
        if rubric.low in (0, 1)
        else f"{mean:.1f} on a scale of {rubric.low} to {rubric.high}"
    )


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def formatted(value: Any, form: str) -> str:
    """``value`` by a format specification. A pair is an interval, and what is undefined is a dash."""
    if isinstance(value, list | tuple):
        return NOTHING if pd.isna(value[0]) else " to ".join(formatted(end, form) for end in value)
    return NOTHING if pd.isna(value) else format(value, form)


def clock(seconds: float) -> str:
    minutes, rest = divmod(int(seconds), 60)
    return f"{minutes}:{rest:02}"
