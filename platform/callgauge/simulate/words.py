"""What is said in a synthetic call, and what the system's recogniser makes of it."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from callgauge.simulate.ets_ratings import Qualities
from callgauge.simulate.script import Call, Turn, Utterance

NOT_UNDERSTOOD = "not_understood"
"""The dialog state of a system turn that asks again."""

_ASKING_AGAIN = ("sorry could you say that again", "i did not catch that", "sorry please repeat that")
_REPHRASINGS = ("i said {}", "no {}", "once more {}", "{} please")
_COMPLAINTS = ("you are not listening", "this is so frustrating", "that was hard work", "this is useless")
_THANKS = ("thank you so much", "that was easy", "great thanks", "lovely talking to you")
_IMPATIENCE = ("hello are you there", "finally", "that took a while")
_BACKCHANNELS = ("uh huh", "mhm", "okay", "right")
_MISHEARD = ("the", "for", "two", "an", "eight", "way", "then", "no", "of", "sea")
_BACKCHANNEL_SECONDS = 0.35


def add_words(call: Call, quality: Qualities, rng: np.random.Generator) -> None:
    """Turn a call's fixed lines into what such a call would hold. Its turns alternate, from the system's."""

    def happens(log_odds: float) -> bool:
        return rng.logistic() < log_odds

    prompts, answers = call.turns[::2], call.turns[1::2]
    for (prompt, following), answer in zip(pairwise(prompts), answers, strict=True):
        said = answer.columns["transcript"]
        if _asks_again(prompt):
            prompt.columns["transcript"] = str(rng.choice(_ASKING_AGAIN))
            said = said if happens(0) else rng.choice(_REPHRASINGS).format(said)
        elif happens(-3.5 - 1.5 * quality["latency"]):
            said = f"{rng.choice(_IMPATIENCE)} {said}"
        # Callers speak their mind most as the call ends.
        frankness = -1.5 if answer is answers[-1] else -4
        if happens(frankness + 2 * abs(quality["experience"])):
            said = f"{said} {rng.choice(_THANKS if quality['experience'] > 0 else _COMPLAINTS)}"
        is_misheard = _asks_again(following) or happens(-1.5 - 1.5 * quality["understanding"])
        answer.columns.update(transcript=said, heard=_misheard(said, rng) if is_misheard else said)
        if happens(-3.5 + quality["engagement"]):
            _add_backchannel(call, prompt, answer, str(rng.choice(_BACKCHANNELS)))
    call.turns.sort(key=lambda turn: turn.start)


def _asks_again(prompt: Turn) -> bool:
    return prompt.columns["dialog_state"] == NOT_UNDERSTOOD


def _misheard(said: str, rng: np.random.Generator) -> str:
    """With about a third of the words replaced, and at least one."""
    words = said.split()
    for at in rng.choice(len(words), max(rng.binomial(len(words), 1 / 3), 1), replace=False):
        words[at] = str(rng.choice([word for word in _MISHEARD if word != words[at]]))
    return " ".join(words)


def _add_backchannel(call: Call, prompt: Turn, answer: Turn, said: str) -> None:
    start = round((prompt.start + prompt.end - _BACKCHANNEL_SECONDS) / 2, 2)
    end = round(start + _BACKCHANNEL_SECONDS, 2)
    call.turns.append(Turn("caller", start, end, answer.columns | {"transcript": said, "heard": said}))
    call.utterances.append(Utterance(start, end, replace(call.utterances[0].manner, pause_share=0)))
