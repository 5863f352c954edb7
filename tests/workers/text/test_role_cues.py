import pytest

from callgauge_workers.text.role_cues import system_among, system_score


@pytest.mark.parametrize(
    ("caller", "system"),
    [
        ("Hello? Is anyone there?", "Yes, hi. How may I help?"),
        ("I lost my debit card.", "What is your full name?"),
        ("Hello?", "I'm calling from the clinic. I'd like to confirm your appointment. Is that all right?"),
        ("Ich möchte einen Tisch.", "Guten Tag, wie kann ich Ihnen helfen?"),
        ("Allô ?", "Bonjour, comment puis-je vous aider ?"),
        ("¿Sí?", "Gracias por llamar."),
        ("もしもし", "お電話ありがとうございます。"),
    ],
)
def test_the_agent_is_known_by_its_words_whoever_opens(caller, system):
    assert system_among([system_score([caller]), system_score([system])]) == 1


@pytest.mark.parametrize(
    "pair", [("Do you like films? Which?", "Old ones."), ("", ""), ("Can I help you?", "How can I help you?")]
)
def test_small_talk_tells_nothing(pair):
    assert system_among([system_score([text]) for text in pair]) is None
