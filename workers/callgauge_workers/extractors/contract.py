"""What a feature set is. One suite, ``tests/workers/features/test_contract.py``, holds all to it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np

from callgauge_workers.spans import Span, Turn


class Unusable(NamedTuple):
    """A span that has no features, such as one that is too short. Recorded, never a row of zeros."""

    reason: str


Outcome = np.ndarray | Unusable
"""float32: a vector of ``len(columns)``, or for a bag, frames by ``len(columns)``."""


@dataclass(frozen=True)
class CallContext:
    """What is known of a call besides its media."""

    turns: tuple[Turn, ...] = ()
    transcript: str | None = None
    shared: dict[str, Any] = field(default_factory=dict, compare=False)
    """Lets the sets that read one recording together share work, such as tracking the face."""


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
class FeatureSet:
    version: int
    """Raise it whenever the values change: cached features and trained models are keyed by it."""
    medium: Literal["audio", "video"]
    columns: tuple[str, ...]
    start: Callable[[Sequence[Span], CallContext], Extractor]
    groups: tuple[str, ...] = ()
    """For each column, the family that it belongs to, in words that a page can show."""
    bag: BagSettings | None = None
    """Set when outcomes are frames for a bag rather than vectors."""
    framer: Callable[[CallContext], Framer] | None = None
    """Set when the frames follow the 10 ms clock: such sets can share a codebook, and run live."""
    frame_rate: float | None = None
    """Video frames a second that the set looks at; None for all of them."""
    reads_context: bool = False
    """Whether values depend on the call's turns or transcript, which then join the cache key."""
    models: tuple[str, ...] = ()
    """Names, in ``callgauge_workers.pretrained``, of the models that it needs."""
    extra: str | None = None
    """The pip extra that it needs."""
    needs_modules: tuple[str, ...] = ()
    """The modules of that extra, by which to tell whether it is installed."""
