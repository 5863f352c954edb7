"""What `init` guesses."""

import pandas as pd
import pytest

from callgauge.ingest import draft_study
from callgauge.ingest.drafting.scales import guess_rubric
from study_folders import write_table


@pytest.mark.parametrize(
    ("usual", "rare", "scale"),
    [
        (range(1, 7), 7, [1, 7]),
        (range(2, 10), 10, [1, 10]),
        (range(1, 5), 5, [1, 5]),
        (range(1, 6), 6, [1, 5]),
    ],
)
def test_a_rarely_given_top_point_is_on_the_scale(usual, rare, scale):
    assert guess_rubric(pd.Series([*map(str, usual)] * 20 + [str(rare)])) == {"scale": scale}


def test_a_forms_question_for_the_prolific_id_names_the_rater(tmp_path):
    rows = [{"Your Prolific ID": f"p{n}", "Call code": f"call-{n}", "Overall": n % 5 + 1} for n in range(9)]
    write_table(tmp_path / "responses.csv", rows)
    assert draft_study(tmp_path).settings["batches"][0]["rater"] == "Your Prolific ID"


def test_an_older_prolific_export_is_joined(tmp_path):
    write_table(tmp_path / "survey.csv", [{"PROLIFIC_PID": "p1", "call_id": "c1", "Q1": 4}])
    row = {"session_id": "s", "participant_id": "p1", "status": "REJECTED", "started_datetime": "2020-01-01"}
    write_table(tmp_path / "export.csv", [row])
    assert draft_study(tmp_path).settings["batches"][0]["participants"] == "export.csv"


def test_a_gold_clip_may_be_a_point_off_and_a_trap_may_not(tmp_path):
    given = {"Input.gold": "g.wav", "Input.gold_ans": 5, "Input.trap": "t.wav", "Input.trap_ans": 2}
    answers = {"Answer.url1": "g.wav", "Answer.q1": 5, "Answer.url2": "t.wav", "Answer.q2": 1}
    write_table(tmp_path / "Batch_1.csv", [{"AssignmentId": "A", "WorkerId": "W", **given, **answers}])
    checks = draft_study(tmp_path).settings["batches"][0]["checks"]
    assert {check["call"]: check["tolerance"] for check in checks} == {"Input.gold": 1, "Input.trap": 0}
