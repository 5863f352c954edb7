"""Notes on a run's results or a model's score: typed values, made sentences where they are shown."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum, auto
from typing import Any


class NoteKind(StrEnum):
    SYNTHETIC = auto()
    UNFINISHED = auto()
    STALE = auto()
    NEWER_RATINGS = auto()
    RUN_FILTERED = auto()
    SCORES_FILTERED = auto()
    NOT_GROUPED = auto()
    NO_CALLERS = auto()
    GROUPED_BY_CALL = auto()
    CALLS_WITHOUT_CALLER = auto()
    SHARED_RECORDINGS = auto()
    FEW_FOLDS = auto()
    OWN_FOLDS = auto()
    TEST_SET = auto()
    CALLERS_SPLIT = auto()
    CALLS_WITHOUT_FOLD = auto()
    TIES = auto()
    CALLS_WITHOUT_SPANS = auto()
    DROPPED = auto()
    DURATION_ALONE = auto()
    RARE_CLASSES = auto()
    TASK_AND_VERSION_SUFFICE = auto()
    NEVER_ANSWERS = auto()
    WEIGHTS = auto()
    PICKED_AFTERWARDS = auto()
    WRITTEN = auto()
    """A sentence from a model file of format 1."""


_LEAK = "one caller can be in both training and test, so scores may flatter."
_SENTENCES = {
    NoteKind.SYNTHETIC: "This study is synthetic: its scores say nothing about real calls.",
    NoteKind.UNFINISHED: "This run is {status}, so cells may be missing. {error}",
    NoteKind.STALE: "This run is stale ({reason}). Run it again for current results.",
    NoteKind.NEWER_RATINGS: "Calls rated since this run, which it lacks: {calls:,}. Run it again for them.",
    NoteKind.RUN_FILTERED: "This run learned from, and was tested on, only the calls with {filters}.",
    NoteKind.SCORES_FILTERED: "Only the calls with {filters} are scored here.",
    NoteKind.NOT_GROUPED: f"Folds are not grouped: {_LEAK}",
    NoteKind.NO_CALLERS: f"The study names no callers, so folds are grouped by call: {_LEAK}",
    NoteKind.GROUPED_BY_CALL: f"Folds are grouped by call: {_LEAK}",
    NoteKind.CALLS_WITHOUT_CALLER: "Calls that name no caller, and so are grouped by call: {calls}.",
    NoteKind.SHARED_RECORDINGS: "Recordings shared by several callers, which may flatter: {recordings}.",
    NoteKind.FEW_FOLDS: "Too few {units} for {asked} folds, so there are {folds}.",
    NoteKind.OWN_FOLDS: "The folds are those of the column {column}.",
    NoteKind.TEST_SET: "Only the calls with {choice} are scored, by a model that learned from the others.",
    NoteKind.CALLERS_SPLIT: "The column {column} splits {callers:,} of the callers: " + _LEAK,
    NoteKind.CALLS_WITHOUT_FOLD: "Rated calls left out because their {column} is blank: {calls:,}.",
    NoteKind.TIES: "Left out because the raters tied: {spans}.",
    NoteKind.CALLS_WITHOUT_SPANS: "Rated calls left out because they have no {level}: {calls}.",
    NoteKind.DROPPED: "{labels} was dropped ({n} spans).",
    NoteKind.DURATION_ALONE: (
        "Duration alone tells {labels} from the rest with accuracy {accuracy:.1%} (baseline {baseline:.1%}) "
        "and harmonic mean {harmonic_mean:.1%}."
    ),
    NoteKind.RARE_CLASSES: "Rare classes are kept and scored: {labels}, from only one or two callers.",
    NoteKind.TASK_AND_VERSION_SUFFICE: (
        "No model clearly beats a guess from task and version alone, so its lead over the baseline may come "
        "only from telling those apart."
    ),
    NoteKind.NEVER_ANSWERS: "It never answers {labels} for any call: use it only where that is ruled out.",
    NoteKind.WEIGHTS: "In cross-validation it weighed {weights}.",
    NoteKind.PICKED_AFTERWARDS: (
        "It was picked afterwards as the best of {cells} cells, so its score flatters it."
    ),
    NoteKind.WRITTEN: "{text}",
}


@dataclass(frozen=True)
class Note:
    kind: NoteKind
    facts: dict[str, Any] = field(default_factory=dict)
    targets: tuple[Any, ...] = ()
    """The rubric, role and level of each that it is about; none when it is about the whole run."""

    def is_about(self, target: Any) -> bool:
        return not self.targets or target in self.targets

    def sentence(self, name_of: Callable[[Any], str] = str) -> str:
        facts = {key: _in_words(fact) for key, fact in self.facts.items()}
        said = _SENTENCES[self.kind].format(**facts).strip()
        return f"{'; '.join(map(name_of, self.targets))}: {said}" if self.targets else said

    def __str__(self) -> str:
        return self.sentence()


def _in_words(fact: Any) -> Any:
    if isinstance(fact, dict):
        fact = [f"{name} {number:.2f}" for name, number in fact.items()]
    return ", ".join(fact) if isinstance(fact, list) else fact
