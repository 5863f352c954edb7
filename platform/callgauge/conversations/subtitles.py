"""WebVTT and SRT, whose speakers are named by voice tags or at the start of a line."""

import html
import re
from collections import Counter
from collections.abc import Iterator

import webvtt
from webvtt.errors import MalformedCaptionError, MalformedFileError
from webvtt.models import Timestamp

from callgauge.conversations.conversation import Conversation
from callgauge.conversations.cues import turns_of_cues
from callgauge.conversations.speakers import is_surely_a_label
from callgauge_workers.spans import Turn

_VOICE = re.compile(r"<v(?:\.\S+)?\s+([^>]+)>")
_MARKUP = re.compile(r"</?[a-zA-Z\d][^<>]*>|\{\\[^{}]*\}")
# "Anna: ", "[SPEAKER_00]: ", "- Agent: " or "(speaker 1) ".
_PREFIX = re.compile(
    r"(?:>>|-)?\s*(?:[\[(]([^\[\]()]{1,40})[\])]:?|([^\W\d][^:,?!]{0,39})(?::(?!\S)|\uff1a))\s*"
)


def read_subtitles(text: str, kind: str) -> Conversation:
    """``kind`` is vtt or srt. Raises ``ValueError`` for a file that is not of its kind, or is damaged."""
    try:
        captions = webvtt.from_buffer(map(str.strip, text.strip().splitlines()), format=kind).captions
    except (MalformedFileError, MalformedCaptionError):
        raise ValueError(f"it is not a valid {kind.upper()} file") from None
    # The library passes over a cue that it cannot read.
    if len(captions) < len(re.findall(r"(?m)^\s*[\d:.,]+\s*-->", text)):
        raise ValueError("the times of one of its cues cannot be read")
    lines = [
        [_plain(line) for line in _VOICE.sub(r"\n\g<0>", each.raw_text).splitlines()] for each in captions
    ]
    labels = _labels([[text for _, text in cue if text] for cue in lines])
    cues = [
        cue
        for caption, of_cue in zip(captions, lines, strict=True)
        for cue in _by_speaker(of_cue, labels, _seconds(caption.start), _seconds(caption.end))
    ]
    return Conversation(turns_of_cues(cues))


def _seconds(clock: str) -> float:
    return Timestamp.from_string(clock).in_milliseconds() / 1000


def _plain(line: str) -> tuple[str, str]:
    """The line's voice tag, or "", and its text."""
    voice = _VOICE.match(line)
    return html.unescape(voice[1]).strip() if voice else "", html.unescape(_MARKUP.sub("", line)).strip()


def _label_before(text: str) -> str:
    prefix = _PREFIX.match(text)
    return (prefix[1] or prefix[2]).strip() if prefix and text[prefix.end() :] else ""


def _labels(cues: list[list[str]]) -> set[str]:
    """The prefixes that name speakers, and are not words before a colon or a sound in brackets."""
    firsts = [_label_before(lines[0]) for lines in cues if lines]
    counts = Counter(label for lines in cues for label in map(_label_before, lines) if label)
    names = {label for label in counts if len(label.split()) <= 4 and not label.islower()}
    if not all(firsts) or len(firsts) < 2:
        names = {label for label in names if counts[label] > 1 and any(firsts[:1])}
    return names | set(filter(is_surely_a_label, counts))


def _by_speaker(lines: list[tuple[str, str]], labels: set[str], start: float, end: float) -> Iterator[Turn]:
    """Two speakers in one cue share its time by the length of their words."""
    parts: list[list[str]] = []
    for label, text in lines:
        if not label and (prefix := _label_before(text)) in labels:
            label, text = prefix, _PREFIX.sub("", text, count=1)
        if parts and label in ("", parts[-1][0]):
            parts[-1][1] += f" {text}"
        elif label or text:
            parts.append([label, text])
    per_character = (end - start) / max(sum(len(text) for _, text in parts), 1)
    for label, text in parts:
        yield Turn(label, start, start := start + per_character * len(text), text)
