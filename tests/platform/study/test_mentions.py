import pytest
from hypothesis import given
from hypothesis import strategies as st

from callgauge.privacy.pseudonyms import Pseudonyms
from callgauge.study.mentions import Mentions, is_distinctive

KNOWN = {"w0044": "<w>", "evaluator-10": "<10>", "evaluator-100": "<100>", "a1b2c3d4e5f6g7": "<a>"}
MENTIONS = Mentions(map(len, KNOWN), KNOWN.get)


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("audio/W0044_take2.wav", "audio/<w>_take2.wav"),
        ("W00441 and XW0044", "W00441 and XW0044"),
        ("recA1B2C3D4E5F6G7take", "rec<a>take"),
        ("evaluator-100, evaluator-10", "<100>, <10>"),
        ({"w0044": ["W0044", 3, None]}, {"<w>": ["<w>", 3, None]}),
    ],
)
def test_ids_are_replaced_where_they_cannot_be_something_else(value, expected):
    assert MENTIONS.replace(value) == expected


@given(st.lists(st.text(" \nßİ_/.-xyz"), min_size=1))
def test_a_long_id_is_found_in_any_surroundings_which_stay_as_they_were(pieces):
    assert MENTIONS.replace("A1b2C3d4E5f6G7".join(pieces)) == "<a>".join(pieces)


def test_numbers_and_very_short_words_are_not_searched_for():
    assert not any(map(is_distinctive, ["7", "0036", "Al", "the"]))
    assert all(map(is_distinctive, ["e1", "corpus", "204817"]))


def test_a_short_id_is_replaced_only_in_its_own_callers_names():
    pseudonyms = Pseudonyms(b"key", ["0036", "7"])
    assert pseudonyms.in_name("000360013", "0036") == f"0{pseudonyms.of('0036')}0013"
    assert pseudonyms.in_name("000360013", "0099") == "000360013"
    assert pseudonyms.in_name("call-7", "7") == "call-7"
