"""Haar-like features of the eye regions every 10 ms, as in Bag-of-Behaviors."""

from callgauge_workers.extractors.contract import BagSettings, CallContext, FeatureSet
from callgauge_workers.extractors.routing import FramesPerSpan
from callgauge_workers.video.eyes import EYES, FILTERS, describe_eyes
from callgauge_workers.video.face_framing import FaceFramer
from callgauge_workers.video.face_models import FACE_MODELS

_COLUMNS = tuple(
    f"{eye}_{pattern}_{width}x{height}_at_{left}_{top}"
    for eye in EYES
    for pattern, left, top, width, height in FILTERS
)


def _framer(context: CallContext) -> FaceFramer:
    return FaceFramer(context, lambda frame, mesh: describe_eyes(frame.rgb(), mesh), len(_COLUMNS))


FEATURE_SET = FeatureSet(
    version=1,
    needs=("picture",),
    columns=_COLUMNS,
    start=lambda spans, context: FramesPerSpan(spans, _framer(context)),
    bag=BagSettings(standardise=False, variance_kept=0.95),
    framer=_framer,
    models=(FACE_MODELS,),
)
