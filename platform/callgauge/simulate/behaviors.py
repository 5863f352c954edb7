"""A study shaped like the Bag-of-Behaviors one: questions, and what callers do before they answer."""

from dataclasses import dataclass

import numpy as np

from callgauge.simulate.script import Call, Caller, Gesture, Rows, Script, Turn, Utterance, apportion
from callgauge.simulate.speech import Manner

_CALLERS = 16
_EXCHANGES_PER_CALL = 4
_RATERS = 5
_LABELS = "ABC"
_LABEL_COUNTS = [59, 195, 538]
# How often a rater says A, B and C of an exchange in each state.
_CONFUSIONS = ((0.55, 0.33, 0.12), (0.22, 0.56, 0.22), (0.07, 0.2, 0.73))
_QUESTIONS = (
    ("please say the number you were given", "four one seven two"),
    ("what is the longest river in africa", "the nile"),
    ("how many days are there in a leap year", "three hundred and sixty six"),
    ("which planet is nearest to the sun", "mercury"),
    ("please state your access category", "the second one"),
    ("what is twelve times eleven", "a hundred and thirty two"),
)
# How a caller in states A, B and C answers.
_ANSWERS = ("i am not sure what you mean maybe {}", "let me think it is {}", "{}")


@dataclass(frozen=True)
class _Event:
    """Something a waiting caller does, with how likely it is at each chance in states A, B and C."""

    chances: tuple[float, float, float]
    sound: Manner | None = None
    pose: dict[str, float] | None = None


_EVENTS = {
    "fillers": _Event((0.12, 0.45, 0.05), Manner(-27, pitch_range=0.2, pitch_rise=-1, articulated=False)),
    "murmurs": _Event((0.4, 0.1, 0.02), Manner(-35, pitch_rise=6, cutoff_hz=400, articulated=False)),
    "looks_away": _Event((0.12, 0.65, 0.05), pose={"gaze_right": 0.9, "gaze_up": 0.8}),
    "head_tilts": _Event((0.45, 0.12, 0.02), pose={"tilt": 0.8, "brows_up": 1}),
    "frowns": _Event((0.15, 0.4, 0.02), pose={"brows_up": -0.8, "smile": -0.7}),
}
# Annotation is coarse: these are the chances that an event is noted when it happens, and when it does not.
_NOTED, _IMAGINED = 0.5, 0.12

_SETTINGS = f"""attributes = [{", ".join(f'"{name}"' for name in _EVENTS)}]

[rubrics.state]
labels = ["A", "B", "C"]
question = "Is the caller unsure what to say (A), thinking of the answer (B), or untroubled (C)?\""""


def behaviors_script(count: int, rng: np.random.Generator, *, signal: bool, full_length: bool) -> Script:
    callers = [Caller.draw(rng) for _ in range(_CALLERS)]
    habits = rng.lognormal(0, 0.25, (_CALLERS, len(_EVENTS)))
    shown = apportion(count * _EXCHANGES_PER_CALL, _LABEL_COUNTS, rng).reshape(count, -1)
    unrelated = rng.permutation(shown.ravel()).reshape(count, -1)
    calls = [Call(f"call-{number + 1:04}", callers[number % _CALLERS]) for number in range(count)]
    for number, call in enumerate(calls):
        call.columns = {"task": "questions and answers"}
        call.noise_db = rng.normal(-58, 2)
        for state in shown[number]:
            _add_exchange(call, state, habits[number % _CALLERS], full_length, rng)

    ratings: Rows = [
        {
            "call_id": call.name,
            "rater_id": f"evaluator-{rater + 1}",
            "role": "expert",
            "rubric": "state",
            "value": _LABELS[vote],
            "turn": 2 * exchange + 1,
        }
        for call, states in zip(calls, shown if signal else unrelated, strict=True)
        for exchange, state in enumerate(states)
        for rater, vote in enumerate(_votes(state, rng))
    ]
    return Script(calls, _SETTINGS, {"ratings.csv": ratings})


def _add_exchange(
    call: Call, state: int, habits: np.ndarray, full_length: bool, rng: np.random.Generator
) -> None:
    pace = 1 if full_length else 0.4
    question, answer = _QUESTIONS[rng.integers(len(_QUESTIONS))]
    prompt = call.add_turn("system", pace, 2 * pace, transcript=question)
    wait = pace * (rng.lognormal(0, 0.4) if _LABELS[state] == "C" else rng.gamma(16, 0.5))
    _fill_wait(
        call, prompt, wait, np.array([event.chances[state] for event in _EVENTS.values()]) * habits, rng
    )
    reply = call.add_turn("caller", wait, rng.uniform(0.6, 1.2), transcript=_ANSWERS[state].format(answer))
    call.utterances.append(Utterance(reply.start, reply.end, Manner()))


def _fill_wait(call: Call, prompt: Turn, wait: float, chances: np.ndarray, rng: np.random.Generator) -> None:
    """Give each event a chance about once a second, and note on the prompt's row which were seen."""
    prompt.columns.update(dict.fromkeys(_EVENTS, 0))
    slots = round(wait)
    for slot in range(slots):
        start, seconds = prompt.end + wait * slot / slots, wait / slots
        voice_free = True
        for (name, event), chance in zip(_EVENTS.items(), chances, strict=True):
            happens = rng.random() < chance and (voice_free or not event.sound)
            prompt.columns[name] += int(rng.random() < (_NOTED if happens else _IMAGINED))
            if not happens:
                continue
            if event.sound:
                onset = start + seconds * rng.uniform(0.05, 0.3)
                call.utterances.append(
                    Utterance(onset, onset + seconds * rng.uniform(0.35, 0.65), event.sound)
                )
                voice_free = False
            if event.pose:
                call.gestures.append(Gesture(start, start + seconds, **event.pose))


def _votes(state: int, rng: np.random.Generator) -> np.ndarray:
    """Drawn until the state has the most votes, so that the labels have the paper's proportions."""
    while True:
        votes = rng.choice(len(_LABELS), _RATERS, p=_CONFUSIONS[state])
        if (votes == state).sum() > _RATERS / 2:
            return votes
