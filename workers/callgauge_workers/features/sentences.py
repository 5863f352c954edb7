"""What each party's words mean to a pretrained sentence encoder."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np

from callgauge_workers.extractors.contract import CallContext, FeatureSet, Outcome
from callgauge_workers.extractors.routing import WithoutMedia
from callgauge_workers.spans import OTHER_PARTY, Span
from callgauge_workers.text.reading import NO_WORDS, Reader
from callgauge_workers.text.sentence_encoder import DEFAULT_MODEL, Encoder

_POOLINGS = ("mean", "max")
"""The mean is what a party mostly spoke of. The maximum keeps what it said only once."""


def _start(encode: Encoder, spans: Sequence[Span], context: CallContext) -> WithoutMedia:
    reader = Reader(context)
    # A study's sentences come encoded, under this key.
    vectors = context.shared.setdefault(repr(encode), {})

    def describe(span: Span) -> Outcome:
        if not (passages := reader.passages(span)):
            return NO_WORDS
        if new := list({passage.text for passage in passages} - vectors.keys()):
            vectors.update(zip(new, encode(new), strict=True))
        pooled = np.zeros((len(OTHER_PARTY), len(_POOLINGS), len(vectors[passages[0].text])), np.float32)
        for place, speaker in enumerate(OTHER_PARTY):
            if own := [each for each in passages if each.speaker == speaker]:
                weights = np.array([[each.weight] for each in own])
                weighted = weights * [vectors[each.text] for each in own]
                pooled[place] = weighted.sum(axis=0) / max(weights.sum(), 1), weighted.max(axis=0)
        return pooled.ravel()

    return WithoutMedia(spans, describe)


def _feature_set(encoder: Encoder, dimensions: int) -> FeatureSet:
    cells = list(product(OTHER_PARTY, _POOLINGS, range(dimensions)))
    return FeatureSet(
        version=1,
        needs=("words",),
        columns=tuple(f"{speaker}_{pooling}_{axis}" for speaker, pooling, axis in cells),
        groups=tuple(f"the {speaker}'s words" for speaker, *_ in cells),
        start=partial(_start, encoder),
        one_unit=True,
        sentence_encoder=encoder,
        variant=_with_encoder,
        extra="text",
        needs_modules=("tokenizers",),
    )


def _with_encoder(source: str) -> FeatureSet:
    FEATURE_SET.require_installed("sentences")
    encoder = Encoder(source)
    # Other weights under the same name are another version.
    version = FEATURE_SET.version + encoder.fingerprint()
    return replace(_feature_set(encoder, encoder([""]).shape[1]), version=version)


FEATURE_SET = replace(_feature_set(Encoder(), 384), models=(DEFAULT_MODEL,), language="en")
