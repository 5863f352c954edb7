"""What a feature set is given of a call, and the key that its features are kept under."""

from dataclasses import dataclass
from functools import cached_property

from callgauge.digests import digest
from callgauge.study.calls import Call, Recording
from callgauge_workers.extractors.contract import CallContext, FeatureSet, Unusable
from callgauge_workers.extractors.languages import other_language
from callgauge_workers.extractors.sides import NO_SYSTEM_SOUND
from callgauge_workers.features import FEATURE_SETS
from callgauge_workers.spans import Span
from callgauge_workers.store import feature_path
from callgauge_workers.stretches import Track


@dataclass(frozen=True)
class FeatureSource:
    """All that one set's values for one call depend on, and nothing else."""

    name: str
    feature_set: FeatureSet
    recording: Recording | None
    track: Track
    context: CallContext

    def key(self, span: Span) -> str:
        place = span if span.turn else span[:2]
        return digest(
            self.sha256, self._heard, place, self.name, self.feature_set.version, self._context_digest
        )

    def path(self, key: str) -> str:
        return feature_path(self.sha256, key)

    @property
    def sha256(self) -> str | None:
        return self.recording.sha256 if self.recording else None

    @cached_property
    def _heard(self) -> int | str | None:
        return digest(*self.track) if self.track.without else self.track.channel

    @cached_property
    def _context_digest(self) -> str | None:
        if not self.feature_set.reads_context:
            return None
        turns, context = self.context.turns, self.context
        further = ([turn[4:] for turn in turns], context.attributes)
        has_further = context.has("log") or context.has("attributes")
        language = [context.language] if self.feature_set.language else []
        blind = [] if context.overlaps_known else ["no overlaps"]
        return digest(
            [turn[:4] for turn in turns],
            context.transcript,
            *(further if has_further else ()),
            *language,
            *blind,
        )


def source_of(call: Call, name: str) -> FeatureSource | Unusable:
    """Unusable if the call lacks what the set needs."""
    feature_set = FEATURE_SETS[name]
    context, recording = call.context(feature_set).only(feature_set.reads), call.recording(feature_set.medium)
    if recording is None and not feature_set.works_without_media(context):
        medium = feature_set.medium
        return Unusable(call.why_no(medium) if medium else f"it has no {' or '.join(feature_set.needs)}")
    # What `transcribe` heard must not change a set of sound, which listens for the language itself.
    language = call.language or (None if feature_set.medium else call.recognised_language)
    if language and feature_set.language not in (None, language):
        return other_language(language, feature_set.language)
    track = call.tracks.get(feature_set.side) if recording and feature_set.medium == "audio" else Track()
    return FeatureSource(name, feature_set, recording, track, context) if track else NO_SYSTEM_SOUND
