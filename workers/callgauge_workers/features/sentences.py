"""What each party's words mean to a pretrained sentence encoder."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from callgauge_workers.extractors.contract import CallContext, FeatureSet, Outcome
from callgauge_workers.extractors.routing import WithoutMedia
from callgauge_workers.spans import OTHER_PARTY, Span
from callgauge_workers.text.reading import NO_WORDS, Reader
from callgauge_workers.text.sentence_encoder import DEFAULT_MODEL, Encoder


def _start(encode: Encoder, spans: Sequence[Span], context: CallContext) -> WithoutMedia:
    reader = Reader(context)
    # A study's sentences come encoded, under this key.
    vectors = context.shared.setdefault(repr(encode), {})

    def describe(span: Span) -> Outcome:
        if not (passages := reader.passages(span)):
            return NO_WORDS
        if new := list({passage.text for passage in passages} - vectors.keys()):
            vectors.update(zip(new, encode(new), strict=True))
        weights = np.array(
            [[each.weight * (each.speaker == who) for each in passages] for who in OTHER_PARTY]
        )
        weights /= np.maximum(weights.sum(axis=1, keepdims=True), 1)
        return (
            (weights @ np.array([vectors[each.text] for each in passages], float)).astype(np.float32).ravel()
        )

    return WithoutMedia(spans, describe)


def _feature_set(encoder: Encoder, dimensions: int) -> FeatureSet:
    return FeatureSet(
        version=1,
        needs=("words",),
        columns=tuple(f"{speaker}_{axis}" for speaker in OTHER_PARTY for axis in range(dimensions)),
        groups=tuple(f"the {speaker}'s words" for speaker in OTHER_PARTY for _ in range(dimensions)),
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


FEATURE_SET = replace(_feature_set(Encoder(), 384), models=(DEFAULT_MODEL,))
