"""Agreement between a study's raters."""

import numpy as np
import pandas as pd

from callgauge.home import Home
from callgauge.ratings.coefficients import COEFFICIENTS, coefficients
from callgauge.ratings.snapshot import select_ratings
from callgauge.study.filters import EVERY_CALL, Filters


def agreement(home: Home, *, study: str | None = None, filters: Filters = EVERY_CALL) -> pd.DataFrame:
    """Measure how well raters agree with each other.

    Args:
        home, study, filters: See ``help(callgauge)``.

    Returns:
        A row of coefficients for each rubric and role, null where undefined. ``items`` counts the calls and
        turns that several people rated, and ``raters`` and ``ratings`` are counted on those.

    Example:
        >>> agreement(home)["items"].tolist()
        [24]
    """
    with home.reading() as connection:
        selection = select_ratings(home, connection, study, filters)
    rows = []
    for panel in selection.panels():
        first = panel.only(np.bincount(panel.items)[panel.items] > 1).without_repeats()
        shared = first.only(np.bincount(first.items)[first.items] > 1)
        numbers, items = pd.factorize(shared.items)
        found = coefficients(numbers, shared.raters, shared.codes, panel.rubric)
        sizes = len(items), np.count_nonzero(np.bincount(shared.raters)), len(shared)
        rows.append((panel.rubric.name, panel.role, *sizes, *found.values()))
    table = pd.DataFrame(rows, columns=["rubric", "role", "items", "raters", "ratings", *COEFFICIENTS])
    return table.astype(dict.fromkeys(COEFFICIENTS, float))
