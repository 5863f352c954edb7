"""Feature sets. To add one, copy the shortest module here and add a line below."""

from callgauge_workers.extractors.catalogue import FeatureSets

FEATURE_SETS = FeatureSets(
    "feature set",
    "callgauge.feature_sets",
    {
        "emobase2010": "callgauge_workers.features.emobase2010:FEATURE_SET",
        "emobase": "callgauge_workers.features.emobase:FEATURE_SET",
        "proficiency": "callgauge_workers.features.proficiency:FEATURE_SET",
        "proficiency-fast": "callgauge_workers.features.proficiency:FAST",
        "intelligibility": "callgauge_workers.features.intelligibility:FEATURE_SET",
        "embedding": "callgauge_workers.features.embedding:FEATURE_SET",
        "embedding-fast": "callgauge_workers.features.embedding:FAST",
        "embedding-best": "callgauge_workers.features.embedding:BEST",
        "timing": "callgauge_workers.features.timing:FEATURE_SET",
        "dialog": "callgauge_workers.features.dialog:FEATURE_SET",
        "ngrams": "callgauge_workers.features.ngrams:FEATURE_SET",
        "sentences": "callgauge_workers.features.sentences:FEATURE_SET",
        "attributes": "callgauge_workers.features.attributes:FEATURE_SET",
        "has-speech": "callgauge_workers.features.has_speech:FEATURE_SET",
        "voice": "callgauge_workers.features.voice:FEATURE_SET",
        "sift3d": "callgauge_workers.features.sift3d:FEATURE_SET",
        "face": "callgauge_workers.features.face:FEATURE_SET",
        "gaze": "callgauge_workers.features.gaze:FEATURE_SET",
        "face-shape": "callgauge_workers.features.face:WITH_MEAN_SHAPE",
        "sift3d-dog": "callgauge_workers.features.sift3d:AT_BLOBS",
        "sift3d-face": "callgauge_workers.features.sift3d:ON_FACE",
        "sift3d-fisher": "callgauge_workers.features.sift3d:AS_FISHER_VECTOR",
        "hog": "callgauge_workers.features.hog:FEATURE_SET",
        "appearance": "callgauge_workers.features.appearance:FEATURE_SET",
    },
)
