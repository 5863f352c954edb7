"""Histograms of oriented gradients at 200 random points of a span's video."""

from functools import partial

from callgauge_workers.extractors.contract import BagSettings, FeatureSet
from callgauge_workers.video.descriptors import HOG_BINS, HOG_CELLS, HOG_RADIUS, hog_at
from callgauge_workers.video.stills import STILLS_A_SECOND
from callgauge_workers.video.visual_words import AtPoints, Descriptor

FEATURE_SET = FeatureSet(
    version=1,
    needs=("picture",),
    columns=tuple(f"cell{cell}_bin{bin}" for cell in range(HOG_CELLS) for bin in range(HOG_BINS)),
    start=partial(AtPoints, Descriptor(hog_at, HOG_RADIUS, points=200)),
    bag=BagSettings(size=64, standardise=False),
    frame_rate=STILLS_A_SECOND,
)
