"""The names that stand for several feature sets: ``auto``, ``auto-best`` and ``text``."""

from callgauge.runs.inventory import Inventory

AUTOMATIC = ("auto", "auto-best")
_TEXT = "text"
COMBINATIONS = (*AUTOMATIC, _TEXT)


def sets_of_text(name: str) -> list[str] | None:
    """The sets that ``text`` or ``text(ENCODER)`` stands for, or None for any other name."""
    plain, bracket, encoder = name.partition("(")
    return ["ngrams", f"sentences{bracket}{encoder}"] if plain == _TEXT else None


def sets_meant(name: str, inventory: Inventory, level: str) -> list[str] | None:
    """The sets that a combination stands for in this study, or None if ``name`` is no combination."""
    if of_text := sets_of_text(name):
        return of_text
    if name not in AUTOMATIC:
        return None
    best = name == "auto-best"
    is_dialog = inventory.speakers == {"caller", "system"}
    has_turns_with_words = "words" in inventory.inputs and bool(
        inventory.speakers or not inventory.has_transcripts
    )
    wanted = {
        "emobase2010": True,
        "embedding-best" if best else "embedding-fast": True,
        "intelligibility": inventory.has_callers_words,
        "proficiency-fast": best and "words" in inventory.inputs,
        "timing": is_dialog and (inventory.has_turn_times or "sound" in inventory.inputs),
        "appearance": True,
        "attributes": True,
        "dialog": is_dialog or has_turns_with_words,
        "ngrams": True,
        "sentences": True,
        # During the caller's turn there is little of the system to hear.
        "emobase2010@system": level != "turn",
        "embedding@system": level != "turn" and best,
    }
    return [each for each, applies in wanted.items() if applies and not inventory.lacks(each)]
