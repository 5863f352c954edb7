"""The sets that read a call's turns and words."""

from dataclasses import replace

import numpy as np
import pytest

from callgauge_workers.errors import CallgaugeError
from callgauge_workers.extraction import extract
from callgauge_workers.extractors.contract import CallContext, Unusable
from callgauge_workers.extractors.terms import key_of
from callgauge_workers.features import FEATURE_SETS
from callgauge_workers.learning.streams import parse_streams
from callgauge_workers.levels import spans_of
from callgauge_workers.pretrained import locate
from callgauge_workers.spans import Span, Turn
from callgauge_workers.text.sentence_encoder import DEFAULT_MODEL, Encoder
from spoken import need_models

TURNS = (
    Turn("system", transcript="What food?", dialog_state="ask"),
    Turn("caller", transcript="thai food", heard="time food"),
    Turn("system", transcript="What food?", dialog_state="ask"),
    Turn("caller", transcript="thai food", heard="thai food"),
    Turn("system", dialog_state="offer"),
)


def outcomes(name, turns, spans=(Span(),)):  # noqa: B008
    return extract(None, {name: spans}, CallContext(tuple(turns)))[name]


def by_name(terms):
    values = dict(zip(terms["key"].tolist(), terms["value"].tolist(), strict=True))
    return lambda name: values.get(key_of(name))


def test_dialog_matches_a_count_on_paper():
    value = by_name(*outcomes("dialog", TURNS))
    expected = {
        **{"system_turns": np.log1p(3), "caller_words": np.log1p(4), "caller_repeats": np.log1p(1)},
        **{
            "misheard_share": 1 / 2,
            "word_error_rate": 1 / 4,
            "system_wordless_share": 1 / 3,
            "caller_ends": 0,
        },
        **{"state_share=ask": 2 / 3, "state_last=offer": 1, "longest_state_run": np.log1p(2)},
    }
    assert {name: value(name) for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize("name", ["dialog", "ngrams", "sentences"])
def test_a_turn_is_read_with_the_turns_before_it_and_not_with_those_after(name):
    need_models(*FEATURE_SETS[name].models)
    other = Turn("system", transcript="Goodbye, and thank you")

    def fourth(turns):
        return outcomes(name, turns, [Span(turn=4)])[0].tobytes()

    assert fourth(TURNS) == fourth((*TURNS[:4], other))
    assert fourth(TURNS) != fourth((*TURNS[:2], other, *TURNS[3:]))


@pytest.mark.parametrize("name", ["timing", "dialog", "ngrams", "attributes"])
@pytest.mark.parametrize(
    "turns",
    [
        [Turn("caller"), Turn("system")],
        [Turn("caller", 1, 1, " "), Turn("caller", 1, 2, "[noise]")],
        [Turn("system", 0, 1, "Hello?"), Turn("system", 5, None, "Hello?")],
        [Turn(("caller", "system")[at % 2], at, at + 0.5, f"turn {at % 50}") for at in range(10_000)],
    ],
    ids=["empty", "noise", "one-sided", "10,000 turns"],
)
def test_odd_calls_give_a_value_or_a_reason(name, turns):
    spans = [Span(), *spans_of(turns, "turn")[-500:], *spans_of(turns, "exchange")[-500:]]
    for outcome in outcomes(name, turns, spans):
        if isinstance(outcome, Unusable):
            assert outcome.reason
        else:
            assert not np.isinf(outcome["value"] if outcome.dtype.names else outcome).any()


def test_a_set_is_shown_only_what_it_reads():
    reworded = [turn._replace(heard="other words", dialog_state="other") for turn in TURNS]
    context = CallContext(TURNS, attributes=(("age", 30),))
    assert context.only(["words"]) == replace(context, turns=tuple(reworded), attributes=()).only(["words"])
    assert context.only(["sound"]) == CallContext()


def test_the_encoder_gives_the_similarities_that_its_makers_publish():
    """The example in the quickstart of Sentence Transformers, which uses the unquantised weights."""
    need_models(DEFAULT_MODEL)
    texts = ["The weather is lovely today.", "It's so sunny outside!", "He drove to the stadium."]
    vectors = Encoder()(texts).astype(float)
    assert (vectors @ vectors.T)[np.triu_indices(3, 1)] == pytest.approx([0.666, 0.105, 0.141], abs=0.03)


def test_another_encoder_is_taken_from_a_folder_whatever_its_path_holds(tmp_path):
    need_models(DEFAULT_MODEL)
    folder = tmp_path / "a+b:c"
    folder.symlink_to(locate(DEFAULT_MODEL))
    _, (name,) = (stream.sets for stream in parse_streams(f"dialog+sentences({folder})"))
    np.testing.assert_array_equal(outcomes(name, TURNS), outcomes("sentences", TURNS))
    with pytest.raises(CallgaugeError, match="holds no sentence encoder"):
        FEATURE_SETS[f"sentences({tmp_path})"]


def test_only_a_set_that_hears_takes_the_systems_side():
    with pytest.raises(CallgaugeError, match="only a set that hears"):
        FEATURE_SETS["dialog@system"]
