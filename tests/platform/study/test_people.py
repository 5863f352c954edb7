import pandas as pd
import pytest

from callgauge.study.people import identify, is_id_column


def people(named, rated, **options):
    """Each is text such as ``c1:P1 c2:P1``. A rater whose work was rejected ends in ``!``."""
    named, rated = (
        pd.DataFrame([pair.split(":") for pair in text.split()], columns=["call", "id"], dtype="str")
        for text in (named, rated)
    )
    counts = ~rated["id"].str.endswith("!")
    return identify(named, rated.assign(id=rated["id"].str.rstrip("!"), counts=counts), **options)


@pytest.mark.parametrize(
    ("named", "rated", "callers"),
    [
        ("", "", ""),
        ("", "c1:W1 c2:w1 c3:W2", "W1 W1 W2"),
        ("c1:P1", "c1:W1 c2:W1", "P1 P1"),
        ("c1:P1 c2:P2", "c1:W1 c2:W1", "P1 P1"),
        ("c1:P1 c1:W1 c2:P1", "c3:w1", "P1 P1 P1"),
        ("c1:P1 c2:P2", "c1:self c2:self", "P1 P2"),
        ("c1:unknown c2:Unknown", "c1:W1 c2:W2", "W1 W2"),
        ("c1:A c2:B c3:C c4:D c5:E", "c1:lab c2:lab c3:lab c4:lab c5:lab", "A B C D E"),
        ("", "c1:thief! c1:W1 c2:W2!", "W1 W2"),
    ],
)
def test_the_ids_of_a_call_are_one_persons(named, rated, callers):
    assert people(named, rated).callers.sort_index().tolist() == callers.split()


@pytest.mark.parametrize(
    ("named", "rated", "first"),
    [
        ("c1:W1 c2:W2 c3:W1", "c1:W1 c2:W2 c3:W2", ["W1"]),
        ("c1:P1 c2:P2 c3:P1", "c1:W1 c2:W2 c3:W2", ["P1", "W1"]),
        ("c1:P1 c2:P2 c3:P1", "c1:W1 c2:W2 c3:W1 c3:W2", ["P1", "W1"]),
    ],
)
def test_a_mistyped_call_is_claimed_by_two_people_and_does_not_merge_them(named, rated, first):
    found = people(named, rated)
    assert found.ids_of("W1") == first
    assert (found.calls_of("W1"), found.calls_of("W2")) == ({"c1", "c3"}, {"c2", "c3"})


def test_a_rejected_rater_is_the_caller_unless_someone_else_is():
    found = people("c1:P1 c2:P2 c3:P2", "c1:W1! c2:W2 c3:thief!")
    assert (found.calls_of("W1"), found.calls_of("thief")) == ({"c1"}, set())


def test_a_study_may_say_that_case_tells_people_apart():
    assert people("c1:aB c2:Ab", "", exact=True).callers.tolist() == ["aB", "Ab"]


def test_columns_of_ids_are_known_by_their_names():
    assert all(map(is_id_column, ["WorkerId", "Participant id", "PROLIFIC_PID", "worker", "user_id"]))
    assert not any(map(is_id_column, ["worker_age", "subject", "agent_id", "HITId", "speaker"]))
