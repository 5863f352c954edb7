"""A study shaped like the ETS one: who calls when, how well each call goes, and how that shows."""

from datetime import UTC, datetime, timedelta

import numpy as np
from scipy.special import gammaincinv

from callgauge.simulate.ets_ratings import SETTINGS, Qualities, RatedCall, rating_tables
from callgauge.simulate.ets_tasks import TASKS, State, Task
from callgauge.simulate.script import Call, Caller, Gesture, Script, Utterance, apportion
from callgauge.simulate.speech import Manner
from callgauge.simulate.words import NOT_UNDERSTOOD, add_words

_CALLS_PER_CALLER = 3.5
_BATCHES = 3
# The clocks change during these weeks, so the batch files mix PST and PDT as real ones do.
_FIRST_DAY = datetime(2016, 2, 29, 16, tzinfo=UTC)
# In standard deviations: how much faster and better at understanding the second version is.
_VERSION_GAIN = 1.2
_TASK_EASE = {"food offer": 0.3, "job interview": 0.0, "pizza service": -0.4, "meeting request": 0.1}


def ets_script(
    count: int,
    rng: np.random.Generator,
    *,
    signal: bool,
    full_length: bool,
    version_gain: float = _VERSION_GAIN,
) -> Script:
    callers = [Caller.draw(rng) for _ in range(int(np.ceil(count / _CALLS_PER_CALLER)))]
    # Everyone calls once, and some come back far more often than others.
    returning = rng.choice(len(callers), count - len(callers), p=rng.dirichlet(np.full(len(callers), 2)))
    who = rng.permutation(np.concatenate([np.arange(len(callers)), returning]))
    traits, unrelated_traits = rng.standard_normal((2, len(callers), 3))
    tasks = apportion(count, [task.calls for task in TASKS], rng)
    moments = np.sort(rng.uniform(0, _BATCHES, count))

    rated, (of_words, of_lengths) = [], rng.spawn(2)
    # Evenly spread quantiles, since a few hundred free draws would miss the published deviations.
    lengths = np.empty(count)
    for own in (np.flatnonzero(tasks == each) for each in range(len(TASKS))):
        lengths[own] = (of_lengths.permutation(len(own)) + 0.5) / len(own)
    for number, (person, moment) in enumerate(zip(who, moments, strict=True)):
        task, batch, improved = TASKS[tasks[number]], int(moment), moment > _BATCHES / 2
        started = _FIRST_DAY + timedelta(weeks=2 * batch, seconds=round(moment % 1 * 5 * 86_400))
        call = Call(f"call-{number + 1:04}", callers[person])
        call.columns = {
            "task": task.name,
            "system_version": "v2" if improved else "v1",
            "started_at": started.isoformat(),
        }
        shown = _qualities(traits[person], version_gain * (improved - 0.5), _TASK_EASE[task.name], rng)
        unrelated = _qualities(unrelated_traits[person], 0, 0, rng)
        _act_out(call, task, shown, lengths[number] if full_length else None, rng)
        add_words(call, shown, of_words)
        rated.append(RatedCall(call, batch, started, shown if signal else unrelated))
    return Script([each.call for each in rated], SETTINGS, rating_tables(rated, rng))


def _qualities(traits: np.ndarray, version: float, ease: float, rng: np.random.Generator) -> Qualities:
    """How good a call truly is by each rubric, as roughly standard normal values."""
    keenness, microphone, camera = traits
    luck = iter(rng.standard_normal(9))
    latency = 0.95 * next(luck) + version
    understanding = 0.9 * next(luck) + version + ease
    performance = 0.6 * understanding + 0.4 * latency + 0.55 * next(luck)
    engagement = 0.5 * keenness + 0.3 * performance + 0.8 * next(luck)
    qualities = {
        "experience": 0.55 * performance + 0.4 * engagement + 0.6 * next(luck),
        "engagement": engagement,
        "intelligibility": 0.3 * performance + 0.95 * next(luck),
        "audio_quality": 0.6 * microphone + 0.8 * next(luck),
        "video_quality": 0.6 * camera + 0.8 * next(luck),
        "latency": latency,
        "cooperation": 0.6 * engagement + 0.8 * next(luck),
        "system_performance": performance,
        "understanding": understanding,
    }
    return {rubric: float(np.clip(value, -2.5, 2.5)) for rubric, value in qualities.items()}


def _act_out(
    call: Call, task: Task, quality: Qualities, length: float | None, rng: np.random.Generator
) -> None:
    """``length`` is the call's quantile among its task's handling times, or None for a short call."""
    full_length = length is not None
    call.noise_db = -54 - 7 * quality["audio_quality"]
    call.caller_dropouts = max(-0.05 * quality["audio_quality"], 0)
    call.system_dropouts = max(0.04 - 0.06 * quality["intelligibility"], 0)
    call.picture_faults = float(np.clip(0.4 - 0.25 * quality["video_quality"], 0, 1))

    states = _states_visited(task, quality["understanding"], rng)
    pace = 1 if full_length else 0.4
    delays = pace * rng.lognormal(0.2 - 0.5 * quality["latency"], 0.15, len(states) + 1)
    hesitations = pace * rng.lognormal(-0.4 - 0.4 * quality["cooperation"], 0.2, len(states))
    answers = 0.4 + rng.gamma(6, (task.turn_seconds / (1 if full_length else 5) - 0.4) / 6, len(states))
    prompt = 0.5
    if length is not None:
        # The prompts take up the rest of the task's handling time, and give it its spread.
        rest = max(task.handling_mean - delays.sum() - hesitations.sum() - len(states) * task.turn_seconds, 1)
        shape = (rest / task.handling_deviation) ** 2
        prompt = max(gammaincinv(shape, length) * rest / shape / len(delays), prompt)

    manner = _manner(quality)
    for index, state in enumerate(states):
        columns = {"dialog_state": state.name, "needs_understanding": state.needs_understanding}
        again = {"dialog_state": NOT_UNDERSTOOD} if index and state == states[index - 1] else {}
        call.add_turn("system", delays[index], prompt, transcript=state.prompt, heard=None, **columns | again)
        turn = call.add_turn("caller", hesitations[index], answers[index], transcript=state.answer, **columns)
        call.utterances.append(Utterance(turn.start, turn.end, manner))
    call.add_turn("system", delays[-1], prompt, transcript="thank you goodbye", dialog_state="goodbye")
    call.gestures.append(Gesture(0, call.seconds, smile=quality["experience"] / 2.5))


def _states_visited(task: Task, understanding: float, rng: np.random.Generator) -> list[State]:
    visited = []
    for state in task.states:
        visited.append(state)
        if state.needs_understanding and rng.random() < 0.1 - 0.2 * understanding:
            visited.append(state)
    return visited


def _manner(quality: Qualities) -> Manner:
    return Manner(
        level_db=-26 + 3 * quality["engagement"],
        pitch_range=1.8 * np.exp(0.35 * quality["engagement"]),
        pitch_shift=1.2 * quality["experience"],
        breathiness=0.08 * np.exp(-0.7 * quality["experience"]),
        syllables_per_second=4.6 * np.exp(0.18 * quality["understanding"]),
        pitch_rise=-1 - 2 * quality["intelligibility"],
        pause_share=max(0.12 - 0.1 * quality["cooperation"], 0),
        cutoff_hz=4500 * np.exp(0.5 * quality["audio_quality"]),
    )
