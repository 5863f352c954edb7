"""What a feature set is. One suite, ``tests/workers/features/test_contract.py``, holds all to it."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np

from callgauge_workers.errors import CallgaugeError
from callgauge_workers.spans import Attributes, Span, Turn


class Unusable(NamedTuple):
    """A span that has no features, such as one that is too short. Recorded, never a row of zeros."""

    reason: str


Outcome = np.ndarray | Unusable
"""A float32 vector of ``len(columns)``; for a bag, frames by ``len(columns)``; for a vocabulary, terms."""

Input = Literal["sound", "picture", "turns", "words", "log", "attributes"]
"""What a set can read of a call. ``turns`` are who spoke when, and ``log`` is what the system noted of each:
what it heard, and its dialog state."""


@dataclass(frozen=True)
class CallContext:
    """What is known of a call besides its media."""

    turns: tuple[Turn, ...] = ()
    transcript: str | None = None
    attributes: Attributes = ()
    language: str | None = None
    """Its ISO 639-1 code, if the study gives it."""
    shared: dict[str, Any] = field(default_factory=dict, compare=False)
    """Lets the sets that read one call together share work, such as tracking the face."""
    overlaps_known: bool = True
    """False if the turns cannot show when both parties speak, as when they were told apart in a mix."""

    def only(self, inputs: Collection[Input]) -> "CallContext":
        """The context as a set that reads these inputs sees it."""
        unread = {
            name: blank for kind, blanks in _BLANKS.items() if kind not in inputs for name, blank in blanks
        }
        has_turns = "turns" in inputs or any(kind in inputs for kind in _BLANKS)
        return CallContext(
            tuple(turn._replace(**unread) for turn in self.turns) if has_turns else (),
            self.transcript if "words" in inputs else None,
            self.attributes if "attributes" in inputs else (),
            self.language,
            self.shared,
            self.overlaps_known or "turns" not in inputs,
        )

    def has(self, kind: Input) -> bool:
        """Whether the call has that input. Sound and picture are not known here."""
        if kind == "turns":
            return bool(self.turns)
        own = {"words": self.transcript, "attributes": self.attributes}.get(kind)
        return bool(own) or any(
            getattr(turn, name) for name, _ in _BLANKS.get(kind, ()) for turn in self.turns
        )


_BLANKS: dict[Input, tuple[tuple[str, Any], ...]] = {
    "words": (("transcript", None),),
    "log": (("heard", None), ("dialog_state", None)),
    "attributes": (("attributes", ()),),
}
"""The fields of a turn that hold each input, and their values without it."""


class Extractor(Protocol):
    """Reads one recording from start to end, a piece at a time, so that memory stays bounded."""

    def push(self, piece: Any) -> None:
        """Take the next mono float32 samples at 16 kHz, or the next ``media.video.Frame``."""

    def finish(self) -> list[Outcome]:
        """Return one outcome for each span, in the order given.

        Live estimation finishes a deep copy of an audio extractor. It asks a video extractor that has no
        framer again and again, with other spans in its list, so such a one reads them only here.
        """


class Framer(Protocol):
    """Turns pieces of a recording into a frame every 10 ms, the same however it is cut up."""

    def push(self, piece: Any) -> np.ndarray:
        """Return the frames that this piece completes. Frame ``i`` of the call is at ``i / 100`` s."""

    def finish(self) -> np.ndarray:
        """Return the frames that were waiting for more of the recording."""


@dataclass(frozen=True)
class BagSettings:
    """How frames become a histogram. A frame of NaN (no face, say) is counted as a word of its own."""

    size: int = 64
    standardise: bool = True
    variance_kept: float | None = None
    """Reduce frames by PCA to this share of their variance before the codebook."""
    encoding: Literal["histogram", "fisher"] = "histogram"
    """A Fisher vector has two columns for each word and dimension, so it wants few of both."""


@dataclass(frozen=True)
class VocabularySettings:
    """How terms become columns. Which terms get one is learned from the training spans."""

    components: int | None = None
    """Treat the values as counts: weigh them by TF-IDF, and reduce them to so many columns."""


SentenceEncoder = Callable[[Sequence[str]], np.ndarray]


@dataclass(frozen=True)
class FeatureSet:
    """A named, versioned way to describe a span of a call."""

    version: int
    """Raise it whenever the values change: cached features and trained models are keyed by it."""
    needs: tuple[Input, ...]
    """A call must have one of these."""
    columns: tuple[str, ...]
    """With a ``vocabulary``, the last is a pattern that stands for the columns which a study brings."""
    start: Callable[[Sequence[Span], CallContext], Extractor]
    also_reads: tuple[Input, ...] = ()
    """What it uses where a call has it. A set is shown, and cached by, only this and what it needs."""
    refined_by: tuple[Input, ...] = ()
    """Those of ``also_reads`` without which its values mean the same, so that a model can do without."""
    language: str | None = None
    """The ISO 639-1 code of the only language that it is for."""
    groups: tuple[str, ...] = ()
    """For each column, the family that it belongs to, in words that a page can show."""
    bag: BagSettings | None = None
    """Set when outcomes are frames for a bag rather than vectors."""
    vocabulary: VocabularySettings | None = None
    """Set when outcomes are the terms of ``extractors.terms`` rather than vectors."""
    one_unit: bool = False
    """Whether its columns are the axes of one space, which standardising each would distort."""
    framer: Callable[[CallContext], Framer] | None = None
    """Set when the frames follow the 10 ms clock: such sets can share a codebook, and run live."""
    descriptors: "FeatureSet | None" = None
    """For a set that sums up frames of 10 ms: one whose outcome is those frames."""
    frame_rate: float | None = None
    """Video frames a second that the set looks at; None for all of them."""
    side: Literal["caller", "system"] = "caller"
    """Whose sound it hears."""
    sentence_encoder: SentenceEncoder | None = None
    """Set when it encodes each turn's words, so that a study's distinct sentences are encoded first, once."""
    variant: Callable[[str], "FeatureSet"] | None = None
    """Makes the set that ``NAME(ARGUMENT)`` stands for."""
    speed: float | None = None
    """Roughly how many seconds of a recording it describes in one. Quick tasks travel together."""
    models: tuple[str, ...] = ()
    """Names, in ``callgauge_workers.pretrained``, of the models that it needs."""
    extra: str | None = None
    """The pip extra that it needs."""
    needs_modules: tuple[str, ...] = ()
    """The modules of that extra, by which to tell whether it is installed."""

    @property
    def reads(self) -> tuple[Input, ...]:
        return self.needs + self.also_reads

    @property
    def medium(self) -> Literal["audio", "video"] | None:
        """What is pushed to its extractor, if the call has it."""
        return "audio" if "sound" in self.reads else "video" if "picture" in self.reads else None

    @property
    def reads_context(self) -> bool:
        return bool(set(self.reads) - {"sound", "picture"})

    @property
    def is_vector(self) -> bool:
        """Whether its outcomes are columns as they stand, with nothing to fit."""
        return not (self.bag or self.vocabulary)

    @property
    def by_frame(self) -> "FeatureSet | None":
        """The set that gives this one's values for every 10 ms, if there is one."""
        found = self if self.framer else self.descriptors
        return found and replace(found, side=self.side)

    @property
    def takes_recognised_words(self) -> bool:
        """A set of sound never does, so that its values do not depend on whether a call was transcribed."""
        return "words" in self.reads and "sound" not in self.needs

    def works_without_media(self, context: CallContext) -> bool:
        return any(map(context.has, self.needs))

    @property
    def is_installed(self) -> bool:
        return all(map(find_spec, self.needs_modules))

    def require_installed(self, name: str) -> None:
        if not self.is_installed:
            raise CallgaugeError(
                f'{name} needs the "{self.extra}" extra. '
                f'In your callgauge checkout, run: pip install ".[{self.extra}]"'
            )
