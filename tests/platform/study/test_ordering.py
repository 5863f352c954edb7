from datetime import datetime

import pytest

from callgauge.study.ordering import by_first_call


@pytest.mark.parametrize(
    "months",
    [
        {"v9": None, "v10": 2, "new": 3},
        {"v9": 1, "v10": None, "new": 3},
        {"v9": 1, "v10": 2, "new": None},
        {"old": None, "zebra": 1, "ant": 2},
    ],
)
def test_dates_order_versions_and_names_place_those_that_have_none(months):
    dates = {name: month and datetime(2025, month, 1) for name, month in reversed(months.items())}
    assert by_first_call(dates) == tuple(months)
