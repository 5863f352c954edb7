"""What a model says of itself."""

from dataclasses import dataclass, field
from typing import Any, Self

from callgauge_workers.models.cautions import Caution, CautionKind
from callgauge_workers.notes import Note, NoteKind
from callgauge_workers.spans import SAMPLE_RATE


@dataclass(frozen=True)
class Card:
    """What a model predicts, how well, and how it was made. It names no person and no call."""

    rubric: str
    role: str
    level: str
    classes: list[str]
    """The text of each code, ascending."""
    features: str
    learner: str
    score: dict[str, Any]
    """From cross-validation, as in a run's results."""
    caveats: list[Note]
    """What should be said wherever the score is shown."""
    caller_channel: int | None = None
    """The channel on which the training calls had their caller, if they agreed."""
    attributes: list[str] = field(default_factory=list)
    """The columns of a study's tables that it reads as ``attributes``."""
    sample_rates: list[int] = field(default_factory=list)
    """Those of the training calls. All above the rate that features hear count as that."""
    dropped: list[str] = field(default_factory=list)
    """The classes that were left out of training. The model says nothing of them."""
    settings: dict[str, Any] = field(default_factory=dict)
    """The keywords with which ``train_model`` makes it again."""
    heard_mixes: bool = False
    """Whether training calls had both parties on one channel."""
    finds_channel: bool = False
    """Whether the training calls' channel was detected rather than set, and the system opened them."""
    voices: str | None = None
    """That setting of the training calls, if they agreed."""
    caller_opens: bool = False
    """Whether that was the habit in the training calls."""
    speakers: dict[str, str] = field(default_factory=dict)
    """The study's ``[speakers]``, by a digest of each label, since that may be a person's name."""
    notes: list[str] = field(init=False)
    """The caveats as sentences."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "notes", list(map(str, self.caveats)))

    @classmethod
    def from_json(cls, stored: dict[str, Any], **more: Any) -> Self:
        """From what ``dataclasses.asdict`` made of one."""
        caveats = [Note(NoteKind(each["kind"]), each["facts"]) for each in stored["caveats"]]
        given = {key: value for key, value in stored.items() if key not in ("notes", "caveats")}
        return cls(**given, **more, caveats=caveats)

    @property
    def answers(self) -> list[str]:
        return [name for name in self.classes if name not in self.dropped]

    def cautions_on_sound(
        self, sample_rate: int, *, mixed: bool | None = False, swapped: bool = False
    ) -> list[Caution]:
        """For a recording at that rate, whose parties share a channel if ``mixed``. None is for not known.

        ``swapped`` says that its parties seem to be on each other's channels.
        """
        found = [Caution(CautionKind.SWAPPED)] if swapped else []
        if not (sample_rate and self.sample_rates):
            return found
        kind = CautionKind.MIXED if mixed else CautionKind.MAYBE_MIXED
        found += [] if mixed is False or self.heard_mixes else [Caution(kind)]
        if min(sample_rate, SAMPLE_RATE) not in self.sample_rates:
            found.append(Caution(CautionKind.SAMPLE_RATE, f"{sample_rate:,}"))
        return found
