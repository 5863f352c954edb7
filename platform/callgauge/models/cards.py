"""Writes a model's card from the run that chose it."""

from collections import Counter
from collections.abc import Iterator, Mapping

from callgauge.conversations.speakers import label_digest
from callgauge.models.choosing import Choice
from callgauge.models.study_rows import is_mixed
from callgauge.plain import plain
from callgauge.results.metrics import WITH_INTERVALS
from callgauge.results.verdicts import VERDICT_FIELDS
from callgauge.study.calls import Call
from callgauge_workers.features import FEATURE_SETS
from callgauge_workers.models.card import Card
from callgauge_workers.models.inputs import Inputs
from callgauge_workers.notes import Note, NoteKind
from callgauge_workers.spans import SAMPLE_RATE
from callgauge_workers.speech.roles import habitual

_SCORE = (
    "n",
    "callers",
    "recalls",
    "group_by",
    "folds",
    "picked_afterwards",
    *WITH_INTERVALS,
    *VERDICT_FIELDS,
)


def card_of(choice: Choice, inputs: Inputs, calls: list[Call], speakers: Mapping[str, str]) -> Card:
    """``calls`` are those that the model learns from, and ``speakers`` is their study's setting."""
    target, result, found = choice.cell.target, choice.result, choice.found
    score = {key: result[key] for key in _SCORE}
    pooled = found.pooled_calls[found.pooled_calls["cell"] == result["cell"]].to_dict("records")
    score["pooled_calls"] = {key: pooled[0][key] for key in _SCORE if key in pooled[0]} if pooled else None
    heard = [(call, audio) for call in calls if (audio := call.recording("audio"))]
    channels = {call.channel for call, audio in heard if audio.channels > 1}
    detected = [call for call, audio in heard if audio.channels > 1 and call.caller_channel is None]
    heard = heard if inputs.sets_of("audio") else []
    voices = {call.voices for call in calls}
    attributes: set[str] = set()
    if any("attributes" in FEATURE_SETS[name].reads for name in inputs.sets):
        attributes = {name for call in calls for name, _ in call.attributes}
        attributes |= {name for call in calls for turn in call.turns for name, _ in turn.attributes}
    return Card(
        target.rubric,
        target.role,
        target.level,
        list(target.classes.values()),
        result["features"],
        result["learner"],
        plain(score),
        list(_caveats(choice)),
        caller_channel=channels.pop() if len(channels) == 1 else None,
        attributes=sorted(attributes),
        sample_rates=sorted({min(audio.sample_rate, SAMPLE_RATE) for _, audio in heard}),
        dropped=target.dropped,
        settings=plain(found.spec),
        heard_mixes=any(is_mixed(call) for call, _ in heard),
        finds_channel=2 * (openers := _openers(detected))["system"] > openers.total(),
        caller_opens=habitual(_openers(calls)) == "caller",
        voices=voices.pop() if len(voices) == 1 else None,
        speakers={label_digest(label): party for label, party in speakers.items()},
    )


def _openers(calls: list[Call]) -> Counter[str]:
    """Of the calls in which both parties speak."""
    return Counter(call.turns[0].speaker for call in calls if len({turn.speaker for turn in call.turns}) > 1)


def _caveats(choice: Choice) -> Iterator[Note]:
    target, result, results = choice.cell.target, choice.result, choice.found.results
    for note in choice.found.caveats:
        if note.is_about(target.name):
            yield Note(note.kind, plain(note.facts))
    if target.dropped:
        yield Note(NoteKind.NEVER_ANSWERS, {"labels": target.dropped})
    if isinstance(result["stream_weights"], dict):
        yield Note(NoteKind.WEIGHTS, {"weights": plain(result["stream_weights"])})
    if result["picked_afterwards"]:
        yield Note(
            NoteKind.PICKED_AFTERWARDS, {"cells": results["cell"][results["level"] == target.level].nunique()}
        )
