"""One call, as a log or a transcript tells it."""

import re
from datetime import UTC, datetime
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, ConfigDict
from pydantic.dataclasses import dataclass

from callgauge.languages import language_code
from callgauge.text_files import plain_text
from callgauge_workers.levels import in_order
from callgauge_workers.spans import Turn

MAX_NAME_CHARACTERS = 500
_LONGEST_CALL_SECONDS = 10**6
# What carriers put in place of a number that is withheld: words, or those words typed on a keypad.
_WITHHELD = re.compile(
    r"(?i)(sip:)?(anonymous|restricted|unknown|unavailable|private|blocked)(@.*)?"
    r"|\+?(0+|266696687|7378742833|8656696|2562533|86282452253)"
)


def _storable(text: Any) -> Any:
    if not isinstance(text, str):
        return text
    # JSON can spell characters that no database holds.
    return " ".join(plain_text(text.encode(errors="replace").decode()).split()) or None


def _short(name: str | None) -> str | None:
    if name and len(name) > MAX_NAME_CHARACTERS:
        raise ValueError(f"it is longer than {MAX_NAME_CHARACTERS} characters")
    return name


def _spoken(turns: list[Turn]) -> list[Turn]:
    return [turn._replace(transcript=text) for turn in turns if (text := _storable(turn.transcript))]


def _timed(turns: tuple[Turn, ...]) -> tuple[Turn, ...]:
    def mended(turn: Turn) -> Turn:
        if turn.start is None:
            return turn._replace(end=None)
        if max(turn.start, turn.end or 0) > _LONGEST_CALL_SECONDS:
            raise ValueError("its times are not seconds from the start of the call")
        # A platform's clocks disagree by a moment.
        start = round(max(turn.start, 0.0), 3)
        return turn._replace(
            start=start, end=None if turn.end is None or turn.end < start else round(turn.end, 3)
        )

    return tuple(in_order(list(map(mended, turns))))


def _in_utc(time: datetime) -> datetime:
    return (time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)).replace(microsecond=0)


_Text = Annotated[str | None, BeforeValidator(_storable)]
_Name = Annotated[_Text, AfterValidator(_short)]


@dataclass(frozen=True, config=ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False))
class Conversation:
    """Whatever the file does not say is None. A turn without words is left out."""

    turns: Annotated[tuple[Turn, ...], BeforeValidator(_spoken), AfterValidator(_timed)] = ()
    """In order. A format may give any label as the speaker, or "" for none: reading settles who that is."""
    id: _Name = None
    caller: Annotated[
        _Name, AfterValidator(lambda name: None if _WITHHELD.fullmatch(name or "") else name)
    ] = None
    task: _Name = None
    system_version: _Name = None
    started_at: Annotated[datetime, AfterValidator(_in_utc)] | None = None
    """A format may give it as ISO 8601, or as seconds or milliseconds since 1970."""
    language: Annotated[_Name, AfterValidator(lambda name: language_code(name) if name else None)] = None
    end_reason: _Name = None
    recording: _Text = None
    """The link to it."""


def version_name(agent: object, version: object) -> str | None:
    """An agent's id and its version together, since each agent counts its own versions."""
    version = f"v{version}" if isinstance(version, int) else version
    return " ".join(str(part) for part in (agent, version) if part) or None
