"""How the inner loops are compiled."""

from collections.abc import Callable
from typing import Any

import numba

# Sums may be reordered, which lets them use vector instructions. NaN and infinity keep their meaning.
_OPTIONS: dict[str, Any] = {
    "fastmath": {"reassoc", "contract", "nsz"},
    "error_model": "numpy",
    "nogil": True,
    "no_cfunc_wrapper": True,
}


def kernel(loop: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first use, and cache the result beside the source or else in the user's cache folder.

    numba sees only changes to a kernel's own file, so a kernel uses nothing from another.
    """
    try:
        return numba.njit(cache=True, **_OPTIONS)(loop)
    except RuntimeError:  # Neither folder can be written.
        return numba.njit(**_OPTIONS)(loop)
