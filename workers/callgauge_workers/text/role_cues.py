"""Which of two speakers serves the other, by the set phrases of agents and of callers."""

import re
from collections.abc import Iterable, Sequence

from callgauge_workers.text.tokens import has_question

_TELLING = 3
"""The lead that tells two speakers apart. One sure phrase gives it, or three lesser signs."""
_OPENING_TURNS = 6
"""Of each speaker. Later on, either may say anything."""

# Each pattern is one cue in several languages, and counts once.
_SURELY_THE_SYSTEM = (
    r"(how|what) (can|may|could) (i|we) (help|assist|do for you|direct)|\b(can|may) i (help|assist) you"
    r"|(kann|darf|können) (ich|wir) (\w+ ){0,3}(helfen|behilflich|weiterhelfen|für (sie|dich) tun)"
    r"|(puis-je|je peux|pouvons-nous) (vous aider|faire pour vous)|pued[oe] ayudar(l[eoa]|te)"
    r"|(le|te) puedo ayudar"
    r"|posso (aiutar(la|ti|vi)|ajud[aá])|kan ik (u|je) helpen|ご用件|(可以|能)帮(您|到您)",
    r"thanks?( you)? for (calling|contacting|holding)|you('ve| have) reached"
    r"|(?<!you're )(?<!are )\bwelcome to"
    r"|danke? (\w+ )?für (ihren|deinen) anruf|willkommen (bei|im|zu)|merci d'avoir appelé"
    r"|bienvenue (chez|au|à)"
    r"|gracias por (llamar|su llamada)|bienvenid[oa]s? a|grazie per aver chiamato|benvenut[oai] (a|in|da)"
    r"|obrigad[oa] por ligar|bem-vind[oa] a|welkom bij|お電話ありがとう|感谢您的?(致电|来电)|欢迎致电",
    r"anything else (that )?(i|we) can|call (may|will|is) (be |being )?(recorded|monitored)"
    r"|\bpress (one|two|\d)\b"
    r"|\b(i'm|i am|this is) (\w+ ){0,4}(virtual|automated|digital|ai) (assistant|agent)"
    r"|drücken sie die|appuyez sur|(pulse|marque|oprima) (el )?(uno|\d)",
)
_LIKELY_THE_SYSTEM = (
    r"(would|do|did) you (like|prefer|want|need)\b|suits? you|möchten sie|souhaitez-vous|\bdesea\b"
    r"|\bdesidera\b",
    r"please (say|tell|enter|hold|wait|choose|describe|confirm|provide|state)"
    r"|bitte (sagen|nennen|warten)|veuillez",
    r"\byour (\w+ )?(name|account|order|card|booking|reservation|appointment|request|birth|balance)\b",
    r"\b(one|a) moment|let me (check|look|see|find|confirm)|einen moment|un instant|un momento",
    r"\b(i'm|i am) calling (from|on behalf)|\bam i speaking (to|with)|tell me (\w+ ){0,3}about your",
    r"(didn't|did not) (catch|get|understand) that|happy to help|i can help",
)
_LIKELY_THE_CALLER = (
    r"\bi('d| would) like (?!\w+ (\w+ )?your?\b)|\bi (want|wanted|need) (?!\w+ (\w+ )?your?\b)"
    r"|\bich (möchte|hätte gerne?|brauche|würde gerne?)|je (voudrais|souhaite)|j'aimerais|quisiera|\bquiero"
    r"|necesito|\bvorrei|gostaria de|ik wil graag|たいんですが|たいのですが|我想|我要",
    r"\b(i'm|i am) (looking for|trying to)|\bi (lost|forgot|can't|cannot) (\w+ )?my|ich suche"
    r"|je cherche|\bbusco",
    r"\bmy (\w+ )?(account|order|card|booking|reservation|appointment|bill|balance|password|package|flight)\b"
    r"|\bmeine?n? (konto|bestellung|karte|termin|rechnung)|\bm(on|a) (compte|commande|carte)"
    r"|\bmi (cuenta|pedido|tarjeta)",
    r"(can|could) you help me|\b(speak|talk) (to|with) (an? )?(agent|human|person|representative|operator)",
)
_CUES = [
    (re.compile(pattern), weight)
    for patterns, weight in (
        (_SURELY_THE_SYSTEM, _TELLING),
        (_LIKELY_THE_SYSTEM, 1),
        (_LIKELY_THE_CALLER, -1),
    )
    for pattern in patterns
]


def system_score(texts: Iterable[str | None]) -> int:
    """How much one speaker's turns, in order, sound like the system's. A caller's score is low."""
    opening = [text for text in texts if text][:_OPENING_TURNS]
    said = " ".join(re.sub(r"[^\w'-]+", " ", " ".join(opening).lower().replace("\u2019", "'")).split())
    asks = any(has_question(text) for text in opening if len(text) > len("Hello there?"))
    return sum(weight for cue, weight in _CUES if cue.search(said)) + asks


def system_among(scores: Sequence[int]) -> int | None:
    """The index of the speaker whose ``system_score`` clearly leads, or None if the words cannot tell."""
    if len(scores) < 2:
        return None
    *_, second, first = sorted(scores)
    return scores.index(first) if first - second >= _TELLING else None
