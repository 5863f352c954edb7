import pytest
from hypothesis import given
from hypothesis import strategies as st

from callgauge_workers.spans import Turn
from callgauge_workers.text.tokens import words_of
from callgauge_workers.text.wording import wording_facts, wordings


def caller(text, heard=None):
    return Turn("caller", transcript=text, heard=heard)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("I\u2019d like [noise] TWO pizzas!", ("i'd", "like", "two", "pizzas")),
        ("Größe: groß", ("grösse", "gross")),
        ("予約をしたい ok", ("予", "約", "を", "し", "た", "い", "ok")),
        ("नमस्ते दुनिया", ("नमस्ते", "दुनिया")),
        ("unintelligible", ()),
        ("the noise is bad", ("the", "noise", "is", "bad")),
    ],
)
def test_words_are_found_in_any_script(text, words):
    assert words_of(text) == words


@given(st.text(max_size=60))
def test_any_text_has_words_without_spaces(text):
    assert all(word and " " not in word for word in words_of(text))


def test_repeats_and_rephrasings_are_counted_for_each_side_and_saying_yes_twice_is_neither():
    ask = Turn("system", transcript="What kind of food?")
    said = [
        "cheap Thai food",
        "Cheap, Thai food.",
        "I want cheap Thai food",
        "yes",
        "yes",
        "the address please",
    ]
    found = wording_facts(wordings([turn for text in said for turn in (ask, caller(text))]))
    assert (found["caller_repeats"], found["caller_rephrasings"]) == (1, 1)
    assert (found["system_repeats"], found["system_rephrasings"]) == (5, 0)


def test_word_errors_match_a_count_on_paper_and_leave_out_turns_with_nothing_heard():
    turns = [
        caller("a cheap thai place", "cheap time place now"),
        caller("Thank you.", "thank you"),
        caller("bye"),
    ]
    found = wording_facts(wordings(turns))
    assert (found["misheard_turns"], found["misheard_share"], found["word_error_rate"]) == (1, 0.5, 3 / 6)
    assert "word_error_rate" not in wording_facts(wordings(turns[2:]))
