import numpy as np

from callgauge_workers.spans import Turn
from callgauge_workers.speech.parties import Basis, Detection, Voice
from callgauge_workers.speech.roles import Evidence, assign_roles

WOBBLE = np.random.default_rng(0)


def voice(person, start, channel=None, seconds=4.0):
    """A person's voiceprint differs a little from call to call."""
    means = np.random.default_rng(person).normal(size=19) + WOBBLE.normal(0, 0.05, 19)
    return Voice(channel, ((start, start + seconds), (start + 20, start + 24)), start, (*means, *[1.0] * 19))


def call(opener, replier, *, channels=(None, None), separation=3.0, **known):
    voices = (voice(opener, 0.0, channels[0]), voice(replier, 5.0, channels[1]))
    if channels[0] is not None:
        return Evidence(Detection(tuple(sorted(voices))), **known)
    return Evidence(Detection(voices, separation), **known)


def openers(calls, **options):
    return [(each.turns[0].speaker, each.basis) for each in assign_roles(calls, **options)]


def test_either_of_two_recurring_voices_is_the_system_whoever_opens():
    calls = [call(10 + number, number % 2) for number in range(8)]
    assert openers(calls) == [("caller", Basis.RECURRING_VOICE)] * 8


def test_a_caller_who_is_known_to_call_again_is_not_the_system():
    calls = [call(10 + number, 0, caller="ann") for number in range(4)]
    assert {speaker for speaker, _ in openers(calls)} == {"system"}


def test_where_both_voices_recur_or_neither_does_the_opener_is_only_a_guess():
    for calls in ([call(0, 1) for _ in range(4)], [call(number, 10 + number) for number in range(4)]):
        assert openers(calls) == [("system", Basis.GUESS)] * 4


def test_a_hello_before_the_greeting_is_the_callers():
    voices = (voice(0, 0.0, seconds=0.5), voice(1, 2.0))
    assert openers([Evidence(Detection(voices, 3.0))]) == [("caller", Basis.GUESS)]


def test_the_system_keeps_its_channel_in_the_odd_call_that_the_caller_opens():
    calls = [call(number, 10 + number, channels=(1, 0) if number else (0, 1)) for number in range(5)]
    assert [each.track("caller").channel for each in assign_roles(calls)] == [0] * 5


def test_given_turns_show_the_callers_channel():
    turns = [Turn("caller", 0, 4), Turn("system", 5, 9)]
    assert openers([call(0, 1, channels=(1, 0), turns=turns)]) == [("caller", Basis.TURNS)]


def test_a_call_in_which_only_the_system_speaks_has_no_callers_turns():
    calls = [*(call(0, 10 + number) for number in range(4)), Evidence(Detection((voice(0, 0.0),)))]
    assert {turn.speaker for turn in assign_roles(calls)[-1].turns} == {"system"}


def test_a_doubtful_second_voice_is_not_believed_in_a_study_of_clips():
    doubtful = [call(0, 1, separation=1.0)]
    assert openers(doubtful) == [("system", Basis.GUESS)]
    assert openers(doubtful, clips=20) == [("caller", Basis.ONE_VOICE)]


def lone(channel, **known):
    return Evidence(Detection((voice(99, 0.0, channel),)), **known)


def test_a_greeting_that_nobody_answers_is_the_systems_by_its_channel():
    calls = [call(number, 10 + number, channels=(1, 0)) for number in range(4)]
    *_, hung_up, unanswered = assign_roles([*calls, lone(1), lone(0)])
    assert (hung_up.speakers, hung_up.basis) == (("system",), Basis.USUAL_CHANNEL)
    assert (hung_up.track("caller"), hung_up.track("system")) == ((0, ()), (1, ()))
    assert unanswered.speakers == ("caller",)


def test_a_lone_voice_is_the_systems_where_the_given_turns_say_so():
    (parties,) = assign_roles([lone(0, turns=[Turn("system", 0, 4)])])
    assert (parties.speakers, parties.track("caller").channel) == (("system",), 1)


def test_a_stray_dialog_does_not_make_a_study_of_one_speaker_the_systems():
    calls = [*(lone(1) for _ in range(5)), call(0, 1, channels=(1, 0))]
    assert {each.speakers for each in assign_roles(calls)[:5]} == {("caller",)}


def test_words_or_the_order_of_given_turns_show_that_the_caller_opens():
    assert openers([call(0, 1, word_scores=(-1, 3))]) == [("caller", Basis.WORDS)]
    assert openers([call(0, 1, word_scores=(0, 1))]) == [("system", Basis.GUESS)]
    assert openers([call(0, 1)._replace(opener="caller")]) == [("caller", Basis.FIRST_TURN)]


def test_a_call_follows_the_studys_opener_only_if_that_is_a_habit():
    told = [call(number, 50 + number, word_scores=(0, 3)) for number in range(8)]
    assert openers([*told, call(20, 21)])[-1] == ("caller", Basis.USUAL_OPENER)
    assert openers([*told[1:], call(20, 21)])[-1][1] is Basis.GUESS
    assert openers([*told, call(30, 31, word_scores=(3, 0)), call(20, 21)])[-1][1] is Basis.GUESS


def test_a_few_calls_whose_words_tell_settle_the_channel_of_the_rest():
    calls = [call(n, 50 + n, channels=(0, 1), word_scores=(0, 3) if n < 3 else ()) for n in range(20)]
    assert {each.track("caller").channel for each in assign_roles(calls)} == {0}
