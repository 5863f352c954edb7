"""Which of a transcript's speakers is the caller, and which the system."""

import re
from collections.abc import Mapping
from dataclasses import replace

from callgauge.conversations.conversation import Conversation
from callgauge.digests import digest
from callgauge_workers.text.role_cues import system_among, system_score

_PARTIES = {
    **dict.fromkeys(["caller", "user", "customer", "client", "human", "participant", "patient"], "caller"),
    **dict.fromkeys(["anrufer", "kunde", "cliente", "usuario", "utilisateur"], "caller"),
    **dict.fromkeys(["system", "agent", "bot", "assistant", "ai", "operator", "ivr", "voicebot"], "system"),
    **dict.fromkeys(["chatbot", "assistent", "agente", "asistente", "sistema", "système"], "system"),
}
_SOUNDS = re.compile(r"(?:\s*[\[(<][^\])>]*[\])>])+")
_NUMBERED = re.compile(r"(?i)(speaker|spk|sprecher|voice|channel|s)?[\s_-]*\d+|speaker[\s_-]*[a-z]|[a-z]")


def party_named_by(label: str) -> str | None:
    """``system`` for ``Agent``, ``AI assistant`` or ``Agent (Sam)``. None for a name or a number."""
    parties = {_PARTIES.get(word) for word in re.findall(r"[^\W\d_]+", label.lower())} - {None}
    # A "customer service agent" is the system, and a "human agent" stands where it does.
    return "system" if "system" in parties else "caller" if parties else None


def is_numbered(label: str) -> bool:
    """Whether a program gave the label, so that it means another voice in each file."""
    return bool(_NUMBERED.fullmatch(label))


def is_diarized(conversation: Conversation) -> bool:
    """Whether its speakers have the labels of WhisperX, whose segments never overlap."""
    return any(re.fullmatch(r"SPEAKER_\d+", turn.speaker) for turn in conversation.turns)


def is_surely_a_label(prefix: str) -> bool:
    return is_numbered(prefix) or re.sub(r"[\s_\d]+$|\s*\(.*", "", prefix.lower()) in _PARTIES


def label_digest(label: str) -> str:
    return digest(label.casefold())


def parties_of(labels: list[str], speakers: Mapping[str, str], voices: str | None) -> dict[str, str | None]:
    """Each label's party, as far as ``speakers``, the labels' own words or ``voices`` tell it."""
    given = {label.casefold(): party for label, party in speakers.items()}
    parties = {label: given.get(label.casefold()) or party_named_by(label) for label in labels}
    if "system" in parties.values() or voices == "caller-only":
        return {label: party or "caller" for label, party in parties.items()}
    if voices == "caller-first" and any(labels[:1]) and not any(parties.values()):
        parties[labels[0]] = "caller"
    unknown = [label for label in labels if label and not parties[label]]
    if unknown and (any(parties.values()) or voices):
        return {label: "system" if label == unknown[0] else "caller" for label in labels}
    return parties


def with_parties(
    conversation: Conversation, speakers: Mapping[str, str], voices: str | None
) -> tuple[Conversation, bool]:
    """With ``caller`` or ``system`` for each label, and whether that rests on a guess.

    Of several speakers, the system is the one who speaks like an agent. Failing that, the guess is that it
    is the first, and that a sole speaker is the caller.
    """
    # A cough before the greeting does not open the call.
    spoken_first = sorted(conversation.turns, key=lambda turn: bool(_SOUNDS.fullmatch(turn.transcript or "")))
    labels = list(dict.fromkeys(turn.speaker for turn in spoken_first))
    parties = parties_of(labels, speakers, voices)
    if not all(parties.values()):
        said = ((turn.transcript for turn in spoken_first if turn.speaker == label) for label in labels)
        if (system := system_among([system_score(texts) for texts in said])) is not None:
            parties = parties_of(labels, {labels[system]: "system"}, None)
    if guessed := not all(parties.values()):
        parties = parties_of(labels, speakers, "system-first" if labels[1:] else "caller-only")
    if all(label == party for label, party in parties.items()):
        return conversation, False
    turns = tuple(turn._replace(speaker=str(parties[turn.speaker])) for turn in conversation.turns)
    return replace(conversation, turns=turns), guessed
