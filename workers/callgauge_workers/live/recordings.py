"""Gives a model calls that are in no study, as nearly as can be as it had its training calls."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from callgauge_workers.extraction import describe, extract
from callgauge_workers.extractors.contract import CallContext, Outcome, Unusable
from callgauge_workers.extractors.sides import NO_SYSTEM_SOUND
from callgauge_workers.features import FEATURE_SETS
from callgauge_workers.live.following import source_of
from callgauge_workers.live.opening import LooseCall, Opened, open_call
from callgauge_workers.media.audio import read_audio
from callgauge_workers.models.cautions import Caution
from callgauge_workers.models.inputs import Inputs, Row
from callgauge_workers.spans import Span
from callgauge_workers.tasks import open_file


class Described(NamedTuple):
    sample_rate: int
    mixed: bool | None
    rows: dict[Span, Row]
    seems_swapped: bool = False
    cautions: tuple[Caution, ...] = ()


@dataclass(frozen=True)
class DescribeCalls:
    """Returns a ``Described`` for each of the calls, which are those of one file."""

    calls: tuple[LooseCall, ...]
    inputs: Inputs

    def run(self) -> list[Described]:
        # The dialogs of one file say many of the same sentences, which are then encoded once.
        shared: dict[str, Any] = {}
        calls = (each._replace(context=replace(each.context, shared=shared)) for each in self.calls)
        return list(map(self._describe, calls))

    def _describe(self, call: LooseCall) -> Described:
        opened = open_call(call, self.inputs)
        found: dict[Span, dict[str, Outcome]] = {span: {} for span in opened.spans}
        wanted: dict[str, list[Span]] = defaultdict(list)
        for span in opened.spans:
            for name in self.inputs.sets_for(span):
                wanted[name].append(span)
        for name, outcomes in self._outcomes(str(call.path), opened, wanted):
            for span, outcome in zip(wanted[name], outcomes, strict=True):
                found[span][name] = outcome
        rows = self.inputs.rows(list(found.values()))
        by_span = dict(zip(found, rows, strict=True))
        return Described(opened.sample_rate, opened.mixed, by_span, opened.seems_swapped, opened.cautions)

    def _outcomes(
        self, path: str, opened: Opened, wanted: dict[str, list[Span]]
    ) -> Iterator[tuple[str, list[Outcome]]]:
        """Sets that are given the same share one reading of the recording."""
        passes: dict[tuple[str | None, CallContext], dict[str, list[Span]]] = defaultdict(dict)
        for name, spans in wanted.items():
            feature_set = FEATURE_SETS[name]
            context = (feature_set.takes_recognised_words and opened.transcribed) or opened.context
            given = self.inputs.context_for(name, context)
            source = source_of(feature_set)
            if not (source in opened.tracks or (source == "video" and opened.has_video)):
                source = None
                if not feature_set.works_without_media(context):
                    given = Unusable(f"it has no {feature_set.medium or ' or '.join(feature_set.needs)}")
                    given = NO_SYSTEM_SOUND if feature_set.side == "system" and opened.tracks else given
            if isinstance(given, Unusable):
                yield name, [given] * len(spans)
            else:
                passes[source, given][name] = spans
        for (source, context), sets in passes.items():
            with open_file(path) if source else nullcontext() as file:
                if file and (track := opened.tracks.get(str(source))):
                    sound = read_audio(
                        file, channel=track.channel, without=track.without, refuse_two_parties=True
                    )
                    yield from describe(sound, sets, context).items()
                else:
                    yield from extract(file, sets, context).items()
