"""What happened in a call: counts and lengths, repeats, recognition errors, dialog states and its ending."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import log1p
from statistics import fmean

from callgauge_workers.extractors.contract import (
    CallContext,
    FeatureSet,
    Outcome,
    Unusable,
    VocabularySettings,
)
from callgauge_workers.extractors.routing import WithoutMedia
from callgauge_workers.extractors.terms import as_terms
from callgauge_workers.levels import Timetable
from callgauge_workers.spans import OTHER_PARTY, Span, Turn
from callgauge_workers.text.tokens import has_question, is_acknowledgement
from callgauge_workers.text.wording import Wording, wording_facts, wordings

_ENDING_TURNS = 4


def _of_both(*names: str) -> tuple[str, ...]:
    return tuple(f"{speaker}_{name}" for name in names for speaker in OTHER_PARTY)


_ENDING = (*_of_both("words_per_turn", "likeness", "question_share", "wordless_share"), "misheard_share")
_GROUPS = {
    "counts and lengths": (
        "turns_before",
        *_of_both("turns", "words", "words_per_turn", "longest_turn", "distinct_word_share", "word_length"),
        *_of_both("characters_per_turn", "shortest_turn", "length_variation"),
        *_of_both("question_share", "acknowledgement_share", "wordless_share"),
    ),
    "repeats": _of_both("repeats", "rephrasings", "repeat_share", "likeness", "echo", "distinct_turn_share"),
    "recognition errors": ("misheard_turns", "misheard_share", "word_error_rate"),
    "ending": ("caller_ends", *(f"ending_{name}" for name in _ENDING)),
    "dialog states": ("distinct_states", "state_repeats", "longest_state_run", "state*"),
}
_COLUMNS = tuple(column for columns in _GROUPS.values() for column in columns)
# A few calls are ten times as long as the rest, and a linear model would be led by those.
_LOGGED = {"turns_before", "misheard_turns", "state_repeats", "longest_state_run"} | set(
    _of_both("turns", "words", "words_per_turn", "characters_per_turn", "longest_turn", "shortest_turn")
    + _of_both("repeats", "rephrasings")
)


def _facts(turns: Sequence[Turn], said: Sequence[Wording | None], transcribed: bool) -> dict[str, float]:
    """In a call that is ``transcribed``, a turn with no transcript is one in which nothing was said."""
    facts = wording_facts(said)
    for speaker in OTHER_PARTY:
        count = facts[f"{speaker}_turns"] = sum(turn.speaker == speaker for turn in turns)
        own = [each for each in said if each and each.speaker == speaker]
        if count and transcribed:
            facts[f"{speaker}_wordless_share"] = 1 - sum(bool(each.words) for each in own) / count
        if not own:
            continue
        texts = [turn.transcript for turn in turns if turn.speaker == speaker and turn.transcript]
        words = [word for each in own for word in each.words]
        lengths = list(map(len, texts))
        usual = fmean(lengths)
        of_speaker = {
            "words_per_turn": len(words) / len(own),
            "longest_turn": max(len(each.words) for each in own),
            "characters_per_turn": usual,
            "shortest_turn": min(lengths),
            "length_variation": fmean(abs(length / usual - 1) for length in lengths),
            "question_share": fmean(map(has_question, texts)),
            "acknowledgement_share": fmean(is_acknowledgement(each.words) for each in own),
            "repeat_share": fmean(each.repeats for each in own),
            "likeness": fmean(each.likeness for each in own),
            "echo": fmean(each.echo for each in own),
            "distinct_turn_share": len({each.words for each in own}) / len(own),
        }
        if words:
            of_speaker["distinct_word_share"] = len(set(words)) / len(words)
            of_speaker["word_length"] = fmean(map(len, words))
        facts |= {f"{speaker}_{name}": value for name, value in of_speaker.items()}
    return facts


def states_of(turns: Sequence[Turn]) -> list[str]:
    """The dialog states of the system's turns, or where it has none with a state, of the caller's."""
    stated = [turn for turn in turns if turn.dialog_state]
    return [
        str(turn.dialog_state) for turn in [each for each in stated if each.speaker == "system"] or stated
    ]


def _state_facts(states: list[str]) -> dict[str, float]:
    runs = [1]
    for earlier, later in pairwise(states):
        runs.append(runs[-1] + 1 if earlier == later else 1)
    repeats = sum(run > 1 for run in runs)
    return {"distinct_states": len(set(states)), "state_repeats": repeats, "longest_state_run": max(runs)}


def state_terms(states: list[str]) -> Iterator[tuple[str, str, float]]:
    for state, times in Counter(states).items():
        yield f"state_share={state}", "state", times / len(states)
        yield f"state_count={state}", "state", log1p(times)
    yield f"state_last={states[-1]}", "state", 1.0


def _start(spans: Sequence[Span], context: CallContext) -> WithoutMedia:
    turns, said, timetable = context.turns, wordings(context.turns), Timetable(context.turns)
    transcribed = any(said)

    def describe(span: Span) -> Outcome:
        if not (inside := timetable.turns_in(span)):
            return Unusable("no turn starts in it")
        # A turn's ending takes in the turns before it.
        own, ending = (
            slice(inside.start, inside.stop),
            slice(max(inside.stop - _ENDING_TURNS, 0), inside.stop),
        )
        states = states_of(turns[own])
        facts = _facts(turns[own], said[own], transcribed) | (_state_facts(states) if states else {})
        facts |= {
            f"ending_{name}": value
            for name, value in _facts(turns[ending], said[ending], transcribed).items()
        }
        facts |= {"turns_before": inside.start, "caller_ends": turns[inside[-1]].speaker == "caller"}
        fixed = (
            (name, name, log1p(facts[name]) if name in _LOGGED else facts[name])
            for name in _COLUMNS
            if name in facts
        )
        return as_terms((*fixed, *(state_terms(states) if states else ())))

    return WithoutMedia(spans, describe)


FEATURE_SET = FeatureSet(
    version=1,
    needs=("turns",),
    also_reads=("words", "log"),
    columns=_COLUMNS,
    groups=tuple(group for group, columns in _GROUPS.items() for _ in columns),
    start=_start,
    vocabulary=VocabularySettings(),
)
