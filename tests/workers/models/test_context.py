import pytest

from callgauge_workers.extractors.contract import CallContext, Unusable
from callgauge_workers.models.context import as_in_training, usual_readings
from callgauge_workers.spans import Turn

BARE = CallContext()
READ_ALOUD = CallContext((), "hello")
MONOLOGUE = CallContext((Turn("caller", 1, 2),))
DIALOG = CallContext((Turn("system", 0, 1), Turn("caller", 1, 2)))
TRANSCRIBED = CallContext((Turn("system", 0, 1, "hi"), Turn("caller", 1, 2, "hello")))


@pytest.mark.parametrize(
    ("name", "level", "trained", "given", "used"),
    [
        ("timing", "call", TRANSCRIBED, DIALOG, DIALOG),
        ("timing", "call", DIALOG, MONOLOGUE, None),
        ("timing", "turn", MONOLOGUE, DIALOG, MONOLOGUE),
        ("embedding", "call", DIALOG, MONOLOGUE, None),
        ("embedding", "call", BARE, DIALOG, BARE),
        ("embedding", "call", CallContext(MONOLOGUE.turns, "hello"), MONOLOGUE, BARE),
        ("embedding", "turn", TRANSCRIBED, BARE, BARE),
        ("proficiency-fast", "call", READ_ALOUD, BARE, None),
        ("intelligibility", "call", READ_ALOUD, CallContext(TRANSCRIBED.turns[1:]), READ_ALOUD),
        ("intelligibility", "call", READ_ALOUD, TRANSCRIBED, None),
        ("proficiency-fast", "call", BARE, READ_ALOUD, BARE),
        ("proficiency-fast", "turn", TRANSCRIBED, DIALOG, None),
        ("proficiency-fast", "turn", DIALOG, TRANSCRIBED, DIALOG),
    ],
)
def test_a_set_gets_what_it_had_in_training_or_nothing(name, level, trained, given, used):
    found = as_in_training(name, given, level, usual_readings(name, [trained], level))
    assert isinstance(found, Unusable) if used is None else found == used


def test_what_hardly_any_training_call_had_is_not_usual():
    usual = usual_readings("timing", [DIALOG] * 30 + [MONOLOGUE], "call")
    assert "trained with both speakers' turns" in as_in_training("timing", MONOLOGUE, "call", usual).reason
