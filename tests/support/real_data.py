"""The public studies and media that some tests read in place. Without them, those tests skip."""

import os
from pathlib import Path

import pytest

DATA = Path(os.environ.get("CALLGAUGE_TEST_DATA", Path(__file__).parents[2] / "data"))

needs_real_data = pytest.mark.skipif(not DATA.is_dir(), reason="set CALLGAUGE_TEST_DATA to the public data")
