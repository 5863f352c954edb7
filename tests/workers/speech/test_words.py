import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from callgauge_workers.speech.phones import MODEL_PHONES, guess_phones
from callgauge_workers.speech.words import spoken_words


@pytest.mark.parametrize(
    ("written", "spoken"),
    [
        ("It\u2019s a CAFÉ, isn't it?", "it's a cafe isn't it"),
        ("[noise] well <unk> (laughs) twenty-one", "well twenty one"),
        ("134 or 12,000 or 0", "one hundred thirty four or twelve thousand or zero"),
        ("call 55501 or 07", "call five five five zero one or zero seven"),
    ],
)
def test_words_are_as_they_were_spoken(written, spoken):
    assert [word.text for word in spoken_words(written)] == spoken.split()


def test_clauses_open_at_punctuation_and_conjunctions():
    words = spoken_words("Yes, I left because it rained")
    assert [word.text for word in words if word.opens_clause] == ["yes", "i", "because"]


def test_repeats_and_cut_off_words_are_edits_but_repeated_digits_are_not():
    words = spoken_words("the uh the pi- pizza I want I want is two two")
    assert [word.text for word in words if word.is_edit] == ["the", "pi", "i"]


def test_an_unknown_word_borrows_from_a_known_stem():
    assert guess_phones("pizzaless", {"pizza": "P IY T S AH"}.get) == "P IY T S AH L EH S"


@given(st.text() | st.text("abqxz'-019,. []"))
def test_any_text_gives_words_that_the_aligner_can_say(text):
    for word in spoken_words(text):
        assert re.fullmatch(r"[a-z][a-z']*", word.text)
        assert set() < set(guess_phones(word.text, {}.get).split()) <= set(MODEL_PHONES)
