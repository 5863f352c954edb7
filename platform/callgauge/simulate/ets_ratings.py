"""What callers and experts say of the calls: Mechanical Turk batch files, and ratings.csv."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np

from callgauge.simulate.ets_tasks import CALLER_RUBRICS, EXPERT_RUBRICS, EXPERTS_TASK, QUESTIONS
from callgauge.simulate.script import Call, Rows, random_code

Qualities = dict[str, float]

SETTINGS = "\n".join(
    [
        "",
        *(f'[rubrics.{name}]\nscale = [1, 5]\nquestion = "{text}"\n' for name, text in QUESTIONS.items()),
        '[[batches]]\nfiles = "Batch_*.csv"\nrole = "caller"\ncall = "Answer.call_id"\n',
        "[batches.ratings]",
        *(f'{name} = "Answer.{name}"' for name in CALLER_RUBRICS),
    ]
)

# The qualities at which a rating rises by a point. Callers are kinder than experts.
_CALLER_STEPS = (-1.9, -1.15, -0.35, 0.6)
_EXPERT_STEPS = (-1.5, -0.7, 0.15, 1.05)
_EXPERTS = 6
_UNRATED_SHARE = 0.04
_CARELESS_SHARE = 0.05
_BLANK_SHARE = 0.02
_SPURIOUS_SHARE = 0.01
_SPURIOUS_VALUES = ("0", "6", "10", "55")


@dataclass(frozen=True)
class RatedCall:
    call: Call
    batch: int
    started: datetime
    qualities: Qualities
    """What the raters perceive."""


def rating_tables(calls: list[RatedCall], rng: np.random.Generator) -> dict[str, Rows]:
    unrated = set(rng.permutation(len(calls))[: round(_UNRATED_SHARE * len(calls))])
    rated = [each for number, each in enumerate(calls) if number not in unrated]
    return {**_batch_files(rated, rng), "ratings.csv": _expert_ratings(rated, rng)}


def _expert_ratings(calls: list[RatedCall], rng: np.random.Generator) -> Rows:
    leniency = rng.normal(0, 0.15, _EXPERTS)
    return [
        {
            "call_id": each.call.name,
            "rater_id": f"expert-{expert + 1}",
            "role": "expert",
            "rubric": rubric,
            "value": _point(each.qualities[rubric] + rng.normal(leniency[expert], 0.35), _EXPERT_STEPS),
        }
        for each in calls
        if each.call.columns["task"] == EXPERTS_TASK
        for expert in rng.choice(_EXPERTS, rng.choice([1, 2, 3], p=[0.35, 0.45, 0.2]), replace=False)
        for rubric in EXPERT_RUBRICS
    ]


def _batch_files(calls: list[RatedCall], rng: np.random.Generator) -> dict[str, Rows]:
    workers = list(dict.fromkeys(each.call.caller.worker_id for each in calls))
    leniency = dict(zip(workers, rng.normal(0, 0.25, len(workers)), strict=True))
    careless = set(rng.permutation(workers)[: round(_CARELESS_SHARE * len(workers))])
    hit_type = "3" + random_code(rng, 29)
    files: dict[str, Rows] = {}
    for each in calls:
        worker = each.call.caller.worker_id
        if worker in careless:
            answers = dict.fromkeys(CALLER_RUBRICS, "5")
            survey_seconds, rejected = rng.uniform(4, 12), rng.random() < 0.6
        else:
            answers = {name: _answer(each.qualities[name] + leniency[worker], rng) for name in CALLER_RUBRICS}
            survey_seconds, rejected = rng.lognormal(np.log(150), 0.3), rng.random() < 0.01
        row = _assignment(each, hit_type, round(each.call.seconds + survey_seconds), rejected, rng)
        row |= {f"Answer.{name}": answer for name, answer in answers.items()} | {"Approve": "", "Reject": ""}
        files.setdefault(f"Batch_{2_301_001 + each.batch}_batch_results.csv", []).append(row)
    return files


def _answer(quality: float, rng: np.random.Generator) -> str:
    slip = rng.random()
    if slip < _BLANK_SHARE:
        return ""
    if slip < _BLANK_SHARE + _SPURIOUS_SHARE:
        return str(rng.choice(_SPURIOUS_VALUES))
    return str(_point(quality + rng.normal(0, 0.3), _CALLER_STEPS))


def _point(quality: float, steps: tuple[float, ...]) -> int:
    return 1 + sum(quality > step for step in steps)


def _assignment(
    rated: RatedCall, hit_type: str, work_seconds: int, rejected: bool, rng: np.random.Generator
) -> dict[str, Any]:
    posted = rated.started.replace(minute=0, second=0) - timedelta(hours=1)
    submitted = rated.started + timedelta(seconds=work_seconds)
    reviewed = f"{submitted + timedelta(days=1):%Y-%m-%d %H:%M:%S} UTC"
    return {
        "HITId": "3" + random_code(rng, 29),
        "HITTypeId": hit_type,
        "Title": "Talk to an automated agent and rate the call (synthetic)",
        "Description": "Make one short call, then answer six questions about it.",
        "Keywords": "dialog, speech, survey",
        "Reward": "$1.00",
        "CreationTime": _pacific(posted),
        "MaxAssignments": 1,
        "RequesterAnnotation": f"BatchId:{2_301_001 + rated.batch};",
        "AssignmentDurationInSeconds": 3600,
        "AutoApprovalDelayInSeconds": 259_200,
        "Expiration": _pacific(posted + timedelta(weeks=1)),
        "NumberOfSimilarHITs": "",
        "LifetimeInSeconds": "",
        "AssignmentId": "3" + random_code(rng, 29),
        "WorkerId": rated.call.caller.worker_id,
        "AssignmentStatus": "Rejected" if rejected else "Approved",
        "AcceptTime": _pacific(rated.started),
        "SubmitTime": _pacific(submitted),
        "AutoApprovalTime": _pacific(submitted + timedelta(days=3)),
        "ApprovalTime": "" if rejected else reviewed,
        "RejectionTime": reviewed if rejected else "",
        "RequesterFeedback": "The survey was not filled in with care." if rejected else "",
        "WorkTimeInSeconds": work_seconds,
        "Input.task": rated.call.columns["task"],
        "Answer.call_id": rated.call.name,
    }


def _pacific(moment: datetime) -> str:
    return f"{moment.astimezone(ZoneInfo('America/Los_Angeles')):%a %b %d %H:%M:%S %Z %Y}"
