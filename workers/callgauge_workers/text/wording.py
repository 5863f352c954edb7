"""What the words of a call's turns show: repeats, rephrasings and recognition errors."""

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from callgauge_workers.spans import OTHER_PARTY, Turn
from callgauge_workers.text.tokens import is_acknowledgement, words_of

_TURNS_REMEMBERED = 3
_REPHRASED_FROM = 0.5


class Wording(NamedTuple):
    """Of one turn that has a transcript."""

    speaker: str
    words: tuple[str, ...]
    likeness: float
    """The largest share of words (Dice's) that it shares with one of its speaker's last three turns."""
    repeats: bool
    """Whether it is one of those turns, word for word."""
    echo: float
    """The share of words that it has in common with the other party's last turn."""
    word_errors: int | None
    """The edits that turn the transcript into what was ``heard``, where that is given."""

    @property
    def rephrases(self) -> bool:
        return self.likeness >= _REPHRASED_FROM and not self.repeats


def wordings(turns: Sequence[Turn]) -> list[Wording | None]:
    """One for each turn, and None for a turn with no transcript. Saying "yes" twice is no repeat."""
    recent: dict[str, deque[tuple[tuple[str, ...], frozenset[str]]]] = {
        speaker: deque(maxlen=_TURNS_REMEMBERED) for speaker in OTHER_PARTY
    }
    found: list[Wording | None] = []
    for turn in turns:
        if not turn.transcript:
            found.append(None)
            continue
        words = words_of(turn.transcript)
        errors = Levenshtein.distance(words, words_of(turn.heard)) if turn.heard else None
        if not words or is_acknowledgement(words):
            found.append(Wording(turn.speaker, words, 0.0, False, 0.0, errors))
            continue
        distinct, own, other = frozenset(words), recent[turn.speaker], recent[OTHER_PARTY[turn.speaker]]
        likeness = max([_dice(distinct, earlier) for _, earlier in own], default=0.0)
        repeats = likeness == 1 and any(words == earlier for earlier, _ in own)
        echo = _dice(distinct, other[-1][1]) if other else 0.0
        found.append(Wording(turn.speaker, words, likeness, repeats, echo, errors))
        own.append((words, distinct))
    return found


def _dice(first: frozenset[str], second: frozenset[str]) -> float:
    return 2 * len(first & second) / (len(first) + len(second))


def wording_facts(said: Sequence[Wording | None]) -> dict[str, float]:
    """Counts over some turns. A fact that they do not define is left out."""
    facts: dict[str, float] = {}
    for speaker in OTHER_PARTY:
        if own := [each for each in said if each and each.speaker == speaker]:
            facts[f"{speaker}_words"] = sum([len(each.words) for each in own])
            facts[f"{speaker}_repeats"] = sum([each.repeats for each in own])
            facts[f"{speaker}_rephrasings"] = sum([each.rephrases for each in own])
    if checked := [
        (each.word_errors, len(each.words)) for each in said if each and each.word_errors is not None
    ]:
        errors, lengths = zip(*checked, strict=True)
        facts["misheard_turns"] = len(errors) - errors.count(0)
        facts["misheard_share"] = facts["misheard_turns"] / len(errors)
        if words := sum(lengths):
            facts["word_error_rate"] = sum(errors) / words
    return facts
