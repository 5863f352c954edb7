"""What each pretrained network gives in its makers' own code, as ``record.py`` recorded it."""

import json
from pathlib import Path

import numpy as np

from synthetic_voices import noise, vowel

OUTPUTS_FILE = Path(__file__).with_name("outputs.json")
MAKERS = json.loads(OUTPUTS_FILE.read_text())


def pattern(side):
    """A picture with other stripes in each colour."""
    rows, columns, colours = np.indices((side, side, 3))
    return (127 + 120 * np.sin(rows / (5 + colours) + columns**1.3 / 40 + colours)).astype(np.uint8)


def two_vowels():
    """A low voice, a quiet line and a high voice."""
    rough = {"jitter": 0.01, "shimmer": 0.05}
    high = vowel(260, 2, formants=(400, 2100, 2900), **rough)
    return [vowel(100, 2, **rough).samples, noise(3, 0.001), high.samples]
