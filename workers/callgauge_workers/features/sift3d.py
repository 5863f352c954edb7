"""3D SIFT at 50 points of a span's video: random ones as in the ETS study, or chosen ones."""

from dataclasses import replace
from functools import partial

from callgauge_workers.extractors.contract import BagSettings, FeatureSet
from callgauge_workers.video.descriptors import SIFT_CELLS, SIFT_DIRECTIONS, SIFT_RADIUS, sift3d_at
from callgauge_workers.video.face_models import FACE_MODELS
from callgauge_workers.video.interest_points import at_blobs
from callgauge_workers.video.stills import STILLS_A_SECOND
from callgauge_workers.video.visual_words import AtPoints, Descriptor, OnFace

_SIFT = Descriptor(sift3d_at, SIFT_RADIUS, points=50)

FEATURE_SET = FeatureSet(
    version=1,
    needs=("picture",),
    columns=tuple(
        f"cell{cell}_bin{bin}" for cell in range(SIFT_CELLS) for bin in range(len(SIFT_DIRECTIONS))
    ),
    start=partial(AtPoints, _SIFT),
    bag=BagSettings(size=64, standardise=False),
    frame_rate=STILLS_A_SECOND,
)
AT_BLOBS = replace(FEATURE_SET, start=partial(AtPoints, _SIFT, choose=at_blobs))
ON_FACE = replace(FEATURE_SET, start=partial(OnFace, _SIFT), models=(FACE_MODELS,))
AS_FISHER_VECTOR = replace(
    FEATURE_SET, bag=BagSettings(size=4, standardise=False, variance_kept=0.8, encoding="fisher")
)
