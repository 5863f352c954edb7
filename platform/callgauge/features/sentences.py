"""Encodes each distinct sentence of some calls once, on the workers."""

from collections.abc import Iterable

import numpy as np

from callgauge.cluster.pool import Job, Pool
from callgauge.db.frames import chunks
from callgauge.progress import Progress
from callgauge.study.calls import Call
from callgauge_workers.errors import CallgaugeError
from callgauge_workers.features import FEATURE_SETS
from callgauge_workers.tasks import EncodeSentences, Failed
from callgauge_workers.text.reading import sentences_of

_SENTENCES_A_TASK = 250


def encode_sentences(
    name: str, calls: Iterable[Call], pool: Pool, progress: Progress
) -> dict[str, np.ndarray]:
    """Each sentence's vector, by the encoder of the feature set of that name."""
    encoder = FEATURE_SETS[name].sentence_encoder
    assert encoder is not None
    texts = dict.fromkeys(text for call in calls for text in sentences_of(call.context()))
    jobs = (Job(chunk, EncodeSentences(encoder, chunk), 0.5) for chunk in chunks(texts, _SENTENCES_A_TASK))
    vectors: dict[str, np.ndarray] = {}
    progress("Encoding sentences", 0, len(texts))
    for batch in pool.map(jobs, feature_sets=[name]):
        for chunk, result in batch:
            if isinstance(result, Failed):
                raise CallgaugeError(f"The encoder of {name} failed: {result.reason}")
            vectors.update(zip(chunk, result, strict=True))
        progress("Encoding sentences", len(vectors), len(texts))
    return vectors
