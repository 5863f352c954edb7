"""The formats of JSON logs and transcripts, a module for each.

A format is a function from one JSON object to its ``Conversation``, or to None if the object is not of that
format. To add one, copy ``chat.py`` and add a line here, or declare an entry point in ``callgauge.logs``.
"""

from collections.abc import Callable
from typing import Any

from callgauge.conversations.conversation import Conversation
from callgauge_workers.registry import Registry

FORMATS: Registry[Callable[[dict[str, Any]], Conversation | None]] = Registry(
    "log format",
    "callgauge.logs",
    {
        "retell": f"{__name__}.retell:read",
        "vapi": f"{__name__}.vapi:read",
        "elevenlabs": f"{__name__}.elevenlabs:read",
        "whisper": f"{__name__}.whisper:read",
        "chat": f"{__name__}.chat:read",
    },
)
