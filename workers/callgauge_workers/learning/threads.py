"""The conditions under which every model is fitted and applied."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import scipy.linalg  # noqa: F401  Its BLAS must be loaded before the controller looks for libraries.
import sklearn
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import ThreadpoolController

# Finding the loaded libraries takes longer than a small fit.
_controller = cache(ThreadpoolController)


@contextmanager
def one_thread() -> Iterator[None]:
    """It keeps sums in one order, and so results the same on any number of workers."""
    with _controller().limit(limits=1):
        yield


@contextmanager
def one_quiet_thread() -> Iterator[None]:
    """``one_thread``, for scikit-learn.

    Its checks are skipped, since its input has been made finite. Iterations are capped
    on purpose, and a rubric may have as many classes as rows, so neither is worth a warning.
    """
    with (
        one_thread(),
        sklearn.config_context(assume_finite=True, skip_parameter_validation=True),
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
    ):
        warnings.filterwarnings("ignore", "The number of unique classes")
        yield
